package mcp_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func onDemand() workspace.Options { return workspace.Options{Live: true, OnDemand: true} }

func awaitRest(t *testing.T, work *workspace.Workspace) {
	t.Helper()
	Eventually(t, "the server to rest", func() bool {
		state, err := work.Hub.State("s")
		return err == nil && state.Status == mcp.Idle && state.Info.PID == 0
	})
}

func TestACallTakesOverAServerThatIsBeingListed(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", w.Recorded("events", "-prompts-after", w.Path("never")))
	work := w.Start(onDemand())
	listed := UntilStatus(t, work, "s", mcp.Idle)
	Contains(t, Call(t, work, "s", "echo", `{"text":"hi"}`), "hi")
	Equal(t, UntilStatus(t, work, "s", mcp.OK).Info.PID, listed.Info.PID)
	Equal(t, len(w.Started("events")), 1)
}

func TestReconnectingAnIdleServerStartsNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", w.Recorded("events"))
	work := w.Start(onDemand())
	awaitRest(t, work)
	for range 3 {
		work.Hub.Reconnect("s")
		awaitRest(t, work)
	}
	prompts, err := work.Hub.Prompts(Context(t), mcp.Caller{}, "s")
	Must(t, err)
	Equal(t, len(prompts), 1)
	Equal(t, len(w.Started("events")), 1)

	Must(t, work.Hub.Restart(Context(t), "s"))
	Equal(t, len(w.Started("events")), 2)
}

func TestAListThatWasNeverTakenStartsTheServerOnlyToGiveIt(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", w.Recorded("events"))
	first := w.Start(live())
	// After a call the resources may be those of a session, so they are not taken.
	Call(t, first, "s", "echo", `{"text":"hi"}`)
	first.Close()

	work := w.Start(onDemand())
	awaitRest(t, work)
	Equal(t, len(w.Started("events")), 1)
	resources, err := work.Hub.Resources(Context(t), mcp.Caller{}, "s")
	Must(t, err)
	Equal(t, len(resources), 4)
	awaitRest(t, work)
	Equal(t, len(w.Started("events")), 2)
}
