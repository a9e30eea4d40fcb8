package finder_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/model/finder"
	"patchbay/model/screen"
)

func show(t *testing.T) *panel.Driver {
	snapshot := panel.Snapshot(
		panel.Server("fs", panel.Tool(`{"name": "read", "description": "Reads a file."}`)),
		panel.Server("db", panel.Tool(`{"name": "query", "description": "Runs SQL."}`)),
	)
	return panel.Drive(t, snapshot, finder.New(snapshot), nil)
}

func TestEnterGoesToTheToolThatTheSearchFound(t *testing.T) {
	d := show(t).Sees("read", "query").Type("sql").Sees("1 of 2").Lacks("Reads a file.").Press("enter")
	Equal(t, panel.Requested[screen.ShowTool](d), screen.ShowTool{Server: "db", Tool: "query"})
	panel.Requested[screen.Close](d)
}

func TestEnterDoesNothingWhileNothingMatches(t *testing.T) {
	d := show(t).Type("zz").Sees("Nothing matches").Press("enter")
	Equal(t, panel.HasRequested[screen.Close](d), false)
	d.Press("backspace", "backspace").Sees("2 of 2")
}

func TestASearchFindsToolsThatArriveWhileItIsOpen(t *testing.T) {
	empty := panel.Snapshot()
	d := panel.Drive(t, empty, finder.New(empty), nil).Type("sql")
	late := panel.Server("db",
		panel.Tool(`{"name": "ping"}`),
		panel.Tool(`{"name": "query", "description": "Runs SQL."}`))
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(late)}).Sees("1 of 2").Press("enter")
	Equal(t, panel.Requested[screen.ShowTool](d), screen.ShowTool{Server: "db", Tool: "query"})
}
