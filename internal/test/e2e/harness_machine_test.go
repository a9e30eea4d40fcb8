//go:build unix

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

// commandTimeLimit lets a panel, a gateway, a server or a request to it outlast several waits of a test.
const commandTimeLimit = 4 * WaitLimit

// machine is a World in which patchbay is installed.
type machine struct {
	*World
	binary string
	// timeLimit is how long a command may live, if that is longer than commandTimeLimit.
	timeLimit time.Duration
}

// newMachine makes a machine, and lets its test run in parallel with others.
func newMachine(t *testing.T) machine {
	t.Parallel()
	return machineFor(t)
}

// machineFor makes a machine for a benchmark, or for a test that runs in turn.
func machineFor(t testing.TB) machine {
	return machine{World: NewWorld(t), binary: os.Getenv(binaryVariable)}
}

// command prepares a run of patchbay in the project.
func (m machine) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.T.Context(), max(m.timeLimit, commandTimeLimit))
	m.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, m.binary, args...)
	cmd.Dir = m.Path(Project)
	cmd.Env = append(slices.Clone(m.Env), "GORACE=atexit_sleep_ms=0 log_path="+cmd.Path+raceSuffix)
	return cmd
}

// outcome is a finished command's stdout, stderr and exit code.
type outcome struct {
	out, err string
	code     int
}

// pipe runs a command with input on its stdin.
func (m machine) pipe(input string, args ...string) outcome {
	m.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Must(m.T, err)
	}
	return outcome{out: stdout.String(), err: stderr.String(), code: cmd.ProcessState.ExitCode()}
}

// exits runs a command that must end with code.
func (m machine) exits(code int, args ...string) outcome {
	m.T.Helper()
	got := m.pipe("", args...)
	if got.code != code {
		m.T.Fatalf("patchbay %q: exit %d, want %d\n%s%s", args, got.code, code, got.out, got.err)
	}
	return got
}

// ok runs a command that must succeed, and returns its stdout.
func (m machine) ok(args ...string) string {
	m.T.Helper()
	return m.exits(0, args...).out
}

// stopSharedAtEnd ends the shared servers and their holder when the test ends.
func (m machine) stopSharedAtEnd() {
	m.T.Cleanup(func() {
		stop := exec.Command(m.binary, "mcp", "stop")
		stop.Env = m.Env
		Must(m.T, stop.Run())
	})
}

// debugLog reads the log that a run with DEEPAGENTS_CODE_DEBUG named on its stderr.
func (m machine) debugLog(run outcome) string {
	m.T.Helper()
	log, err := os.ReadFile(strings.TrimSpace(strings.TrimPrefix(run.err, "Debug log: ")))
	Must(m.T, err)
	return string(log)
}

// awaitText waits until a file, such as a server's record, holds text.
func (m machine) awaitText(file, text string) {
	m.T.Helper()
	Eventually(m.T, fmt.Sprintf("%q in %s", text, file), func() bool { return strings.Contains(m.Read(file), text) })
}

// testBinary is this program, which becomes the test server when its first argument is testserver.Word.
func testBinary(t testing.TB) string {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	return self
}

// unwritable runs a command whose stdout is open only for reading. That fails as a full disk does, on any system.
func (m machine) unwritable(input string, args ...string) outcome {
	m.T.Helper()
	readOnly, err := os.Open(os.DevNull)
	Must(m.T, err)
	defer readOnly.Close()
	var stderr bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = readOnly
	cmd.Stderr = &stderr
	_ = cmd.Run() // The exit code tells how it went.
	return outcome{err: stderr.String(), code: cmd.ProcessState.ExitCode()}
}

// useEditor makes a shell script the person's editor. The file to edit is its "$2".
func (m machine) useEditor(script string) machine {
	m.Write("editor", "#!/bin/sh\n"+script)
	m.Env = append(m.Env, "EDITOR="+m.Path("editor")+" --wait")
	return m
}

// onAFullDisk runs a command that cannot make any file longer than a block. It must fail, and its output is returned.
func (m machine) onAFullDisk(args ...string) string {
	m.T.Helper()
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -f 1; exec "$0" "$@"`, m.binary}, args...)...)
	cmd.Dir = m.Path(Project)
	cmd.Env = m.Env
	output, _ := cmd.CombinedOutput()
	Equal(m.T, cmd.ProcessState.ExitCode(), 1)
	return string(output)
}

// running reports whether a process is alive. A zombie is not, since in a container nothing may reap an orphan.
func running(pid int) bool {
	state, err := exec.Command("ps", "-o", "state=", "-p", fmt.Sprint(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

// freePort returns a port for a program that cannot choose its own. It lies below those that the system hands out, so
// no other listener or connection takes it meanwhile. The same number in UDP is held to keep other tests from it.
func freePort(t testing.TB) int {
	const lowest, count = 20000, 12000
	for _, offset := range rand.Perm(count) {
		address := fmt.Sprint("127.0.0.1:", lowest+offset)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return lowest + offset
		}
	}
	t.Fatal("no port is free")
	return 0
}

func (m machine) awaitListener(address string) {
	m.T.Helper()
	Eventually(m.T, "a listener at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		return conn.Close() == nil
	})
}
