//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/shared"
)

// withHeldServer gives the machine the shared server "s", which records its events, and stops it when the test ends.
func (m machine) withHeldServer() machine {
	m.Servers(UserFile, "s", m.Recorded("record"))
	m.share("s")
	return m
}

// heldPID calls the server "s", and returns its process id.
func (m machine) heldPID() int {
	return int(gjson.Get(m.ok("mcp", "call", "s", "whoami"), "pid").Int())
}

// statOfProcess returns the parent and the session of a process.
func statOfProcess(t testing.TB, pid int) (parent, session int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	Must(t, err)
	var state string
	var group int
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	_, err = fmt.Sscan(string(afterName), &state, &parent, &group, &session)
	Must(t, err)
	return parent, session
}

func TestTheHolderKeepsNothingOfItsStarter(t *testing.T) {
	m := newMachine(t).withHeldServer()
	m.Env = append(m.Env, "SOME_API_KEY=starters-secret")
	reader, writer, err := os.Pipe()
	Must(t, err)
	defer reader.Close()
	starter := m.command("mcp", "call", "s", "whoami")
	starter.ExtraFiles = []*os.File{writer}
	output, err := starter.Output()
	Must(t, err)
	Must(t, writer.Close())
	Must(t, reader.SetReadDeadline(time.Now().Add(WaitLimit)))
	_, err = io.ReadAll(reader)
	Must(t, err)

	holder, _ := statOfProcess(t, int(gjson.GetBytes(output, "pid").Int()))
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", holder))
	Must(t, err)
	Lacks(t, string(environment)+string(output), "starters-secret")
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", holder))
	Must(t, err)
	Equal(t, dir, "/")
	_, holdersSession := statOfProcess(t, holder)
	_, ownSession := statOfProcess(t, os.Getpid())
	Equal(t, holdersSession == ownSession, false)
	folder, err := os.Stat(filepath.Dir(shared.Client{Home: m.Home()}.Socket()))
	Must(t, err)
	Equal(t, folder.Mode().Perm(), 0o700)
}

func TestTwentyCommandsAtOnceStartOneHolder(t *testing.T) {
	m := newMachine(t).withHeldServer()
	var commands sync.WaitGroup
	for i := range 20 {
		text := fmt.Sprint("caller-", i)
		commands.Go(func() { Equal(t, strings.TrimSpace(m.ok("mcp", "call", "s", "say", "text="+text)), text) })
	}
	commands.Wait()
	Equal(t, len(m.Started("record")), 1)
}

func TestStopEndsTheServerAndTheHolder(t *testing.T) {
	m := newMachine(t).withHeldServer()
	said := func(args ...string) string {
		run := m.exits(0, args...)
		return run.out + run.err
	}
	Contains(t, said("mcp", "stop"), "No shared server is running")
	server := m.heldPID()
	holder, _ := statOfProcess(t, server)
	m.exits(2, "mcp", "stop", "")
	Contains(t, said("mcp", "stop", "typo"), `No shared server named "typo"`)
	Equal(t, m.heldPID(), server)

	Contains(t, said("mcp", "stop", "s"), "Stopped s.")
	Equal(t, running(server), false)
	Eventually(t, "the holder's end", func() bool { return !running(holder) })
	Lacks(t, said("mcp", "call", "s", "whoami"), "afresh")
	Lacks(t, m.ok("--help"), shared.Command)
}

func TestACallIsNotRepeatedWhenTheHolderIsKilled(t *testing.T) {
	m := newMachine(t).withHeldServer()
	server := m.heldPID()
	holder, _ := statOfProcess(t, server)
	interrupted := make(chan outcome)
	go func() { interrupted <- m.pipe("", "mcp", "call", "s", "sleep", "ms=60000") }()
	m.awaitText("record", "sleeping")
	Must(t, syscall.Kill(holder, syscall.SIGKILL))
	Contains(t, (<-interrupted).err, "outcome unknown")
	Eventually(t, "the server's end", func() bool { return !running(server) })

	Contains(t, m.exits(0, "mcp", "call", "s", "whoami").err, "afresh")
	Lacks(t, m.exits(0, "mcp", "call", "s", "whoami").err, "afresh")
	Equal(t, strings.Count(m.Read("record"), "sleeping"), 1)
}

func TestTheCallersTimeoutCountsOnAHeldServer(t *testing.T) {
	m := newMachine(t).withHeldServer()
	server := m.heldPID()
	// Unlike --timeout, this limit begins only once the call has been sent.
	m.Write(Settings, "[mcp]\ntool_timeout = 2\n")
	Contains(t, m.exits(1, "mcp", "call", "s", "sleep", "ms=60000").err, "timed out after 2s")
	m.awaitText("record", "cancelled")
	m.Write(Settings, "")
	Equal(t, m.heldPID(), server)
}

// rebuilt returns the machine with a build that has the same version and the same size, and another build ID.
func (m machine) rebuilt() machine {
	program, err := os.ReadFile(m.binary)
	Must(m.T, err)
	const noteHeader = "\x04\x00\x00\x00Go\x00\x00"
	start := bytes.Index(program, []byte(noteHeader))
	Equal(m.T, start > 0, true)
	program[start+len(noteHeader)] ^= 1
	m.binary = m.Path("patchbay")
	// A child that another test forks meanwhile would keep the file open for writing, and so unfit to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(m.T, os.WriteFile(m.binary, program, 0o700))
	return m
}

func TestAnotherBuildLeavesHeldServersAloneUntilItIsToldToStopThem(t *testing.T) {
	old := newMachine(t).withHeldServer()
	upgraded := old.rebuilt()
	server := old.heldPID()
	Contains(t, upgraded.exits(1, "mcp", "call", "s", "whoami").err, "another build", "patchbay mcp stop")
	Equal(t, old.heldPID(), server)

	upgraded.ok("mcp", "stop")
	Equal(t, running(server), false)
	Equal(t, upgraded.heldPID() == server, false)
}

func TestAHolderOfAnotherBuildWithNoServerMakesWay(t *testing.T) {
	old := newMachine(t).withHeldServer()
	upgraded := old.rebuilt()
	holder := old.command(shared.Command)
	Must(t, holder.Start())
	Eventually(t, "the holder", func() bool {
		_, err := os.Stat(shared.Client{Home: old.Home()}.Socket())
		return err == nil
	})
	upgraded.heldPID()
	Must(t, holder.Wait())
}

// BenchmarkCallOnAHeldServer times the whole command. It must take under 30 ms.
func BenchmarkCallOnAHeldServer(b *testing.B) {
	m := machineFor(b).withHeldServer()
	m.heldPID()
	for b.Loop() {
		m.ok("mcp", "call", "s", "say", "text=hi")
	}
}
