package link

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

const (
	notice       = `{"jsonrpc":"2.0","method":"n"}`
	looseNotice  = `{"jsonrpc":2,"id":null,"method":"n","params":[]}`
	resultToken  = `{"jsonrpc":"2.0","id":1,"result":{}}`
	refusalToken = `{"jsonrpc":"2.0","id":1,"error":{}}`
)

// linkAwaiting returns a link that waits for the replies to some requests.
func linkAwaiting(ids ...string) *Link {
	l := newLink(remoteOptions("unused"))
	for _, id := range ids {
		l.replies.expect(id, func() {})
	}
	return l
}

// wholeAndInBytes gives the same text in the largest and in the smallest pieces.
func wholeAndInBytes(text string) []io.Reader {
	return []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))}
}

func TestStdoutIsSplitIntoMessagesAndLogLines(t *testing.T) {
	const refusal = `{"jsonrpc":"2.0","id":1,"error":{"code":1}}`
	const notANumber = `{"jsonrpc":"2.0","id":1,"result":{"a":NaN}}`
	result := resultFrame("1", `{"a":1}`)
	tests := map[string]struct {
		output            string
		messages, wantLog []string
	}{
		"blank lines and a BOM": {output: "\ufeff" + notice + "\r\n\n", messages: []string{notice}},
		"text":                  {output: "ready\n", wantLog: []string{"ready"}},
		"other JSON":            {output: "{\"level\":1}\n[1]", wantLog: []string{`{"level":1}`, "[1]"}},
		"a banner that runs on": {output: "hi" + notice, messages: []string{notice}, wantLog: []string{"hi"}},
		"messages that run on":  {output: notice + result, messages: []string{notice, resultToken}},
		"a batch":               {output: "[" + notice + "," + refusal + "]", messages: []string{notice, refusalToken}},
		"a result, no version":  {output: `{"id":1,"result":{"a":1}}`, messages: []string{resultToken}},
		"a repeated result":     {output: result + "\n" + result, messages: []string{resultToken}},
		"a loose notice":        {output: looseNotice, messages: []string{notice}},
		"indented JSON":         {output: "{\r\n \"id\":1,\n\t\"result\":{\n }\n}", messages: []string{resultToken}},
		"an indented log":       {output: "{\n a: 1\n}\n", wantLog: []string{"{", " a: 1", "}"}},
		"a lone bracket":        {output: "{\n" + notice, messages: []string{notice}, wantLog: []string{"{"}},
		"a broken reply":        {output: notANumber, messages: []string{refusalToken}, wantLog: []string{notANumber}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, stdout := range wholeAndInBytes(test.output) {
				l := linkAwaiting("1")
				forwarded, err := io.ReadAll(newStdoutReader(l, stdout))
				must(t, err)
				equal(t, slices.Collect(strings.FieldsSeq(string(forwarded))), test.messages)
				var logged []string
				log := l.opts.Journal.Log()
				for i := range log.Len {
					logged = append(logged, log.At(i).Text)
				}
				equal(t, logged, test.wantLog)
			}
		})
	}
}

func TestAnyBodyBecomesPlainEvents(t *testing.T) {
	result := resultFrame("1", `{"a":1}`)
	answered := event(resultToken)
	tests := map[string]struct{ body, want, wantErr string }{
		"JSON after a BOM":     {body: "\ufeff\n" + result, want: answered},
		"a batch":              {body: "[" + notice + "," + result + "]", want: event(notice) + answered},
		"lines of JSON":        {body: notice + "\n" + result + "\nbye", want: event(notice) + answered},
		"a bare result":        {body: `{"result":{"a":1}}`, want: answered},
		"a bare error":         {body: `{"error":"no key"}`, want: event(refusalToken)},
		"events after a BOM":   {body: "\ufeff" + event(notice) + event(result), want: event(notice) + answered},
		"CRLF and a comment":   {body: ": hi\r\nevent: reply\r\ndata:" + result + "\r\n\r\n", want: answered},
		"CR alone":             {body: "event: message\rdata: " + result + "\r\r", want: answered},
		"data on two lines":    {body: "data: {\"id\":1,\r\ndata: \"result\":{}}\r\n\r\n", want: answered},
		"no blank line":        {body: "data: " + notice + "\ndata: " + result, want: event(notice) + answered},
		"a cursor":             {body: "id: 7\nretry: 5\ndata:\n\n", want: "id: 7\nretry: 5\n\n"},
		"a cut event":          {body: "id: 7\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\n"},
		"a broken reply":       {body: event(resultFrame("1", "NaN")), want: event(refusalToken)},
		"other data":           {body: event("[DONE]") + event("ping")},
		"a web page":           {body: "\n<!doctype html>", wantErr: "this is a web page"},
		"other JSON":           {body: `{"status":"up"}`, wantErr: `it answered {"status":"up"}. This is not`},
		"text":                 {body: "Error: no key", wantErr: "it answered Error: no key. This is not"},
		"JSON that is not one": {body: "{'id': 1}", wantErr: "not valid JSON"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, body := range wholeAndInBytes(test.body) {
				events := newEventReader(linkAwaiting("1"), body, route{carrier: "1"})
				got, err := io.ReadAll(&pieceReader{next: events.next})
				equal(t, string(got), test.want)
				if test.wantErr == "" {
					must(t, err)
					continue
				}
				mustFail(t, err)
				if !strings.Contains(err.Error(), test.wantErr) {
					t.Errorf("%q lacks %q", err, test.wantErr)
				}
			}
		})
	}
}

func TestReplyGoesToItsRequestOnlyIfOneReadingIsPossible(t *testing.T) {
	const nameless = `{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}`
	const notFound = `{"jsonrpc":"2.0","error":{"code":-32601}}`
	one := []string{"2"}
	two := []string{"2", "3"}
	tests := map[string]struct {
		reply, want            string
		open                   []string
		from                   route
		abandoned, afterNotice bool
	}{
		"a string":              {reply: resultFrame(`"3"`, "{}"), open: two, want: "3"},
		"a fraction":            {reply: resultFrame("3.0", "{}"), open: two, want: "3"},
		"null":                  {reply: nameless, open: one, want: "2"},
		"none":                  {reply: `{"jsonrpc":"2.0","result":{"a":1}}`, open: one, want: "2"},
		"a stand-in":            {reply: `{"jsonrpc":"2.0","id":"unknown","error":"no"}`, open: one, want: "2"},
		"none, with two open":   {reply: nameless, open: two},
		"none, perhaps late":    {reply: nameless, open: one, abandoned: true},
		"an earlier one":        {reply: resultFrame("1", "{}"), open: one},
		"a log line":            {reply: `{"id":"job","result":"done"}`, open: one},
		"a refused notice":      {reply: notFound, open: one, afterNotice: true},
		"a confirmed notice":    {reply: resultFrame("null", "{}"), open: one, afterNotice: true},
		"a result after one":    {reply: resultFrame("null", `{"a":1}`), open: one, afterNotice: true, want: "2"},
		"none in its response":  {reply: nameless, open: two, from: route{carrier: "3"}, want: "3"},
		"in another's response": {reply: resultFrame("2", "{}"), open: two, from: route{carrier: "3"}, want: "2"},
		"replayed on a stream":  {reply: resultFrame("1", "{}"), open: one, from: route{carrier: "2"}},
		"always the same id": {
			reply: resultFrame("1", "{}"),
			open:  one,
			from:  route{carrier: "2", wholeBody: true},
			want:  "2",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			l := linkAwaiting("1")
			l.replies.take("1", test.abandoned)
			if test.afterNotice {
				l.replies.noteNotice()
			}
			for _, id := range test.open {
				l.replies.expect(id, func() {})
			}
			equal(t, l.replies.match(parseFrame(test.reply), test.from), match{id: test.want})
		})
	}
}

func TestErrorThatMayBeForANoticeGivesWayToARealReply(t *testing.T) {
	for _, realReply := range []string{"", resultFrame("1", `{"a":1}`)} {
		synctest.Test(t, func(t *testing.T) {
			l := linkAwaiting()
			l.replies.noteNotice()
			l.replies.expect("1", func() {})
			l.receive(parseFrame(`{"jsonrpc":"2.0","error":"no"}`), route{main: true})
			l.receive(parseFrame(realReply), route{main: true})
			time.Sleep(2 * doubtGrace)
			equal(t, l.replies.take("1", false).failure != "", realReply == "")
		})
	}
}

func TestResultIsReadAsTheServerMeantIt(t *testing.T) {
	const blocks = `[{"type":"text","text":"hi"}]`
	const content = `{"content":` + blocks + `}`
	tests := map[string]struct {
		method      mcpgo.MCPMethod
		reply, want string
	}{
		"an object":      {reply: `{"result":{"b":1.50}}`, want: `{"b":1.50}`},
		"null":           {reply: `{"result":null}`, want: "{}"},
		"a null error":   {reply: `{"result":{"a":1},"error":null}`, want: `{"a":1}`},
		"a false error":  {reply: `{"result":{"a":1},"error":false}`, want: `{"a":1}`},
		"a blank error":  {reply: `{"result":{"a":1},"error":{"code":0,"message":""}}`, want: `{"a":1}`},
		"a bare list":    {method: mcpgo.MethodToolsList, reply: `{"result":[1]}`, want: `{"tools":[1]}`},
		"encoded twice":  {method: mcpgo.MethodToolsList, reply: `{"result":"{\"tools\":[]}"}`, want: `{"tools":[]}`},
		"a tool's text":  {method: mcpgo.MethodToolsCall, reply: `{"result":"hi"}`, want: content},
		"a tool's block": {method: mcpgo.MethodToolsCall, reply: `{"result":` + blocks + `}`, want: content},
		"a tool's data": {
			method: mcpgo.MethodToolsCall,
			reply:  `{"result":[1]}`,
			want:   `{"content":[{"type":"text","text":"[1]"}]}`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			equal(t, readReply(test.method, parseFrame(test.reply)), capture{result: test.want})
		})
	}
}

func TestErrorOfAnyShapeIsShownInTheServersWords(t *testing.T) {
	tests := map[string]struct{ failure, want string }{
		"exact data":        {failure: `{"code":7,"message":"no","data":1.50}`, want: "no (error 7) 1.50"},
		"empty data":        {failure: `{"code":7,"message":"no","data":""}`, want: "no (error 7)"},
		"a string":          {failure: `"no key"`, want: "no key"},
		"a quoted code":     {failure: `{"code":"-32602","message":"no"}`, want: "no (error -32602)"},
		"a word for a code": {failure: `{"code":"E_KEY","message":"no"}`, want: "no (E_KEY)"},
		"no message":        {failure: `{"detail":"no"}`, want: `{"detail":"no"}`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			reply := readReply(mcpgo.MethodToolsCall, parseFrame(`{"result":null,"error":`+test.failure+`}`))
			mustFail(t, reply.err)
			equal(t, reply.err.Error(), test.want)
		})
	}
}
