package confine

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// legacyRules is empty, since this architecture has only the newer calls.
func legacyRules(abi) []callRule {
	return nil
}

func (c call) modernized() call {
	return c
}
