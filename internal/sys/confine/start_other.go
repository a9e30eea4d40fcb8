//go:build !linux || !(amd64 || arm64)

package confine

import (
	"os/exec"

	"patchbay/internal/sys/egress"
	"patchbay/internal/sys/proc"
)

// Check returns an *UnsupportedError, since only Linux can confine.
func Check() error {
	return &UnsupportedError{Reason: "only Linux on amd64 or arm64 can do that", Advice: liftAdvice}
}

// CheckGrants returns the error of Check.
func CheckGrants(Grants) error {
	return Check()
}

// Start starts nothing, and returns the error of Check.
func Start(_ *proc.Watchdog, _ *exec.Cmd, _ Policy, _ egress.Options) (*Process, error) {
	return nil, Check()
}
