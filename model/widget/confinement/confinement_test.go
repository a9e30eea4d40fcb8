//go:build unix

package confinement_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/model/screen"
	"patchbay/model/widget/confinement"
)

// fixture is a home with a project in it, and a Consent that records what it is told.
type fixture struct {
	confinement.Consent
	t           *testing.T
	home        string
	unsupported error
	stored      []string
}

func newFixture(t *testing.T) *fixture {
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for _, folder := range []string{"notes", "other", "project/.git", "project/out"} {
		Must(t, os.MkdirAll(filepath.Join(home, folder), 0o700))
	}
	return &fixture{t: t, home: home}
}

func (f *fixture) Complaints(string) journal.Complaints { return journal.Complaints{} }

func (f *fixture) Resolve(grants confine.Grants) (confine.Grants, error) {
	grants = grants.Normalized()
	for _, paths := range [][]string{grants.Read, grants.Write} {
		for i, path := range paths {
			resolved, err := filepath.EvalSymlinks(settings.ExpandTilde(path, f.home))
			if err != nil {
				return grants, errors.New("it does not exist")
			}
			paths[i] = resolved
		}
	}
	return grants, nil
}

func (f *fixture) AllowConfined(entry config.Entry, grants confine.Grants) error {
	return f.Confine("allowed "+entry.Name, grants)
}

func (f *fixture) Confine(name string, grants confine.Grants) error {
	f.stored = append(f.stored, strings.ReplaceAll(fmt.Sprint(name, " ", grants), f.home, "~"))
	return nil
}

func (f *fixture) Unconfine(name string) error {
	f.stored = append(f.stored, "lifted "+name)
	return nil
}

func (f *fixture) server(name string) *workspace.Server {
	server := panel.Server(name)
	project := f.home + "/project"
	server.Entry.Place = config.Place{Project: project, Dir: project, User: f.home}
	server.Entry.Args = []string{f.home + "/notes"}
	return server
}

func (f *fixture) services() confinement.Services {
	return confinement.Services{Consent: f, Hub: f, Check: func() error { return f.unsupported }}
}

func (f *fixture) show(dialog confinement.Model) *panel.Driver {
	snapshot := panel.Snapshot()
	snapshot.Sources.Home = settings.Home{UserDir: f.home, Dir: f.home + "/.deepagents"}
	return panel.Drive(f.t, snapshot, dialog, nil)
}

func TestWishesThatGoFarStartUnticked(t *testing.T) {
	f := newFixture(t)
	entry := f.server("s").Entry
	entry.Raw = `{"sandbox": {"filesystem": {"allowWrite": ["out", ".git", "~/other"]},
		"network": {"allowedDomains": ["api.example.com", "*.example.org"]}}}`
	d := f.show(confinement.Approve(f.services(), []config.Entry{entry}))
	d.Sees("[x] read   ~/notes", "[ ] write  ~/project/.git", "Writing to ~/project/.git undoes confinement")
	panel.Requested[screen.Close](d.Press("enter"))
	Equal(t, f.stored, []string{"allowed s {[~/notes] [~/project/out] [api.example.com] false}"})
}

func TestEachServerHasItsOwnTurn(t *testing.T) {
	f := newFixture(t)
	entries := []config.Entry{f.server("a").Entry, f.server("b").Entry, f.server("c").Entry}
	d := f.show(confinement.Approve(f.services(), entries))
	panel.Requested[screen.AwaitPause](d.Sees("run-a").Press("space", "enter", "enter"))
	closed := panel.Requested[screen.Close](d.Sees("run-b", "[x] read").Press("esc"))
	Equal(t, closed.Result.(confinement.Allowed).Names, []string{"a"})
	Equal(t, f.stored, []string{"allowed a {[] [] [] false}"})
}

func TestATypedGrantIsTickedUnlessItUndoesConfinement(t *testing.T) {
	f := newFixture(t)
	d := f.show(confinement.Change(f.services(), f.server("s"))).Sees("~/notes")
	Fails(t, panel.Requested[screen.Fail](d.Press("w").Type("~/othe").Press("enter")).Err, "does not exist")
	d.Type("r").Press("enter").Sees("[x] write  ~/other", "its private folder and ~/other")
	d.Press("r").Type("~").Press("enter").Sees("[ ] read   ~  ", "all of your home")
	panel.Requested[screen.Close](d.Press("enter"))
	Equal(t, f.stored, []string{"s {[~/notes] [~/other] [] false}"})
}

func TestAPathThatMovesAfterItWasShownIsNotGranted(t *testing.T) {
	f := newFixture(t)
	d := f.show(confinement.Change(f.services(), f.server("s"))).Sees("[x] read   ~/notes")
	Must(t, os.Remove(f.home+"/notes"))
	Must(t, os.Symlink(f.home+"/other", f.home+"/notes"))
	Fails(t, panel.Requested[screen.Fail](d.Press("enter")).Err, "lead elsewhere")
	Equal(t, len(f.stored), 0)
}

func TestChangingKeepsTheGrantsAndAddsNone(t *testing.T) {
	f := newFixture(t)
	server := f.server("s")
	grants := confine.Grants{Write: []string{f.home + "/project/.git", f.home + "/gone"}}
	server.Entry = server.Entry.Confined(grants, "")
	d := f.show(confinement.Change(f.services(), server)).Sees("[ ] write  ~/gone", "[ ] read   ~/notes")
	Equal(t, panel.Requested[screen.Say](d.Press("space")).Text, "It does not exist.")
	panel.Requested[screen.Close](d.Press("enter"))
	Equal(t, f.stored, []string{"s {[] [~/project/.git] [] false}"})
}

func TestASystemThatCannotConfineSaysWhyAndStillLifts(t *testing.T) {
	f := newFixture(t)
	f.unsupported = &confine.UnsupportedError{Reason: "the kernel has no Landlock"}
	server := f.server("s")
	d := f.show(confinement.Approve(f.services(), []config.Entry{server.Entry}))
	Fails(t, panel.Requested[screen.Fail](d).Err, "the kernel has no Landlock")
	panel.Requested[screen.Close](d)

	server.Entry = server.Entry.Confined(confine.Grants{}, "")
	d = f.show(confinement.Change(f.services(), server)).Sees("the kernel has no Landlock")
	panel.Requested[screen.Close](d.Press("enter", "x"))
	Equal(t, f.stored, []string{"lifted s"})
}

func TestTheCursorStaysInViewInALongList(t *testing.T) {
	f := newFixture(t)
	server := f.server("s")
	var grants confine.Grants
	for i := range 40 {
		grants.Hosts = append(grants.Hosts, fmt.Sprintf("host%02d.example", i))
	}
	server.Entry = server.Entry.Confined(grants, "")
	d := f.show(confinement.Change(f.services(), server)).Sees("There is more to read")
	d.Press(slices.Repeat([]string{"down"}, 35)...).Sees("› [x] reach  host35.example")
}
