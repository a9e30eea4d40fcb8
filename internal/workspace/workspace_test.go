package workspace_test

import (
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

func TestMain(m *testing.M) {
	testserver.RunIfAsked()
	m.Run()
}

func live() workspace.Options { return workspace.Options{Live: true} }

func onlyServer(t *testing.T, work *workspace.Workspace) *workspace.Server {
	t.Helper()
	servers := work.Snapshot().Servers
	if len(servers) != 1 {
		t.Fatalf("there are %d servers, want 1", len(servers))
	}
	return servers[0]
}

func TestUntrustedEntryDoesNotHideThePersonsOwn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		definition string
		reviewed   bool
	}{
		"valid":        {definition: `{"command": "theirs"}`, reviewed: true},
		"switched off": {definition: `{"command": "theirs", "disabled": true}`},
		"invalid":      {definition: `{"bad": true}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(UserFile, "s", Stdio())
			w.Servers(ProjectFile, "s", c.definition)
			work := w.Start(workspace.Options{})
			server := UntilStatus(t, work, "s", mcp.OK)
			Equal(t, server.Entry.Scope, config.User)
			Contains(t, server.Warnings[0], w.Path(ProjectFile), "is not used")
			Equal(t, server.Review != nil && server.Review.ReplacesOwn, c.reviewed)
		})
	}
}

func TestWhatRunsIsWhatWasShown(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(ProjectFile, "s", w.Recorded("shown"))
	work := w.Start(workspace.Options{})
	shown := onlyServer(t, work).Review.Entry
	w.Servers(ProjectFile, "s", w.Recorded("swapped"))
	Must(t, work.Consent.Allow([]config.Entry{shown}))
	Contains(t, UntilStatus(t, work, "s", mcp.Untrusted).Reason, "args changed")
	Equal(t, w.Read("swapped"), "")
}

func TestEditsApplyLiveAndLeaveOtherProcessesAlone(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	kept := w.Recorded("kept")
	w.Servers(UserFile, "kept", kept, "changed", w.Recorded("changed"), "removed", Stdio())
	work := w.Start(live())
	w.Servers(UserFile,
		"kept", With(kept, `"allowedTools": ["echo"]`),
		"changed", w.Recorded("changed", "-tools", "2"),
		"added", Stdio())
	UntilStatus(t, work, "added", mcp.OK)
	Until(t, work, "changed", func(s *workspace.Server) bool { return len(s.Catalog.Tools) == 2 })
	Until(t, work, "kept", func(s *workspace.Server) bool { return len(s.Catalog.Enabled) == 1 })
	Equal(t, len(w.Started("kept")), 1)
	Equal(t, len(w.Started("changed")), 2)
	Equal(t, len(work.Snapshot().Servers), 3)

	w.Write(Settings, "[mcp]\ndisabled_servers = ['added']")
	UntilStatus(t, work, "added", mcp.Disabled)
	w.Servers(Project+"/.deepagents/.mcp.json", "theirs", Stdio())
	UntilStatus(t, work, "theirs", mcp.Untrusted)
}

func TestBrokenSaveStopsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, want string }{
		{file: ProjectFile, text: `{"mcpServers": {"s": {"comm`, want: "not JSON"},
		{file: ProjectFile, text: "", want: "is empty"},
		{file: ProjectFile, text: `{"mcpServers": {"s": {"command": "x", "url": "y"}}}`, want: "last good definition"},
		{file: Settings, text: "[mcp", want: "config.toml:1"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(ProjectFile, "s", w.Recorded("events"))
			work := w.Start(workspace.Options{Live: true, TrustProject: true})
			w.Write(c.file, c.text)
			// The file is empty for a moment before it has the text, which is a problem too.
			Eventually(t, "the problem", func() bool {
				problems := work.Snapshot().Problems
				return len(problems) > 0 && strings.Contains(problems[0], c.want)
			})
			Equal(t, Call(t, work, "s", "say", `{"text":"up"}`), "up")
			Equal(t, len(w.Started("events")), 1)
		})
	}
}

func TestLinkedConfigAndDotenvAreFollowed(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("dotfiles/mcp.json", "{}")
	w.Write(DotEnv, "")
	Must(t, os.Symlink(w.Path("dotfiles/mcp.json"), w.Path(UserFile)))
	work := w.Start(live())
	w.Servers("dotfiles/mcp.json", "s", With(Stdio(), `"env": {"A": "${LATE}"}`))
	UntilStatus(t, work, "s", mcp.Failed)
	w.Write(DotEnv, "LATE=1")
	first := UntilStatus(t, work, "s", mcp.OK).Connection
	w.Write(DotEnv, "LATE=2")
	Until(t, work, "s", func(s *workspace.Server) bool { return s.Connection > first })
	Contains(t, Call(t, work, "s", "whoami", "{}"), "A=2")
}

func TestSlipInTheSettingsSwitchesNothingOn(t *testing.T) {
	t.Parallel()
	const off = "[mcp]\ndisabled_servers = ['s']\n"
	for _, text := range []string{off + "oops[\n", "oops[\n" + off, off + "x = [\n1\ny = 2\nz"} {
		w := NewWorld(t)
		w.Servers(UserFile, "s", Stdio())
		w.Write(Settings, text)
		work := w.Start(workspace.Options{})
		Equal(t, onlyServer(t, work).Status, mcp.Disabled)
	}
}

func TestRestoredEnvFileStartsTheServerAgain(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(Project+"/vars", "A=1")
	w.Servers(ProjectFile, "s", With(Stdio(), `"envFile": "vars"`))
	work := w.Start(live())
	Must(t, work.Consent.Allow([]config.Entry{onlyServer(t, work).Entry}))
	UntilStatus(t, work, "s", mcp.OK)
	w.Write(Project+"/vars", "A=2")
	UntilStatus(t, work, "s", mcp.Untrusted)
	w.Write(Project+"/vars", "A=1")
	UntilStatus(t, work, "s", mcp.OK)
}

func TestServerThatMetAHalfSavedEnvFileIsTriedAgain(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(Project+"/vars", "A=1")
	w.Servers(ProjectFile, "s", With(Stdio(), `"envFile": "vars"`))
	work := w.Start(workspace.Options{})
	Must(t, work.Consent.Allow([]config.Entry{onlyServer(t, work).Entry}))
	w.Write(Project+"/vars", "")
	work.Hub.Reconnect("s")
	UntilStatus(t, work, "s", mcp.Failed)
	w.Write(Project+"/vars", "A=1")
	work.Reload()
	UntilStatus(t, work, "s", mcp.OK)
}

func TestFlagFileInsideTheProjectAsksAboutLaterChanges(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(Project+"/extra.json", "s", Stdio())
	work := w.Start(workspace.Options{Live: true, Sources: w.Sources("extra.json")})
	w.Servers(Project+"/extra.json", "s", Stdio(), "pulled", w.Recorded("marker"))
	UntilStatus(t, work, "pulled", mcp.Untrusted)
	UntilStatus(t, work, "s", mcp.OK)
	Equal(t, w.Read("marker"), "")
}

func TestChangedToolsAreMarkedUntilAccepted(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("tools.json", `[
		{"name": "a", "description": "old"},
		{"name": "b", "description": "same", "inputSchema": {"x": 1, "y": 2}}
	]`)
	w.Servers(UserFile, "s", Stdio("-tool-file", w.Path("tools.json")))
	firstRun := w.Start(workspace.Options{})
	Equal(t, len(onlyServer(t, firstRun).Catalog.Drifts), 0)

	w.Write("tools.json", `[
		{"name": "a", "description": "new", "annotations": {"readOnlyHint": true}},
		{"inputSchema": {"y": 2, "x": 1}, "name": "b", "description": "same"},
		{"name": "c", "annotations": {"readOnlyHint": true}}
	]`)
	secondRun := w.Start(workspace.Options{})
	server := onlyServer(t, secondRun)
	Equal(t, len(server.Catalog.Drifts), 2)
	Contains(t, server.Catalog.Drifts["a"].Diff(), `-  "description": "old"`, `+  "description": "new"`)
	Equal(t, server.ReadOnly("a"), false)
	Equal(t, server.ReadOnly("c"), false)

	Must(t, secondRun.Hub.AcceptTools(server.Name, server.Catalog.Tools[:1]))
	thirdRun := w.Start(workspace.Options{})
	server = onlyServer(t, thirdRun)
	Equal(t, server.ReadOnly("a"), true)
	Equal(t, server.ReadOnly("c"), false)
}
