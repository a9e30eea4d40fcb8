//go:build linux && (amd64 || arm64)

package confine

import (
	"os/exec"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"patchbay/internal/sys/proc"
)

// KernelVersion returns this kernel's version of Landlock.
func KernelVersion() (int, error) {
	version, err := usableABI(landlock.LandlockGetABIVersion())
	return int(version), err
}

// StartOn is Start with only what an older Landlock has. Only tests can reach it.
func StartOn(version int, watchdog *proc.Watchdog, cmd *exec.Cmd, policy Policy) (*Process, error) {
	return starter{watchdog: watchdog, policy: policy, version: abi(version)}.start(cmd)
}

// JudgeKernel returns what Start would on a kernel that gave this answer.
func JudgeKernel(version int, answer error) error {
	_, err := usableABI(version, answer)
	return err
}
