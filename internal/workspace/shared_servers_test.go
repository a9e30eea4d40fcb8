//go:build linux || darwin

package workspace_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

func sharingOf(t *testing.T, work *workspace.Workspace) config.Sharing {
	t.Helper()
	server, err := work.Snapshot().Find("s")
	Must(t, err)
	return server.Entry.Sharing
}

func TestSharingKeepsOneProjectsProgramsFromTheOthers(t *testing.T) {
	for _, c := range []struct {
		name, file     string
		acrossProjects bool
	}{
		{name: "the person's server", file: UserFile, acrossProjects: true},
		{name: "the project's server", file: ProjectFile},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := NewWorld(t)
			path := w.Path(Project+"/node_modules/.bin") + ":/opt/tools"
			w.Env = []string{"HOME=" + w.Path("home"), "PATH=" + path, "HTTPS_PROXY=http://a:secret@b"}
			w.Servers(c.file, "s", Stdio())
			work := w.Open(workspace.Options{})
			Must(t, work.Edits.Share("s", true))

			if c.acrossProjects {
				path = "/opt/tools"
			}
			shell := []config.Pair{{Name: "PATH", Value: path}}
			want := config.Sharing{On: true, File: w.Path(c.file), Shell: shell, AcrossProjects: c.acrossProjects}
			Equal(t, sharingOf(t, work), want)
		})
	}
}

func TestAProjectsServerDoesNotTakeOverTheSharingOfThePersonsOwn(t *testing.T) {
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	work := w.Open(workspace.Options{TrustProject: true})
	Must(t, work.Edits.Share("s", true))
	w.Servers(ProjectFile, "s", Stdio())
	work.Reload()
	Equal(t, sharingOf(t, work).On, false)
}

func TestAnUnreadableRecordSharesNothingAndIsKept(t *testing.T) {
	const record = "home/.deepagents/.state/patchbay/shared.json"
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	w.Write(record, `{"version":2}`)
	work := w.Open(workspace.Options{})
	Contains(t, work.Snapshot().Problems[0], "newer patchbay", "no server is shared")
	Fails(t, work.Edits.Share("s", true), "newer patchbay")
	Equal(t, w.Read(record), `{"version":2}`)
}
