package confine

import (
	"os/exec"

	"patchbay/internal/sys/proc"
)

// Check returns an *UnsupportedError, since only Linux can confine.
func Check(Grants) error {
	return &UnsupportedError{Reason: "confinement needs Linux", Advice: "use a container, or " + liftAdvice}
}

// Start starts nothing, and returns the error of Check.
func Start(_ *proc.Watchdog, _ *exec.Cmd, policy Policy) (*Process, error) {
	return nil, Check(policy.Grants)
}
