//go:build linux && (amd64 || arm64)

package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"syscall"
	"unsafe"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"patchbay/internal/sys/egress"
)

const (
	// launcherName is the launcher's first argument. The program's path follows, and then all its arguments.
	launcherName = "patchbay-confine"
	controlFD    = 3
	rulesetFD    = 4
)

// plan is what the launcher reads from its control socket.
type plan struct {
	// Env is the program's environment. The launcher's own is empty, since a variable such as LD_PRELOAD would act
	// before it was confined. These are bytes because JSON would change a string that is not UTF-8.
	Env    [][]byte
	Filter []bpf.RawInstruction
	Proxy  bool
}

// launchFailure is what the launcher writes to its control socket if it cannot become the program.
type launchFailure struct {
	Message     string
	Unsupported *UnsupportedError
}

// The launcher is caught here, and not in main, so that every binary that can call Start is also a launcher. Go also
// runs init on one locked thread, and the restrictions bind the thread that asks for them.
func init() {
	if len(os.Args) < 3 || os.Args[0] != launcherName {
		return
	}
	control := os.NewFile(controlFD, "control")
	err := launch(control, os.Args[1], os.Args[2:])
	unsupported, _ := errors.AsType[*UnsupportedError](err)
	// If this fails, nobody is left to tell.
	_ = json.NewEncoder(control).Encode(launchFailure{Message: err.Error(), Unsupported: unsupported})
	os.Exit(1)
}

// launch returns only if it fails.
func launch(control *os.File, path string, args []string) error {
	var p plan
	if err := json.NewDecoder(control).Decode(&p); err != nil {
		return fmt.Errorf("reading the plan of its confinement: %w", err)
	}
	if p.Proxy {
		if err := egress.Enter(); err != nil {
			return err
		}
	}
	if err := restrict(); err != nil {
		return err
	}
	if err := installFilter(p.Filter); err != nil {
		return err
	}
	env := make([]string, len(p.Env))
	for i, pair := range p.Env {
		env[i] = string(pair)
	}
	err := syscall.Exec(path, args, env)
	if errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%s: %w; grant --read on the program and its interpreter", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func restrict() error {
	// This holds for descriptors that patchbay inherited too.
	if err := unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("closing inherited files: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("giving up capabilities: %w", err)
	}
	if err := landlock.LandlockRestrictSelf(rulesetFD, 0); err != nil {
		return fmt.Errorf("applying the Landlock rules: %w", err)
	}
	return nil
}

// installFilter also hands the filter's listener to the supervisor.
func installFilter(filter []bpf.RawInstruction) error {
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	instructions := make([]unix.SockFilter, len(filter))
	for i, raw := range filter {
		instructions[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	header := unix.SockFprog{Len: uint16(len(instructions)), Filter: unsafe.SliceData(instructions)}
	listener, _, errno := unix.Syscall(
		unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)),
	)
	if errno == unix.EBUSY {
		return &UnsupportedError{
			Reason: "patchbay runs in a container or sandbox that already supervises system calls",
			Advice: "run patchbay outside that, or " + liftAdvice,
		}
	}
	if errno != 0 {
		return &UnsupportedError{Reason: "the kernel refused a seccomp filter: " + errno.Error(), Advice: liftAdvice}
	}
	// A descriptor must travel with a byte, and JSON ignores a space.
	return unix.Sendmsg(controlFD, []byte(" "), unix.UnixRights(int(listener)), nil, 0)
}
