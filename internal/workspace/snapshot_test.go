package workspace_test

import (
	"os"
	"path/filepath"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

func TestTakingASnapshotWritesNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	work := w.Start(workspace.Options{})
	// Connecting has pinned the tools, with no snapshot taken so far.
	pins, err := os.ReadDir(w.Home().StatePath("tools"))
	Must(t, err)
	Equal(t, len(pins) > 0, true)
	// Its last write comes after the server is published, and must not be taken for the snapshot's.
	Eventually(t, "the lists to be remembered", func() bool {
		remembered, _ := filepath.Glob(w.Home().StatePath("lists", "*.json"))
		return len(remembered) > 0
	})

	// Any write of the state would now have to make its folder again.
	Must(t, os.RemoveAll(w.Home().StatePath()))
	Equal(t, onlyServer(t, work).Status, mcp.OK)
	_, err = os.Stat(w.Home().StatePath())
	Equal(t, os.IsNotExist(err), true)
}

func TestASnapshotDoesNotChangeAfterwards(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(ProjectFile, "s", `{"command": "x"}`)
	work := w.Open(workspace.Options{})
	Must(t, work.Consent.AllowOnce([]config.Entry{onlyServer(t, work).Entry}))
	before := work.Snapshot()

	Must(t, work.Consent.Revoke(before.Policy.Permissions()))
	Equal(t, onlyServer(t, work).Allowed, false)
	Equal(t, before.Servers[0].Allowed, true)
	Equal(t, len(before.Policy.Permissions()), 1)
}

func TestAServerThatIsSwitchedOffNamesTheSwitch(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	w.Write(Settings, switchOff)
	Fails(t, onlyServer(t, w.Open(workspace.Options{})).Unavailable(), "switched off", "`patchbay mcp enable s`")
}
