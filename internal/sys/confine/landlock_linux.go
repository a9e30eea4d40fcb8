//go:build linux && (amd64 || arm64)

package confine

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are Landlock's system calls. go-landlock wraps them alike, but it imports psx, which brings C code and the C
// linker into every build on a machine that has a C compiler.

func landlockVersion() (int, error) {
	return syscallResult(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION))
}

// landlockCreateRuleset works on a kernel that knows fewer of the fields, as long as the others are zero.
func landlockCreateRuleset(attr *unix.LandlockRulesetAttr) (int, error) {
	size := unsafe.Sizeof(*attr)
	return syscallResult(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(attr)), size, 0))
}

func landlockAddRule(rulesetFD int, rule *unix.LandlockPathBeneathAttr) error {
	_, err := syscallResult(unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(rulesetFD), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(rule)), 0, 0, 0))
	return err
}

// landlockRestrictSelf binds only the calling thread, and the program that it becomes.
func landlockRestrictSelf(rulesetFD int) error {
	_, err := syscallResult(unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rulesetFD), 0, 0))
	return err
}

func syscallResult(value, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(value), nil
}
