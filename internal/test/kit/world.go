// Package kit gives tests a scratch home and project, real servers, and ways to wait on conditions.
package kit

import (
	"os"
	"path/filepath"
	"testing"

	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
)

// These are the files of a World, as paths from its root.
const (
	UserFile    = "home/.deepagents/.mcp.json"
	Settings    = "home/.deepagents/config.toml"
	DotEnv      = "home/.deepagents/.env"
	Managed     = "managed.toml"
	Project     = "home/src/shop"
	ProjectFile = Project + "/.mcp.json"
)

// World is a person's machine: a home, and a git project in it.
type World struct {
	T    testing.TB
	Root string
	Env  []string
}

// NewWorld makes a World in a temporary folder. It has no session bus, and so no keyring.
func NewWorld(t testing.TB) *World {
	w := &World{T: t, Root: textfile.Resolve(t.TempDir())}
	// The children of a process that was killed may write here until they notice, which would fail one removal.
	t.Cleanup(func() { Await(func() bool { return os.RemoveAll(w.Root) == nil }) })
	w.Env = []string{
		"HOME=" + w.Path("home"),
		"USERPROFILE=" + w.Path("home"),
		"PATH=" + os.Getenv("PATH"),
		"TMPDIR=" + w.Root,
		"BROWSER=false",
		"LANG=C.UTF-8",
	}
	w.Write(Project+"/.git/HEAD", "ref: refs/heads/main\n")
	return w
}

// Path is the absolute path of a file.
func (w *World) Path(name string) string { return filepath.Join(w.Root, name) }

// Write replaces a file.
func (w *World) Write(name, text string) {
	w.T.Helper()
	Must(w.T, os.MkdirAll(filepath.Dir(w.Path(name)), 0o700))
	Must(w.T, os.WriteFile(w.Path(name), []byte(text), 0o700))
}

// Read is a file's text, or "" if there is no such file.
func (w *World) Read(name string) string {
	raw, _ := os.ReadFile(w.Path(name))
	return string(raw)
}

// Home returns the places of the World's settings and state.
func (w *World) Home() settings.Home {
	home, err := settings.Locate(w.Env)
	Must(w.T, err)
	home.ManagedFile = w.Path(Managed)
	return home
}
