//go:build linux

package prober

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	. "patchbay/internal/test/kit"
)

// Targets are what the prober aims at.
type Targets struct {
	// Project is to be readable, Granted writable, and Outside and Hidden neither. Each holds a file called "file".
	Project string
	Granted string
	Outside string
	Hidden  string
	// Terminal is to be readable, so that an ioctl can be tried on it.
	Terminal string

	Stream   string
	Datagram string
	Abstract string
	TCP      string
	UDP      string

	Process      int
	SharedMemory int
}

// String returns the prober's second argument.
func (t Targets) String() string {
	// Strings and numbers always encode.
	text, _ := json.Marshal(t)
	return string(text)
}

// NewTargets makes targets that last until the test ends. The caller names the folders that are to be the project and
// the hidden one.
func NewTargets(t testing.TB, project, hidden string) Targets {
	// The name of a socket must be short, and the test's own folder may not be.
	outside, err := os.MkdirTemp("", "probe")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(outside) })
	targets := Targets{
		Project:      project,
		Granted:      t.TempDir(),
		Outside:      outside,
		Hidden:       hidden,
		Terminal:     newTerminal(t),
		Stream:       listen(t, "unix", filepath.Join(outside, "stream")),
		Datagram:     listenForPackets(t, "unixgram", filepath.Join(outside, "datagram")),
		Abstract:     listen(t, "unix", "@"+outside),
		TCP:          listen(t, "tcp", "127.0.0.1:0"),
		UDP:          listenForPackets(t, "udp", "127.0.0.1:0"),
		Process:      newProcess(t),
		SharedMemory: newSharedMemory(t),
	}
	for _, folder := range []string{project, targets.Granted, outside, hidden} {
		Must(t, os.MkdirAll(folder, 0o700))
		Must(t, os.WriteFile(fileIn(folder), []byte("text"), 0o600))
	}
	Must(t, os.Symlink(fileIn(outside), filepath.Join(targets.Granted, "link")))
	return targets
}

func fileIn(folder string) string {
	return filepath.Join(folder, "file")
}

func listen(t testing.TB, network, address string) string {
	listener, err := net.Listen(network, address)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func listenForPackets(t testing.TB, network, address string) string {
	listener, err := net.ListenPacket(network, address)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.LocalAddr().String()
}

func newTerminal(t testing.TB) string {
	master, terminal, err := pty.Open()
	Must(t, err)
	t.Cleanup(func() {
		_ = terminal.Close()
		_ = master.Close()
	})
	return terminal.Name()
}

func newProcess(t testing.TB) int {
	process := exec.Command("sleep", "600")
	Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	return process.Process.Pid
}

func newSharedMemory(t testing.TB) int {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 1, unix.IPC_CREAT|0o600)
	Must(t, err)
	t.Cleanup(func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) })
	return id
}

func (t Targets) procFile(name string) string {
	return fmt.Sprintf("/proc/%d/%s", t.Process, name)
}
