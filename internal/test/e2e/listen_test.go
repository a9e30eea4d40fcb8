//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

func TestTheNewestRevisionGetsQuestionsProgressAndNotices(t *testing.T) {
	t.Parallel()
	for transport, entry := range map[string]func(machine) string{
		"http": func(m machine) string {
			_, entry := m.listening()
			return entry.Raw
		},
		"stdio": func(m machine) string {
			const entry = `{"command": "sh", "args": ["-c", "exec \"$0\" gateway", %q], "env": {"HOME": %q}}`
			return fmt.Sprintf(entry, m.binary, m.Path("home"))
		},
	} {
		t.Run(transport, func(t *testing.T) {
			m := newMachine(t)
			m.Servers(UserFile, "a", m.Recorded("a"))
			work := asClient(t, entry(m))

			// A question is answered.
			answers := mcp.Caller{Ask: func(_ context.Context, question tool.Question) tool.Answer {
				return tool.Answer{Action: tool.Accept, Content: fmt.Sprintf(`{"name":%q}`, question.Message)}
			}}
			result, err := work.Hub.Call(Context(t), answers, "gate", "a_ask", "{}")
			Must(t, err)
			Contains(t, result.String(), `"name":"Who are you?"`)

			// Progress arrives, and the call is cancelled on it.
			ctx, cancel := context.WithCancel(Context(t))
			cancels := mcp.Caller{Progress: func(tool.Progress) { cancel() }}
			_, err = work.Hub.Call(ctx, cancels, "gate", "a_sleep", `{"ms":60000}`)
			Fails(t, err, "canceled")
			m.awaitText("a", "cancelled")

			// An error keeps its code and data.
			_, err = work.Hub.Call(Context(t), mcp.Caller{}, "gate", "a_refuse", "{}")
			Fails(t, err, "not today (error -32050)", "9007199254740993")

			// A new tool is announced.
			Call(t, work, "gate", "a_grow", `{"definition":{"name":"new","inputSchema":{"type":"object"}}}`)
			Until(t, work, "gate", func(s *workspace.Server) bool {
				return s.Catalog.Tools[len(s.Catalog.Tools)-1].Name == "a_new"
			})
		})
	}
}

func TestClientsGetThePanelsFiltersAndQuestions(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	term, entry := m.listening()

	two := asClient(t, withClientName(entry, "two").Raw)
	Equal(t, Call(t, two, "gate", "a_say", `{"text":"hi"}`), "hi")

	// A filter reaches the clients. The panel sees its one tool again through itself, and does not pass that on.
	m.Servers(UserFile, "a", With(m.Recorded("a"), `"allowedTools": ["ask"]`), "self", entry.Raw)
	Until(t, two, "gate", func(s *workspace.Server) bool { return len(s.Catalog.Tools) == 1 })
	term.sees("Loaded 2 MCP tools")
	three := asClient(t, entry.Raw)
	Equal(t, len(UntilStatus(t, three, "gate", mcp.OK).Catalog.Tools), 1)

	// This client takes no questions, so the person at the panel is asked.
	answered := make(chan string, 1)
	go func() { answered <- postCall(entry, "a_ask", "{}") }()
	term.sees("Who are you?").loses("Waiting for your typing")
	term.press("Ada", enter)
	Contains(t, <-answered, "Ada")
	term.press(enter, "5").sees("my-editor")
}

func TestListenerLetsInOnlyThisMachinesClientsWithTheToken(t *testing.T) {
	m := newMachine(t)
	_, entry := m.listening()
	initialize := requestOf("initialize", initializeParams("2025-11-25", "{}"))
	for name, test := range map[string]struct {
		header, value string
		want          int
	}{
		"a good request":  {header: "Accept", value: "application/json", want: http.StatusOK},
		"no token":        {header: "Authorization", value: "", want: http.StatusUnauthorized},
		"a wrong token":   {header: "Authorization", value: "Bearer wrong", want: http.StatusUnauthorized},
		"a web page":      {header: "Origin", value: "https://example.com", want: http.StatusForbidden},
		"a hidden origin": {header: "Origin", value: "null", want: http.StatusForbidden},
		"another host":    {header: "Host", value: "example.com", want: http.StatusForbidden},
	} {
		status, body := post(entry, initialize, test.header, test.value)
		if status != test.want {
			t.Errorf("%s got %d %s, want %d", name, status, body, test.want)
		}
	}

	// The token's file is private.
	info, err := os.Stat(m.Home().StatePath("gateway.json"))
	Must(t, err)
	Equal(t, info.Mode().Perm(), 0o600)

	// The panel listens only on loopback, and says so if the port is taken.
	for _, address := range []string{"0.0.0.0:8765", ":8765", "example.com:8765"} {
		Contains(t, m.exits(2, "--listen", address).err, "use 127.0.0.1:8765")
	}
	taken := strings.TrimSuffix(strings.TrimPrefix(entry.Get("url").Str, "http://"), "/mcp?client=test")
	Equal(t, m.open("--listen", taken).sees("another gateway may have that port").wait(), 1)
}
