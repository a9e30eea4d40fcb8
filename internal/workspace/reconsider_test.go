package workspace_test

import (
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

// withdrawals are the ways in which another process takes back the approval of "s", with all its access.
func withdrawals() map[string]func(*testing.T, *workspace.Workspace) {
	return map[string]func(*testing.T, *workspace.Workspace){
		"denied":       func(t *testing.T, other *workspace.Workspace) { Must(t, other.Consent.Deny([]string{"s"})) },
		"switched off": func(t *testing.T, other *workspace.Workspace) { Must(t, other.Edits.Switch("s", false)) },
		"removed": func(t *testing.T, other *workspace.Workspace) {
			Must(t, other.Edits.Commit(other.Edits.Removing(onlyServer(t, other).Entry)))
		},
		"revoked": func(t *testing.T, other *workspace.Workspace) {
			Must(t, other.Consent.Revoke(other.Policy().Permissions()))
		},
		"confined": func(t *testing.T, other *workspace.Workspace) {
			if err := confine.Check(); err != nil {
				t.Skip(err)
			}
			Must(t, other.Consent.Confine("s", confine.Grants{}))
		},
	}
}

// laterStarts each begin a run that does not follow its files. They return what makes that run start "s" later.
func laterStarts() map[string]func(*testing.T, *World) func() {
	return map[string]func(*testing.T, *World) func(){
		"lazy": func(t *testing.T, w *World) func() {
			// This run leaves the lists, without which the next could not stay idle.
			w.Start(workspace.Options{}).Close()
			work := w.Start(workspace.Options{OnDemand: true})
			Equal(t, onlyServer(t, work).Status, mcp.Idle)
			return func() { _ = work.Hub.Await(Context(t), "s") }
		},
		"repeated": func(t *testing.T, w *World) func() {
			work := w.Start(workspace.Options{})
			return func() { _ = work.Hub.Restart(Context(t), "s") }
		},
		"for a new client": func(t *testing.T, w *World) func() {
			work := w.Start(workspace.Options{})
			return func() { _ = work.ForClient().Hub.Await(Context(t), "s") }
		},
	}
}

func TestALaterStartFollowsWhatAnotherProcessHasDecided(t *testing.T) {
	t.Parallel()
	for kind, begin := range laterStarts() {
		for change, withdraw := range withdrawals() {
			t.Run(kind+" "+change, func(t *testing.T) {
				w := NewWorld(t)
				// A confined server cannot write to this record.
				w.Servers(ProjectFile, "s", w.Recorded("starts"))
				other := w.Open(workspace.Options{})
				Must(t, other.Consent.Allow([]config.Entry{onlyServer(t, other).Entry}))
				start := begin(t, w)
				withdraw(t, other)
				start()
				Equal(t, len(w.Started("starts")), 1)
			})
		}
	}
}

func TestALaterStartFollowsAnEdit(t *testing.T) {
	t.Parallel()
	for kind, begin := range laterStarts() {
		t.Run(kind, func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(UserFile, "s", w.Recorded("old"))
			start := begin(t, w)
			w.Servers(UserFile, "s", w.Recorded("new"))
			start()
			Equal(t, len(w.Started("old")), 1)
			Equal(t, len(w.Started("new")) > 0, true)
		})
	}
}
