package workspace_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
)

func TestWhatSurvivesASave(t *testing.T) {
	t.Parallel()
	const savedB = `"b": {"command": "new-b"}`
	for name, c := range map[string]struct {
		text string
		// allowed lists the commands of the servers that may run afterwards.
		allowed []string
		problem string
	}{
		"cut short":          {text: `{"a": {"comm`, allowed: []string{"old-a", "old-b"}, problem: "not JSON"},
		"blank":              {text: " \n", allowed: []string{"old-a", "old-b"}, problem: "is empty"},
		"emptied on purpose": {text: "{}"},
		"one bad entry": {
			text:    `{"a": {"command": 1}, ` + savedB + `}`,
			allowed: []string{"old-a", "new-b"},
			problem: "last good definition",
		},
		"a bad entry that is new": {
			text:    `{"c": {"command": 1}, ` + savedB + `}`,
			allowed: []string{"new-b"},
		},
		"a bad restriction": {
			text:    `{"a": {"command": "old-a", "disabledTools": "x"}, ` + savedB + `}`,
			allowed: []string{"new-b"},
		},
		"a restriction outside any entry": {
			text: `{"a": {"command": "old-a"}, "disabledTools": ["x"], ` + savedB + `}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(UserFile, "a", `{"command": "old-a"}`, "b", `{"command": "old-b"}`)
			work := w.Open(workspace.Options{})
			w.Write(UserFile, c.text)
			// The second reading must not lose what the first one kept.
			work.Reload()
			work.Reload()

			snapshot := work.Snapshot()
			Equal(t, allowedCommands(snapshot), c.allowed)
			if c.problem == "" {
				Equal(t, snapshot.Problems, nil)
			} else {
				Equal(t, len(snapshot.Problems), 1)
				Contains(t, snapshot.Problems[0], c.problem)
			}
		})
	}
}

func TestBrokenSettingsKeepProjectServersButAllowNoNewOne(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(ProjectFile, "a", `{"command": "old-a"}`)
	work := w.Open(workspace.Options{TrustProject: true})
	w.Write(Settings, "[mcp")
	w.Servers(ProjectFile, "a", `{"command": "new-a"}`, "b", `{"command": "new-b"}`)
	work.Reload()
	Equal(t, allowedCommands(work.Snapshot()), []string{"old-a"})

	w.Write(Settings, "[mcp]")
	work.Reload()
	Equal(t, allowedCommands(work.Snapshot()), []string{"new-a", "new-b"})
}

func allowedCommands(snapshot *workspace.Snapshot) []string {
	var commands []string
	for _, server := range snapshot.Servers {
		if server.Allowed {
			commands = append(commands, server.Entry.Command)
		}
	}
	return commands
}

func TestBrokenSettingsDoNotFreezeAnOwnServerThatAProjectNamesToo(t *testing.T) {
	t.Parallel()
	for edited, want := range map[string][]string{
		`{"command": "new"}`:                   {"new"},
		`{"command": "old", "disabled": true}`: nil,
	} {
		w := NewWorld(t)
		w.Servers(UserFile, "a", `{"command": "old"}`)
		w.Servers(ProjectFile, "a", `{"command": "theirs"}`)
		work := w.Open(workspace.Options{})
		w.Write(Settings, "[mcp")
		w.Servers(UserFile, "a", edited)
		work.Reload()
		Equal(t, allowedCommands(work.Snapshot()), want)
	}
}

func TestAWorkspaceThatWasStartedTwiceCloses(t *testing.T) {
	t.Parallel()
	work := NewWorld(t).Open(workspace.Options{Live: true})
	work.Start()
	work.Start()
	closed := make(chan struct{})
	go func() {
		work.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-Context(t).Done():
		t.Fatal("Close still waits for a watcher")
	}
}

func TestAServerLosesAValueThatCameAndWentBetweenTwoReloads(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", With(Stdio(), `"env": {"GIVEN": "${PLACE:-nowhere}"}`))
	work := w.Start(workspace.Options{Live: true})
	w.Write(DotEnv, "PLACE=cellar")
	Must(t, work.Hub.Restart(Context(t), "s"))
	Contains(t, Call(t, work, "s", "whoami", "{}"), "cellar")

	w.Write(DotEnv, "# Nothing is set.")
	work.Reload()
	Contains(t, Call(t, work, "s", "whoami", "{}"), "nowhere")
}
