package call_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/recall"
	"patchbay/mcp/tool"
	"patchbay/model/call"
	"patchbay/model/screen"
)

const echoTool = `{"name": "echo", "inputSchema": {"type": "object", "required": ["text"],
	"properties": {"count": {"type": "integer"}, "text": {"type": "string"}}}}`

// hub echoes calls, and numbers its reads. A call with the text "wait" reports progress and never ends by itself.
type hub struct {
	call.Hub
	reads   atomic.Int32
	journal *journal.Journal
	// definition is the tool's, and restart is what a restart does.
	definition string
	restart    func() error
	// reply is added to each result.
	reply   string
	prompts []tool.Listing
}

func (h *hub) Prompts(context.Context, mcp.Caller, string) ([]tool.Listing, error) {
	return h.prompts, nil
}

func (h *hub) Log(string) journal.View[journal.Line] { return h.journal.Log() }

func (h *hub) RecordUnsent(context.Context, mcp.Caller, string, string) {}

func (h *hub) Restart(context.Context, string) error { return h.restart() }

func (h *hub) AwaitTool(context.Context, string, string) (*mcp.State, tool.Definition, error) {
	state := &mcp.State{}
	state.Info.Protocol = "2025-11-25"
	return state, panel.Tool(h.definition), nil
}

// store has the calls of earlier runs, and passes on those that are added.
type store struct {
	earlier []recall.Call
	added   chan string
	err     error
}

func (s *store) Load(config.Entry, tool.Definition) ([]recall.Call, error) { return s.earlier, s.err }

func (s *store) Add(_ config.Entry, _ tool.Definition, arguments string) error {
	s.added <- arguments
	return s.err
}

func textResult(text string) tool.Result {
	return tool.ParseResult(`{"content": [{"type": "text", "text": ` + jsontext.Quote(text) + `}]}`)
}

func (h *hub) Call(ctx context.Context, caller mcp.Caller, _, _, arguments string) (tool.Result, error) {
	if arguments == `{"text":"wait"}` {
		caller.Progress(tool.Progress{Done: 1, Total: 2, Message: "half way"})
		<-ctx.Done()
		return tool.Result{}, context.Cause(ctx)
	}
	return textResult("got " + arguments + h.reply), nil
}

func (h *hub) Read(_ context.Context, _ mcp.Caller, _, uri string) (tool.Result, error) {
	return textResult(fmt.Sprintf("read %d of %s", h.reads.Add(1), uri)), nil
}

func (*hub) Complete(
	context.Context, mcp.Caller, string, tool.Listing, string, map[string]string,
) (tool.Suggestions, error) {
	return tool.Suggestions{Values: []string{"Lagos", "Lima"}}, nil
}

// fixture is one run of the panel, with a server "s".
type fixture struct {
	hub      *hub
	store    *store
	services call.Services
	history  call.History
}

func newFixture(t testing.TB) *fixture {
	secrets := &redact.Redactor{}
	secrets.AddSecret("TOKEN", "very-secret-token")
	f := &fixture{
		hub:   &hub{journal: journal.New("s", secrets, func() {}), definition: echoTool},
		store: &store{added: make(chan string, 10)},
	}
	f.services = call.Services{Context: t.Context(), Hub: f.hub, Calls: f.store, Secrets: secrets}
	return f
}

func (f *fixture) refresh() screen.Refresh {
	return screen.Refresh{Snapshot: panel.Snapshot(panel.Server("s", panel.Tool(f.hub.definition)))}
}

func (f *fixture) openTool(t *testing.T) *panel.Driver {
	dialog, effects := f.history.OpenTool(f.services, panel.Server("s").Entry, panel.Tool(f.hub.definition))
	return panel.Drive(t, f.refresh().Snapshot, dialog, effects)
}

func (f *fixture) openListing(t *testing.T, listing tool.Listing) *panel.Driver {
	dialog, effects := f.history.OpenFetch(f.services, panel.Server("s").Entry, listing)
	return panel.Drive(t, f.refresh().Snapshot, dialog, effects)
}

// leave closes a dialog, and keeps it as the root would.
func (f *fixture) leave(d *panel.Driver) {
	f.history.Keep(panel.Requested[screen.KeepForm](d.Press("esc")).Dialog)
}

func showTool(t *testing.T) *panel.Driver { return newFixture(t).openTool(t) }

func showListing(t *testing.T, listing tool.Listing) *panel.Driver {
	return newFixture(t).openListing(t, listing)
}

func TestACallIsCheckedSentAndRemembered(t *testing.T) {
	f := newFixture(t)
	d := f.openTool(t).Press("enter").Sees("text is required")
	d.Type("hi").Press("tab", "x", "enter").Sees("count must be a whole number")
	d.Press("backspace", "2", "enter").Sees("● done", `got {"text":"hi","count":2}`)
	Equal(t, <-f.store.added, `{"text":"hi","count":2}`)
	Equal(t, panel.Requested[screen.Copy](d.Press("c")).Text, `patchbay mcp call s echo '{"text":"hi","count":2}'`)
	Equal(t, panel.Requested[screen.Save](d.Press("s")).Files[0].Extension, ".txt")
}

func TestASecretIsMaskedInTheViewAndNotInACopy(t *testing.T) {
	d := showTool(t).Type("very-secret-token").Press("enter").Sees("● done", "[masked TOKEN]").Lacks("very-secret")
	Contains(t, panel.Requested[screen.Copy](d.Press("y")).Text, "very-secret-token")
}

func TestEscCancelsARunningCallBeforeItCloses(t *testing.T) {
	d := showTool(t).Type("wait").Press("enter").Sees("Waiting for the server", "━─", "1 of 2  half way")
	d.Press("esc").Sees("✕ failed", "You cancelled it")
	Equal(t, panel.HasRequested[screen.Close](d), false)
	panel.Requested[screen.Close](d.Press("esc"))
}

func TestEarlierCallsAndTheEditorFillTheForm(t *testing.T) {
	f := newFixture(t)
	f.store.earlier = []recall.Call{{Arguments: `{"text":"first"}`}, {Arguments: `{"text":"second"}`}}
	d := f.openTool(t).Send(wide()).Sees("Earlier calls").Send(narrow())
	d.Press("pgup").Sees("second").Press("pgup").Sees("first").Press("pgdown").Sees("second")
	Contains(t, panel.Requested[screen.EditJSON](d.Press("ctrl+g")).Text, `"text": "second"`)
	d.Send(screen.JSONEdited{Text: `{"text": "x", "unknown": 1}`}).Sees(`"unknown": 1`)
}

func TestATemplateIsCompletedAndFilledIn(t *testing.T) {
	template := tool.Listing{URI: "city://{name}", Template: true, Params: []tool.Param{{Name: "name"}}}
	showListing(t, template).Sees("Lagos  Lima").Press("ctrl+n", "ctrl+n", "enter").Sees("read 1 of city://Lima")
}

func TestAFollowedResourceIsReadAgainWhenItChanges(t *testing.T) {
	d := showListing(t, tool.Listing{URI: "notes://a"}).Sees("read 1 of notes://a")
	server := panel.Server("s")
	server.Followed = map[string]int{"notes://a": 1}
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(server)}).Sees("read 2 of", "following: 1 update")
}
