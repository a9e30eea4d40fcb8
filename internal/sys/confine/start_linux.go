//go:build linux && (amd64 || arm64)

package confine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"patchbay/internal/sys/egress"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
)

const (
	// launchTimeout is how long the launcher may take to become the program.
	launchTimeout = 30 * time.Second
	// egressPrefix begins the variables that egress.Prepare sets for egress.Enter.
	egressPrefix = "PATCHBAY_EGRESS_"
)

// Start runs cmd under the policy, and returns once the program is confined and running. It rewrites cmd. The proxy's
// options count only where hosts are granted, and Start fills in the hosts.
func Start(watchdog *proc.Watchdog, cmd *exec.Cmd, policy Policy, proxy egress.Options) (*Process, error) {
	version, err := usableABI(landlock.LandlockGetABIVersion())
	if err != nil {
		return nil, err
	}
	return starter{watchdog: watchdog, policy: policy, proxy: proxy, version: version}.start(cmd)
}

type starter struct {
	watchdog *proc.Watchdog
	policy   Policy
	proxy    egress.Options
	version  abi
}

func (s starter) start(cmd *exec.Cmd) (*Process, error) {
	rules, err := newRuleset(s.version)
	if err != nil {
		return nil, err
	}
	defer rules.file.Close()
	if err := s.prepare(cmd, rules); err != nil {
		return nil, err
	}
	process := &Process{Notes: rules.notes}
	if err := s.launch(cmd, rules, process); err != nil {
		process.Kill()
		return nil, err
	}
	return process, nil
}

// prepare makes the private folder, sets the program's environment and fills the ruleset.
func (s starter) prepare(cmd *exec.Cmd, rules *ruleset) error {
	policy := s.policy
	for _, path := range append([]string{policy.Private}, policy.Hidden...) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the private or hidden folder %q is not an absolute path", path)
		}
	}
	env := envvars.Parse(cmd.Env)
	if err := preparePrivate(policy.Private, env); err != nil {
		return fmt.Errorf("making its private folder: %w", err)
	}
	policy.Readable = slices.Concat(policy.Readable, []string{cmd.Path})
	if policy.Grants.IsOffline() {
		// These runners then use their cache or fail at once. npm would otherwise try again for over a minute.
		env.Set("npm_config_offline", "true")
		env.Set("UV_OFFLINE", "1")
	} else {
		policy.Readable = append(policy.Readable, networkPaths(env)...)
	}
	cmd.Env = env.Environ()
	return rules.fill(policy)
}

// launch runs the launcher, and leaves in process all that must be released, even if it fails.
func (s starter) launch(cmd *exec.Cmd, rules *ruleset, process *Process) error {
	control, launcherEnd, err := controlPair()
	if err != nil {
		return err
	}
	defer control.Close()
	defer launcherEnd.Close()
	cmd.Args = append([]string{launcherName, cmd.Path}, cmd.Args...)
	// This still works after an upgrade has replaced the binary.
	cmd.Path = "/proc/self/exe"
	cmd.ExtraFiles = []*os.File{launcherEnd, rules.file}
	gate, err := s.prepareProxy(cmd, process)
	if err != nil {
		return err
	}
	p, err := s.takePlan(cmd)
	if err != nil {
		return err
	}
	process.Process, err = s.watchdog.Start(cmd)
	if err != nil && gate != nil {
		return gate.Explain(err)
	}
	if err != nil {
		return err
	}
	proc.CloseFiles(launcherEnd)
	if err := allowOwnProc(rules, process); err != nil {
		return err
	}
	if err := json.NewEncoder(control).Encode(p); err != nil {
		return fmt.Errorf("starting the launcher: %w", err)
	}
	if gate != nil {
		if err := gate.Open(); err != nil {
			return err
		}
	}
	return awaitLaunch(control, rules.allowed, process)
}

// prepareProxy returns nil if the grants need no proxy.
func (s starter) prepareProxy(cmd *exec.Cmd, process *Process) (*egress.Gate, error) {
	if !s.policy.Grants.NeedsProxy() {
		return nil, nil
	}
	s.proxy.Hosts = s.policy.Grants.Hosts
	gate, err := egress.Prepare(cmd, s.proxy)
	if err != nil {
		return nil, err
	}
	process.releases = append(process.releases, gate.Close)
	return gate, nil
}

// takePlan moves the program's environment from cmd into the plan.
func (s starter) takePlan(cmd *exec.Cmd) (plan, error) {
	filter, err := bpf.Assemble(program(filterRules(s.version, s.policy.Grants)))
	if err != nil {
		return plan{}, err
	}
	p := plan{Filter: filter, Proxy: s.policy.Grants.NeedsProxy()}
	// A collection would only slow the launcher, and could make it signal itself before its supervisor listens.
	own := []string{"GOGC=off"}
	for _, pair := range cmd.Env {
		if p.Proxy && strings.HasPrefix(pair, egressPrefix) {
			own = append(own, pair)
			continue
		}
		p.Env = append(p.Env, []byte(pair))
	}
	cmd.Env = own
	return p, nil
}

// allowOwnProc lets the program read its own folder in /proc, while the launcher still waits for its plan. The folder
// is kept open, since the kernel would otherwise forget it and make another that has no rule.
func allowOwnProc(rules *ruleset, process *Process) error {
	path := fmt.Sprintf("/proc/%d", process.PID())
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	process.releases = append(process.releases, func() { _ = folder.Close() })
	return rules.add(path, readRights)
}

func controlPair() (*net.UnixConn, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "control")
	defer ours.Close()
	theirs := os.NewFile(uintptr(pair[1]), "control")
	conn, err := net.FileConn(ours)
	if err != nil {
		proc.CloseFiles(theirs)
		return nil, nil, err
	}
	// This fails only on a connection that is closed.
	_ = conn.SetDeadline(time.Now().Add(launchTimeout))
	return conn.(*net.UnixConn), theirs, nil
}

// awaitLaunch starts the supervisor, and waits until the launcher's socket closes, as it does when the program starts.
func awaitLaunch(control *net.UnixConn, paths allowed, process *Process) error {
	first := make([]byte, 1)
	rights := make([]byte, unix.CmsgSpace(wordBytes))
	_, length, _, _, err := control.ReadMsgUnix(first, rights)
	if err != nil {
		return fmt.Errorf("the launcher did not answer: %w", err)
	}
	if listener, sent := receivedDescriptor(rights[:length]); sent {
		stop, err := startSupervisor(listener, paths)
		if err != nil {
			return err
		}
		process.releases = append(process.releases, stop)
	}
	var failure launchFailure
	err = json.NewDecoder(io.MultiReader(bytes.NewReader(first), control)).Decode(&failure)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return fmt.Errorf("the launcher did not finish: %w", err)
	case failure.Unsupported != nil:
		return failure.Unsupported
	}
	return errors.New(failure.Message)
}

func receivedDescriptor(rights []byte) (int, bool) {
	messages, err := unix.ParseSocketControlMessage(rights)
	if err != nil || len(messages) == 0 {
		return 0, false
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return 0, false
	}
	return descriptors[0], true
}
