package workspace_test

import (
	"os"
	"testing"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

// adHocOptions gives the test server on the command line, under the name "dev".
func adHocOptions(t *testing.T, args ...string) workspace.Options {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	entry, err := config.NewAdHoc(append([]string{self, testserver.Word}, args...), nil, nil)
	Must(t, err)
	entry.Name = "dev"
	return workspace.Options{AdHoc: &entry}
}

func TestWhoCanStopAnAdHocServer(t *testing.T) {
	t.Parallel()
	const off = "[mcp]\ndisabled_servers = ['dev']"
	for name, c := range map[string]struct {
		file, text string
		want       mcp.Status
	}{
		"the person's switch":        {file: Settings, text: off, want: mcp.OK},
		"a broken config":            {file: UserFile, text: "{", want: mcp.OK},
		"the administrator's switch": {file: Managed, text: off, want: mcp.Disabled},
		"an unreadable policy":       {file: Managed, text: "[mcp", want: mcp.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(c.file, c.text)
			Equal(t, onlyServer(t, w.Start(adHocOptions(t))).Status, c.want)
		})
	}
}

func TestAnAdHocServerHasNoFileToEdit(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	work := w.Open(adHocOptions(t))
	Fails(t, work.Edits.Switch("dev", false), "Save it first")
	Fails(t, work.Edits.Commit(work.Edits.Removing(onlyServer(t, work).Entry)), "Save it first")
	Equal(t, w.Read(Settings), "")
}

func TestAnAdHocServerHasPinsOfItsOwn(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "dev", Stdio("-tools", "1"))
	for _, opts := range []workspace.Options{{}, adHocOptions(t), adHocOptions(t, "-tools", "3"), {}} {
		server := UntilStatus(t, w.Start(opts), "dev", mcp.OK)
		Equal(t, len(server.Catalog.Drifts), 0)
	}
}

func TestASavedEntryTakesTheAdHocServersPlace(t *testing.T) {
	t.Parallel()
	for scope, want := range map[config.Scope]mcp.Status{config.User: mcp.OK, config.Project: mcp.Untrusted} {
		t.Run(string(scope), func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(UserFile, "mine", Stdio())
			w.Servers(ProjectFile, "theirs", Stdio())
			work := w.Start(adHocOptions(t))
			entry := onlyServer(t, work).Entry
			Fails(t, work.Edits.Commit(work.Edits.Saving(entry, "bad name", scope)), "Rename it")
			Equal(t, onlyServer(t, work).Entry.Scope, config.AdHoc)

			Must(t, work.Edits.Commit(work.Edits.Saving(entry, "kept", scope)))
			UntilStatus(t, work, "kept", want)
			Equal(t, onlyServer(t, work).Entry.Scope, scope)
		})
	}
}
