// Package sandbox gives an agent workspaces of its own, and runs its commands in them under bubblewrap.
//
// A Sandbox is a folder with a label beside it, in an agent's Storage. A Pool makes one when a tool first needs it.
// Any process may reclaim a sandbox that has been idle for too long. File locks keep the ones that are in use, and a
// Hold keeps one for a whole run and through any wait for a person.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/threads"
	"patchbay/internal/sys/proc"
)

const (
	// Mount is the workspace's path inside the sandbox.
	Mount = "/workspace"
	// Shared is the scope, and the name, of one sandbox for all of an agent's threads.
	Shared = "agent"

	defaultSeconds = 600
)

// Config is a folder's sandbox.toml.
type Config struct {
	Scope          string  `toml:"scope"`
	Network        bool    `toml:"network"`
	IdleTTL        float64 `toml:"idle_ttl_seconds"`
	DefaultTimeout float64 `toml:"default_timeout"`
	// Template is an absolute path once the folder is loaded.
	Template string `toml:"template"`
	Snapshot string `toml:"snapshot"`
	SharedOK bool   `toml:"shared_between_users"`
}

func durationOrDefault(seconds float64) time.Duration {
	return time.Duration(cmp.Or(seconds, defaultSeconds) * float64(time.Second))
}

// Pool is one agent's sandboxes.
type Pool struct {
	Config
	Storage
	Watchdog *proc.Watchdog
	// Private holds folders that must not show even if they lie in a system folder.
	Private []string
	// Store is where the agent's threads are kept.
	Store string

	// bwrap is the path of bubblewrap, which Check finds.
	bwrap string
}

// Check finds bubblewrap and tries it. Commands never run without it.
func (p *Pool) Check(ctx context.Context, searchPath string) error {
	if runtime.GOOS != "linux" {
		return errors.New("a sandbox needs Linux and bubblewrap")
	}
	bwrap, err := proc.LookPath("bwrap", "/", searchPath)
	if err != nil {
		return errors.New("bubblewrap (bwrap) is not on PATH; install it")
	}
	p.bwrap = bwrap
	output, err := p.run(ctx, []string{"--dir", Mount}, "true")
	if err != nil {
		reason := cmp.Or(strings.TrimSpace(output), err.Error())
		return fmt.Errorf("bubblewrap cannot run here (%s). It needs unprivileged user namespaces", reason)
	}
	return p.CheckSnapshot(p.Snapshot)
}

// Try says why no sandbox could run on this machine, or is nil.
func Try(ctx context.Context, searchPath string) error {
	pool := Pool{Watchdog: &proc.Watchdog{}}
	defer pool.Watchdog.Close()
	return pool.Check(ctx, searchPath)
}

// Name names the sandbox of a thread. A thread that is made anew under an old id never gets the old files.
func (p *Pool) Name(thread threads.Thread) string {
	if p.Scope == Shared {
		return Shared
	}
	return fmt.Sprintf("%s.%x", thread.ID, thread.Created.UnixMicro())
}

// Use makes a sandbox if need be, and keeps it from being reclaimed until release is called.
func (p *Pool) Use(ctx context.Context, name string) (workspace string, release func(), err error) {
	p.Reclaim()
	unlock, err := p.lock(ctx)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	if err := p.ensure(name); err != nil {
		return "", nil, fmt.Errorf("cannot make the sandbox: %w", err)
	}
	workspace = p.workspace(name)
	release, err = markInUse(workspace)
	return workspace, release, err
}

// ensure makes a sandbox that has no readable label, and keeps the label of any other in step with the config.
// The caller holds the storage's lock.
func (p *Pool) ensure(name string) error {
	workspace := p.workspace(name)
	wanted := Sandbox{Name: name, Agent: p.agent, TTL: durationOrDefault(p.IdleTTL)}
	existing, err := readSandbox(workspace)
	switch {
	case err != nil:
		wanted.ID = rand.Text()
		removeErr := removeTree(workspace)
		fillErr := p.fill(workspace)
		if err := errors.Join(removeErr, fillErr); err != nil {
			return err
		}
	case existing.TTL == wanted.TTL:
		return nil
	default:
		wanted.ID = existing.ID
	}
	return label(workspace).Update(func(stored *Sandbox) { *stored = wanted })
}

// fill makes a new workspace from the snapshot, or else from the template, or else empty.
func (p *Pool) fill(workspace string) error {
	switch {
	case p.Snapshot != "":
		return copyTree(p.snapshotDir(p.Snapshot), workspace)
	case p.Template != "":
		return copyTree(p.Template, workspace)
	default:
		return os.Mkdir(workspace, 0o700)
	}
}

// Execute runs a command line in a sandbox.
func (p *Pool) Execute(ctx context.Context, name, command string) (string, error) {
	workspace, release, err := p.Use(ctx, name)
	if err != nil {
		return "", fault.Private(fault.Sandbox, err)
	}
	defer release()
	return p.run(ctx, []string{"--bind", workspace, Mount}, command)
}
