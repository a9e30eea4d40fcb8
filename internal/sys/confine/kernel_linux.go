//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// abi is a version of Landlock.
type abi int

// These are the versions that first control something. Where an older one does not, the filter stands in.
const (
	// abiRefer (Linux 5.19) is the oldest that will do. Before it no file could be moved to another folder.
	abiRefer abi = 2
	// abiTruncate is Linux 6.2.
	abiTruncate abi = 3
	// abiScopes is Linux 6.12, which keeps signals and abstract sockets inside.
	abiScopes abi = 6
)

const (
	readRights = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	// writeRights leaves out the making of devices.
	writeRights = readRights | landlock.AccessFSWriteFile | landlock.AccessFSTruncate | landlock.AccessFSRefer |
		landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile | landlock.AccessFSMakeDir |
		landlock.AccessFSMakeReg | landlock.AccessFSMakeSock | landlock.AccessFSMakeFifo | landlock.AccessFSMakeSym
	// fileRights are the only ones that Landlock takes for what is not a folder.
	fileRights = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSWriteFile |
		landlock.AccessFSTruncate
)

// Check returns an *UnsupportedError if this kernel cannot confine. Only a start shows whether the system allows the
// namespace that granted hosts need.
func Check() error {
	_, err := usableABI(landlock.LandlockGetABIVersion())
	return err
}

// usableABI judges the kernel's answer to the question of its version.
func usableABI(version int, err error) (abi, error) {
	const upgrade = "use Linux 5.19 or later, or " + liftAdvice
	switch {
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, &UnsupportedError{
			Reason: "Landlock is turned off in this kernel",
			Advice: "add landlock to the lsm= boot option, or " + liftAdvice,
		}
	case err != nil:
		return 0, &UnsupportedError{Reason: "this kernel has no Landlock, or a container forbids it", Advice: upgrade}
	case abi(version) < abiRefer:
		reason := fmt.Sprintf("this kernel's Landlock (version %d) is too old", version)
		return 0, &UnsupportedError{Reason: reason, Advice: upgrade}
	}
	return abi(version), nil
}

// controlled returns what Landlock is to refuse unless a rule allows it. Sockets and the ioctls of devices are left
// to the filter, which treats them alike on every kernel.
func (a abi) controlled() landlock.RulesetAttr {
	attr := landlock.RulesetAttr{HandledAccessFS: writeRights | landlock.AccessFSMakeChar | landlock.AccessFSMakeBlock}
	if a < abiTruncate {
		attr.HandledAccessFS &^= landlock.AccessFSTruncate
	}
	if a >= abiScopes {
		attr.Scoped = landlock.ScopeSignal | landlock.ScopeAbstractUnixSocket
	}
	return attr
}
