//go:build unix

package reach_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

const (
	binary  = "\x7fELF"
	project = "src/shop"
)

// tree holds files by their path from the home. "-> x" makes a link, and "~" in a text stands for the home.
type tree map[string]string

// person is a scratch home with a project and a key in it.
type person struct {
	home settings.Home
}

func newPerson(t testing.TB, files tree, shell ...string) person {
	world := NewWorld(t)
	world.Write("home/.ssh/id_ed25519", "a key")
	p := person{home: world.Home()}
	p.home.Shell = envvars.Parse(p.spelled(shell))
	for name, text := range files {
		path := filepath.Join(p.home.UserDir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(p.spell(text), "-> "); isLink {
			Must(t, os.Symlink(target, path))
		} else {
			Must(t, os.WriteFile(path, []byte(p.spell(text)), 0o700))
		}
	}
	return p
}

func (p person) spell(text string) string { return strings.ReplaceAll(text, "~", p.home.UserDir) }

func (p person) spelled(texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, p.spell(text))
	}
	return all
}

// short joins texts with spaces, and writes "~" for the home.
func (p person) short(texts []string) string {
	return strings.ReplaceAll(strings.Join(texts, " "), p.home.UserDir, "~")
}

// spec is a project's server with this command line.
func (p person) spec(line ...string) config.Spec {
	dir := filepath.Join(p.home.UserDir, project)
	return config.Spec{
		Transport: config.Stdio,
		Command:   p.spell(line[0]),
		Args:      p.spelled(line[1:]),
		Place:     config.Place{Project: dir, User: p.home.UserDir, Base: dir, Dir: dir},
	}
}
