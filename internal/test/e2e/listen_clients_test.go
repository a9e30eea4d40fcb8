//go:build unix

package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func TestTwoClientsWithOneEntryGetAProcessEach(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	term, named := m.listening()
	printed := withClientName(named, "")
	pidOf := func(work *workspace.Workspace) int {
		return int(gjson.Get(Call(t, work, "gate", "a_whoami", "{}"), "pid").Int())
	}

	// Each tries revision 2026-07-28 first, and then falls back to a session.
	connect := func() *workspace.Workspace {
		other := NewWorld(t)
		other.Servers(UserFile, "gate", printed.Raw)
		work := other.Start(workspace.Options{Live: true})
		Equal(t, UntilStatus(t, work, "gate", mcp.OK).Info.Protocol, "2025-11-25")
		return work
	}
	one, two := connect(), connect()
	first, second := pidOf(one), pidOf(two)
	Equal(t, first == second, false)
	Equal(t, pidOf(one), first)

	// A process ends with its client's session, and the rest end with the panel.
	one.Close()
	Eventually(t, "the first process to end", func() bool { return !running(first) })
	Equal(t, pidOf(two), second)
	Contains(t, postCall(printed, "a_whoami", "{}"), "?client=NAME")
	term.press("q")
	Equal(t, term.wait(), 0)
	Equal(t, running(second), false)
}
