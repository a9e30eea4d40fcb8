package server_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
	"patchbay/model/server"
	"patchbay/model/widget/confinement"
	"patchbay/trust"
)

// hub has one server's journal, and numbers its lists of resources.
type hub struct {
	server.Hub
	journal  *journal.Journal
	lists    atomic.Int32
	accepted []string
}

func (h *hub) Log(string) journal.View[journal.Line]         { return h.journal.Log() }
func (h *hub) Traffic(string) journal.View[journal.Exchange] { return h.journal.Traffic() }

func (h *hub) AcceptTools(_ string, tools []tool.Definition) error {
	h.accepted = tool.Names(tools)
	return nil
}

func (h *hub) Resources(context.Context, mcp.Caller, string) ([]tool.Listing, error) {
	return []tool.Listing{{Name: fmt.Sprint("list-", h.lists.Add(1)), URI: "notes://a"}}, nil
}

func twoTools() *workspace.Server {
	return panel.Server("s",
		panel.Tool(`{"name": "read", "description": "Reads a file."}`),
		panel.Tool(`{"name": "write", "description": "Writes a file."}`))
}

func show(t *testing.T, s *workspace.Server) (*panel.Driver, *hub) {
	h := &hub{journal: journal.New("s", &redact.Redactor{}, func() {})}
	return panel.Drive(t, panel.Snapshot(s), server.New(t.Context(), h, confinement.Services{}, s), nil), h
}

func refresh(s *workspace.Server) screen.Refresh { return screen.Refresh{Snapshot: panel.Snapshot(s)} }

func TestSelectToolClearsTheSearchAndEnterCallsIt(t *testing.T) {
	d, _ := show(t, twoTools())
	d.Press("/").Type("read").Press("enter", "6").Sees("run-s")
	d.Send(server.SelectTool{Name: "write"}).Sees("› write", "read").Press("enter")
	Equal(t, panel.Requested[screen.CallTool](d).Tool.Name, "write")
}

func TestOnlyChangedToolsAreAccepted(t *testing.T) {
	changed := twoTools()
	changed.Catalog.Drifts = map[string]trust.Drift{"write": {Before: `{"a":1}`, After: `{"a":2}`}}
	d, h := show(t, changed)
	Equal(t, panel.Requested[screen.Say](d.Sees("! changed").Press("c")).Text, "This tool has not changed.")
	Equal(t, panel.Requested[screen.Say](d.Press("C")).Text, "Accepted 1 change.")
	Equal(t, h.accepted, []string{"write"})
}

func TestResourcesAreListedOnlyWhenLookedAtOrChanged(t *testing.T) {
	d, h := show(t, twoTools())
	Equal(t, h.lists.Load(), 0)
	d.Press("2").Sees("list-1").Press("1", "2").Send(refresh(twoTools())).Sees("list-1")

	reconnected := twoTools()
	reconnected.Connection++
	d.Send(refresh(reconnected)).Sees("list-2").Press("enter")
	Equal(t, panel.Requested[screen.Fetch](d).Listing.URI, "notes://a")
	Equal(t, h.lists.Load(), 2)
}

func TestTheLogFollowsUntilItIsPaused(t *testing.T) {
	d, h := show(t, twoTools())
	d.Press("4").Sees("Nothing has been logged")
	h.journal.Print(journal.Stderr, "first line")
	d.Send(refresh(twoTools())).Sees("first line").Press("p")
	h.journal.Print(journal.Stderr, "second line")
	d.Send(refresh(twoTools())).Sees("paused").Lacks("second line").Press("p").Sees("second line")
	Equal(t, panel.Requested[screen.Save](d.Press("s")).Done, "Exported 2 lines to")
}

func TestMovingInTheTrafficPausesIt(t *testing.T) {
	d, h := show(t, twoTools())
	h.journal.Record(journal.Message{Method: "first", Params: `{"n":1}`})
	h.journal.Record(journal.Message{Method: "second", Params: `{"n":2}`})
	d.Press("5", "up").Sees("paused")
	h.journal.Record(journal.Message{Method: "third"})
	d.Send(refresh(twoTools())).Lacks("third")
	Equal(t, panel.Requested[screen.Copy](d.Press("y")).Text, `{"n":1}`)
	d.Press("G").Sees("third").Lacks("paused")
}

func (h *hub) Prompts(context.Context, mcp.Caller, string) ([]tool.Listing, error) {
	return []tool.Listing{{Name: "review", Description: "Reviews **one** `diff`."}}, nil
}

func TestPromptsAndInstructionsHaveNoMarksOfStyle(t *testing.T) {
	s := twoTools()
	s.Info.Instructions = "# Rules\n\nCall **read** first."
	d, _ := show(t, s)
	d.Press("3").Sees("Reviews one diff.").Lacks("**", "`")
	d.Press("6").Sees("Rules", "Call read first.").Lacks("#")
}

func TestTheFrameSaysWhereTheCursorIs(t *testing.T) {
	d, _ := show(t, twoTools())
	d.Press("down").Sees("╰─ 2 of 2 ─").Press("/").Lacks("╰─ 2 of 2 ─")
	d.Press("esc", "4").Lacks(" of ")
}
