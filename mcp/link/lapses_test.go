package link

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/internal/text/redact"
	"patchbay/mcp/journal"
)

func unopenedLink() *Link {
	return newLink(Options{Journal: journal.New("s", &redact.Redactor{}, func() {})})
}

func expectLapses(t *testing.T, l *Link, input string, want []LapseKind) {
	t.Helper()
	var got []LapseKind
	for _, lapse := range l.Lapses() {
		got = append(got, lapse.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q: got the lapses %v, want %v", input, got, want)
	}
}

func TestLapsesOnStdoutHoweverItIsCutUp(t *testing.T) {
	const notice = `{"jsonrpc":"2.0","method":"m"}`
	cases := map[string][]LapseKind{
		notice + "\n" + notice + "\r\n":                      nil,
		"ready\n" + notice + "\n":                            {StrayOutput},
		notice + "\n\n":                                      {StrayOutput},
		`{"level":"info"}` + "\n":                            {StrayOutput},
		notice + notice + "\n":                               {UnendedMessage},
		byteOrderMark + notice + "\n":                        {ByteOrderMark},
		"[" + notice + "]\n":                                 {Batch},
		"{\n \"jsonrpc\": \"2.0\",\n \"method\": \"m\"\n}\n": {SplitMessage},
		`{"jsonrpc":"1.0","method":"m"}` + "\n":              {WrongVersion},
		`{"jsonrpc":"2.0","id":null,"result":{}}` + "\n":     {UnaskedReply},
	}
	for output, want := range cases {
		for _, stdout := range []io.Reader{strings.NewReader(output), iotest.OneByteReader(strings.NewReader(output))} {
			l := unopenedLink()
			if _, err := io.ReadAll(newStdoutReader(l, stdout)); err != nil {
				t.Fatal(err)
			}
			expectLapses(t, l, output, want)
		}
	}
}

func TestLapsesInAReply(t *testing.T) {
	cases := map[string][]LapseKind{
		`{"jsonrpc":"2.0","id":7,"result":{}}`:                       nil,
		`{"jsonrpc":"2.0","id":7,"error":{"code":-1,"message":"m"}}`: nil,
		`{"id":7,"result":{}}`:                                       {WrongVersion},
		`{"id":7,"result":NaN}`:                                      {BrokenJSON},
		`{"jsonrpc":"2.0","id":"7","result":{}}`:                     {WrongID},
		`{"jsonrpc":"2.0","id":7,"result":{},"error":null}`:          {WrongOutcomes},
		`{"jsonrpc":"2.0","id":7}`:                                   {WrongOutcomes},
		`{"jsonrpc":"2.0","id":7,"error":"boom"}`:                    {MalformedError},
		`{"jsonrpc":"2.0","id":7,"result":[]}`:                       {NonObjectResult},
	}
	for reply, want := range cases {
		l := unopenedLink()
		l.noteLapses(mcpgo.MethodPing, "7", parseFrame(reply))
		expectLapses(t, l, reply, want)
	}
}
