package server_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/mcp"
	"patchbay/mcp/check"
	"patchbay/model/screen"
	"patchbay/model/server"
	"patchbay/model/widget/confinement"
)

// checkingHub numbers its reports.
type checkingHub struct {
	server.Hub
	checks atomic.Int32
	fatal  bool
}

func (h *checkingHub) Check(context.Context, mcp.Caller, string) (check.Report, error) {
	found := check.Finding{
		Cause:  fmt.Sprint("cause-", h.checks.Add(1)),
		Mend:   "Rename it.",
		Places: []check.Place{{Kind: check.Tool, Name: "read"}, {Kind: check.Tool, Name: "write"}},
	}
	return check.Report{Faults: []check.Finding{found}, LostConnection: h.fatal}, nil
}

func showChecked(t *testing.T, h *checkingHub) *panel.Driver {
	s := twoTools()
	s.Connection = 1
	return panel.Drive(t, panel.Snapshot(s), server.New(t.Context(), h, confinement.Services{}, s), nil)
}

func onConnection(number int64) screen.Refresh {
	s := twoTools()
	s.Connection = number
	return refresh(s)
}

func TestAConnectionIsCheckedOnceAndOnlyWhenLookedAt(t *testing.T) {
	h := &checkingHub{}
	d := showChecked(t, h)
	Equal(t, h.checks.Load(), 0)
	d.Press("7").Sees("1 fault", "cause-1", "tools read, write", "Mend: Rename it.")
	d.Send(onConnection(1)).Press("1", "7").Sees("cause-1")
	d.Send(onConnection(2)).Sees("cause-2")
	d.Press("1").Send(onConnection(3)).Send(onConnection(4))
	d.Press("7").Sees("cause-3")
	d.Press("enter").Sees("cause-4")
}

func TestAServerThatDiesOfTheCheckIsNotCheckedInALoop(t *testing.T) {
	h := &checkingHub{fatal: true}
	d := showChecked(t, h).Press("7").Sees("cause-1")
	d.Send(onConnection(2)).Send(onConnection(2)).Sees("cause-1")
	Equal(t, h.checks.Load(), 1)
	d.Send(onConnection(3)).Sees("cause-2")
}
