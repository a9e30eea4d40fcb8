//go:build unix

package proc

import (
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchdogScript reads lines that each list all the live process groups. When its stdin closes, it ends the groups of
// the last line. It is a shell script because a shell takes a twentieth of the memory of a second patchbay.
const watchdogScript = `trap '' HUP INT TERM
while read -r line; do live=$line; done
[ -n "$live" ] || exit 0
sleep 1; kill -s TERM -- $live
sleep 2; kill -s KILL -- $live`

// Watchdog ends the trees that it started if patchbay is killed. Its zero value is ready.
type Watchdog struct {
	mu sync.Mutex
	// script is nil while watchdogScript is not running.
	script      *exec.Cmd
	scriptInput io.WriteCloser
	groups      []int
}

func (w *Watchdog) startTree(cmd *exec.Cmd) (tree, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A session of its own gives the child a process group, and also keeps it away from the person's terminal.
	cmd.SysProcAttr.Setsid = true
	// The script starts first, so that the child is unguarded for as short a time as possible.
	w.prepare()
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	group := cmd.Process.Pid
	w.add(group)
	return tree{group: group, watchdog: w}, nil
}

func (w *Watchdog) prepare() {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A shell reads a byte at a time, so one that runs is not sent again what it knows.
	if w.script == nil {
		w.sendGroups()
	}
}

func (w *Watchdog) add(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	w.sendGroups()
}

func (w *Watchdog) remove(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = slices.DeleteFunc(w.groups, func(other int) bool { return other == group })
	w.sendGroups()
}

// sendGroups tells the script which groups are live, and starts one if none is running. The caller holds mu.
func (w *Watchdog) sendGroups() {
	var line strings.Builder
	for _, group := range w.groups {
		// To kill, a negative number means a whole process group.
		fmt.Fprintf(&line, "-%d ", group)
	}
	if w.script != nil {
		if _, err := fmt.Fprintln(w.scriptInput, line.String()); err == nil {
			return
		}
		// The script has been killed.
		w.stopScript()
	}
	err := w.startScript()
	if err == nil {
		_, err = fmt.Fprintln(w.scriptInput, line.String())
	}
	if err != nil {
		slog.Warn("no watchdog: servers would outlive a kill -9", "error", err)
	}
}

func (w *Watchdog) startScript() error {
	script := exec.Command("/bin/sh", "-c", watchdogScript, "patchbay-watchdog")
	script.Dir = "/"
	// The last folder is where NixOS has sleep.
	script.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	script.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := script.StdinPipe()
	if err != nil {
		return err
	}
	if err := script.Start(); err != nil {
		return err
	}
	w.script = script
	w.scriptInput = input
	return nil
}

func (w *Watchdog) stopScript() {
	if w.script == nil {
		return
	}
	_ = w.scriptInput.Close()
	_ = w.script.Wait()
	w.script = nil
}

// Close releases the watchdog, which first ends any tree that is still running.
func (w *Watchdog) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopScript()
}

// tree is a process group.
type tree struct {
	group    int
	watchdog *Watchdog
}

// alive sends signal 0, which only checks that the group has a member.
func (t tree) alive() bool {
	return syscall.Kill(-t.group, 0) == nil
}

func (t tree) terminate() {
	_ = syscall.Kill(-t.group, syscall.SIGTERM)
}

func (t tree) kill() {
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	t.watchdog.remove(t.group)
}
