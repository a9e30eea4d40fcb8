package overview_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/overview"
	"patchbay/model/screen"
)

func show(t *testing.T, servers ...*workspace.Server) *panel.Driver {
	snapshot := panel.Snapshot(servers...)
	return panel.Drive(t, snapshot, overview.New(overview.Services{}, snapshot, ""), nil)
}

func TestWithNoServersItSaysWhatToDo(t *testing.T) {
	d := show(t).Sees("You have no MCP servers yet", "Add one", "/home/.mcp.json")
	Equal(t, d.Screen.(overview.Model).Selected(), nil)
}

func TestTheCursorStaysOnItsServerWhileOthersComeAndGo(t *testing.T) {
	d := show(t, panel.Server("a"), panel.Server("b")).Press("down").Sees("› b")
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(panel.Server("new"), panel.Server("a"), panel.Server("b"))})
	d.Sees("› b", "run-b")
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(panel.Server("a"))}).Sees("› a")
}

func TestSelectMovesTheCursor(t *testing.T) {
	d := show(t, panel.Server("a"), panel.Server("b")).Send(overview.Select{Server: "b"})
	Equal(t, d.Screen.(overview.Model).Selected().Name, "b")
}

func TestAServerThatDoesNotWorkShowsItsNextStep(t *testing.T) {
	for status, step := range map[mcp.Status]string{
		mcp.Failed:          "Press e to edit its entry",
		mcp.Unauthenticated: "Press enter to log in",
		mcp.Untrusted:       "Nothing has been started or contacted",
		mcp.Disabled:        "Press d to switch it on",
	} {
		t.Run(string(status), func(t *testing.T) {
			server := panel.Server("db")
			server.Status = status
			server.Reason = "the headline\nthe details"
			show(t, server).Sees(string(status), "the headline", "│ the details", step)
		})
	}
}

func TestASharedServerIsMarkedInItsRowAndItsDetail(t *testing.T) {
	shared := panel.Server("browser")
	shared.Entry.Sharing.On = true
	shared.Info.PID = 41
	show(t, shared, panel.Server("db")).Sees("browser  ● ok shared", "41 · shared").Lacks("db       ● ok shared")
}
