package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

const nativeArch = unix.AUDIT_ARCH_X86_64

// legacyRules covers the older calls that only this architecture has.
func legacyRules(version abi) []callRule {
	rules := slices.Concat(
		each(supervise, unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN),
		// C libraries use utimensat for all of these.
		each(refuse, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT),
	)
	if version < abiTruncate {
		rules = append(rules, openRule(unix.SYS_OPEN, 1))
	}
	return rules
}

// modernized rewrites an older call as the newer one that does the same.
func (c call) modernized() call {
	args := c.Args
	switch c.Number {
	case unix.SYS_CHMOD:
		c.Number = unix.SYS_FCHMODAT
		c.Args = arguments{workingFolder, args[0], args[1]}
	case unix.SYS_CHOWN:
		c.Number = unix.SYS_FCHOWNAT
		c.Args = arguments{workingFolder, args[0], args[1], args[2]}
	case unix.SYS_LCHOWN:
		c.Number = unix.SYS_FCHOWNAT
		c.Args = arguments{workingFolder, args[0], args[1], args[2], unix.AT_SYMLINK_NOFOLLOW}
	}
	return c
}
