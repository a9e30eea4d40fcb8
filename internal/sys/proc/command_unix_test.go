//go:build unix

package proc

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestLookingUpANamedPipeDoesNotWaitForAWriter(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "server")
	if err := syscall.Mkfifo(pipe, 0o700); err != nil {
		t.Fatal(err)
	}
	if path, err := LookPath("server", dir, dir); path != pipe || err != nil {
		t.Errorf("LookPath() = %q, %v; want %q", path, err, pipe)
	}
}
