package mcp_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

// idleRun returns a run that does not follow its files, and in which "s" waits for its first request.
func idleRun(t *testing.T) (*World, *workspace.Workspace) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	// This run leaves the lists, without which the next could not stay idle.
	w.Start(workspace.Options{}).Close()
	work := w.Start(workspace.Options{OnDemand: true})
	UntilStatus(t, work, "s", mcp.Idle)
	return w, work
}

func TestACallGoesToTheServerThatReplacesTheOneItWoke(t *testing.T) {
	w, work := idleRun(t)
	w.Servers(UserFile, "s", w.Recorded("new"))
	Equal(t, Call(t, work, "s", "say", `{"text":"hello"}`), "hello")
	Equal(t, len(w.Started("new")), 1)
	Equal(t, work.Hub.WasCalled("s"), true)
	Equal(t, work.Hub.States()[0].Stats.Calls, 1)
}

func TestARestartWaitsForTheServerThatReplacesIt(t *testing.T) {
	w, work := idleRun(t)
	Must(t, work.Hub.Await(Context(t), "s"))
	w.Servers(UserFile, "s", w.Recorded("new"))
	Must(t, work.Hub.Restart(Context(t), "s"))
	Equal(t, len(w.Started("new")), 1)
}

func TestACallThatWakesARemovedServerSaysSo(t *testing.T) {
	w, work := idleRun(t)
	w.Write(UserFile, "{}")
	Fails(t, work.Hub.Await(Context(t), "s"), `server "s" has been removed`, "patchbay mcp list")
}
