//go:build linux && (amd64 || arm64)

package confine_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/proc"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/prober"
)

func TestMain(m *testing.M) {
	prober.RunIfAsked()
	os.Exit(m.Run())
}

// scene is a home with a project and a hidden folder, and a policy that reads the project.
type scene struct {
	t        testing.TB
	home     string
	project  string
	hidden   string
	policy   confine.Policy
	version  int
	env      []string
	watchdog *proc.Watchdog
	notes    []string
}

func newScene(t testing.TB) *scene {
	version, err := confine.KernelVersion()
	if err != nil {
		t.Skip(err)
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	s := &scene{
		t:        t,
		home:     home,
		project:  filepath.Join(home, "project"),
		hidden:   filepath.Join(home, ".deepagents"),
		version:  version,
		env:      []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home},
		watchdog: &proc.Watchdog{},
	}
	t.Cleanup(s.watchdog.Close)
	s.policy = confine.Policy{
		Readable: []string{s.project},
		Private:  filepath.Join(s.hidden, "private"),
		Hidden:   []string{s.hidden},
	}
	s.write("project/file")
	s.write(".deepagents/file")
	s.write(".ssh/key")
	return s
}

func (s *scene) path(name string) string {
	return filepath.Join(s.home, name)
}

func (s *scene) write(name string) {
	Must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	Must(s.t, os.WriteFile(s.path(name), []byte("text"), 0o600))
}

func (s *scene) link(name, target string) {
	Must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	Must(s.t, os.Symlink(s.path(target), s.path(name)))
}

func (s *scene) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.project
	cmd.Env = s.env
	return cmd
}

// run returns all that a confined program printed, or why it did not start.
func (s *scene) run(program string, args ...string) (string, error) {
	reader, writer, err := os.Pipe()
	Must(s.t, err)
	defer proc.CloseFiles(reader, writer)
	cmd := s.command(program, args...)
	cmd.Stdout = writer
	cmd.Stderr = writer
	process, err := confine.StartOn(s.version, s.watchdog, cmd, s.policy)
	if err != nil {
		return "", err
	}
	defer process.Kill()
	s.notes = process.Notes
	proc.CloseFiles(writer)
	output, err := io.ReadAll(reader)
	return string(output), err
}

func (s *scene) shell(script string) string {
	s.t.Helper()
	output, err := s.run("/bin/sh", "-c", script)
	Must(s.t, err)
	return output
}

// can reports whether a command succeeds when it is run from the home.
func (s *scene) can(command string) bool {
	s.t.Helper()
	return s.shell("cd .. && ("+command+") >/dev/null 2>&1 && printf yes") == "yes"
}
