//go:build linux || darwin

package soak

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"patchbay/internal/holder"
	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/shared"
)

// holderRecord is the file in the home in which each holder notes its process id.
const holderRecord = "holders"

// holdIfAsked becomes the holder, and never returns, if the process was started as one.
func holdIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != shared.Command {
		return
	}
	if err := hold(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// noteProcess adds the id of this process to a file in the home.
func noteProcess(name string) error {
	path := filepath.Join(os.Getenv("HOME"), name)
	record, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer record.Close()
	_, err = fmt.Fprintln(record, os.Getpid())
	return err
}

func hold() error {
	if err := noteProcess(holderRecord); err != nil {
		return err
	}
	home, err := settings.Locate(os.Environ())
	if err != nil {
		return err
	}
	return holder.Run(context.Background(), holder.Options{Home: home, IdleTimeout: holder.DefaultIdleTimeout})
}

// holders reaches the background processes that have held one home's shared servers.
type holders struct {
	*World
	// ended is how many of them have been killed or stopped, whose ids may be those of other processes by now.
	ended int
}

func (h *holders) all() []int { return h.Started("home/" + holderRecord) }

// signal reaches the latest holder, unless that has been ended.
func (h *holders) signal(signal syscall.Signal) {
	pids := h.all()
	if len(pids) == h.ended {
		return
	}
	_ = syscall.Kill(pids[len(pids)-1], signal)
	if signal == syscall.SIGKILL {
		h.ended = len(pids)
	}
}

// stop does what `patchbay mcp stop` does.
func (h *holders) stop() {
	h.signal(syscall.SIGCONT)
	started := len(h.all())
	// The test's own context has ended by the time of its cleanup.
	ctx, cancel := context.WithTimeout(context.Background(), WaitLimit)
	defer cancel()
	stopped, err := shared.Client{Home: h.Home()}.Stop(ctx, "")
	Must(h.T, err)
	if len(stopped) > 0 {
		h.ended = started
	}
}

// isRunning does not count a zombie, since a container may have nobody to reap an orphan.
func isRunning(pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return false
	}
	state, err := exec.Command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}
