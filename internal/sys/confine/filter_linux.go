//go:build linux && (amd64 || arm64)

package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// lastReviewedCall is the newest system call that the rules take into account.
	lastReviewedCall = unix.SYS_FILE_SETATTR
	socketTypeMask   = 0xf
	// ioprioWhoProcess makes ioprio_set act on one process.
	ioprioWhoProcess = 1
)

// These ioctls are missing from package unix.
const (
	ioctlNonBlocking = 0x5421
	ioctlKeepOnExec  = 0x5450
	ioctlCloseOnExec = 0x5451
)

// filterRules lists what seccomp decides, which is all that Landlock does not on this kernel.
func filterRules(version abi, grants Grants) []callRule {
	return slices.Concat(
		kernelRules(),
		socketRules(grants),
		processRules(),
		signalRules(version),
		fileRules(),
		truncateRules(version),
		legacyRules(version),
		[]callRule{ioctlRule()},
	)
}

// kernelRules closes the ways around the other rules, and the stores that all of a user's processes share. What only
// root may do needs no rule, since the launcher gives up every capability.
func kernelRules() []callRule {
	const listener = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	return slices.Concat(
		// A filter sees neither what a ring does, nor the flags of clone3.
		each(absent, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_CLONE3),
		each(refuse, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY),
		each(refuse, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL),
		each(refuse, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL),
		each(refuse, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL),
		each(refuse, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
		each(refuse, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG),
		each(refuse, unix.SYS_FANOTIFY_INIT, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_SETNS),
		[]callRule{
			// A user namespace would bring capabilities back.
			rule(unix.SYS_CLONE, refuse, whenBits(0, unix.CLONE_NEWUSER, 0, allow)),
			rule(unix.SYS_UNSHARE, refuse, whenBits(0, unix.CLONE_NEWUSER, 0, allow)),
			// Once the supervisor had gone, a program could answer its own supervised calls.
			rule(unix.SYS_SECCOMP, refuse, whenBits(1, listener, 0, allow)),
		},
	)
}

// socketRules never lets a program make a Unix socket that could be connected. A pair of streams is connected for good,
// but a pair of datagram sockets can send to any address.
func socketRules(grants Grants) []callRule {
	pair := rule(unix.SYS_SOCKETPAIR, refuse,
		refuseUnlessFirst(unix.AF_UNIX),
		whenBits(1, socketTypeMask, unix.SOCK_STREAM, allow),
		whenBits(1, socketTypeMask, unix.SOCK_SEQPACKET, allow),
	)
	if grants.IsOffline() {
		return append(each(refuse, unix.SYS_SOCKET, unix.SYS_BIND, unix.SYS_CONNECT), pair)
	}
	socket := rule(unix.SYS_SOCKET, refuse,
		when(0, unix.AF_INET, allow),
		when(0, unix.AF_INET6, allow),
		// Name lookup asks netlink for the machine's addresses.
		refuseUnlessFirst(unix.AF_NETLINK),
		when(2, unix.NETLINK_ROUTE, allow),
	)
	return []callRule{socket, pair}
}

// processRules keeps a program from inspecting other processes, and from changing their limits or priorities.
func processRules() []callRule {
	self := when(0, 0, allow)
	return append(
		each(refuse,
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
			unix.SYS_KCMP, unix.SYS_PROCESS_MADVISE, unix.SYS_PROCESS_MRELEASE,
		),
		rule(unix.SYS_PRLIMIT64, supervise, self),
		rule(unix.SYS_SCHED_SETAFFINITY, supervise, self),
		rule(unix.SYS_SCHED_SETSCHEDULER, supervise, self),
		rule(unix.SYS_SCHED_SETPARAM, supervise, self),
		rule(unix.SYS_SCHED_SETATTR, supervise, self),
		rule(unix.SYS_SETPRIORITY, supervise, refuseUnlessFirst(unix.PRIO_PROCESS), when(1, 0, allow)),
		rule(unix.SYS_IOPRIO_SET, supervise, refuseUnlessFirst(ioprioWhoProcess), when(1, 0, allow)),
	)
}

func signalRules(version abi) []callRule {
	if version >= abiScopes {
		return nil
	}
	return append(
		each(supervise, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO),
		// To kill, 0 means the caller's own group.
		rule(unix.SYS_KILL, supervise, when(0, 0, allow)),
		rule(unix.SYS_PIDFD_SEND_SIGNAL, absent),
		// The owner of a file is sent a signal when the file is ready.
		rule(unix.SYS_FCNTL, allow, when(1, unix.F_SETOWN, refuse), when(1, unix.F_SETOWN_EX, refuse)),
	)
}

// fileRules covers what can be done to a file without opening it, or with it open only for reading.
func fileRules() []callRule {
	return slices.Concat(
		each(supervise, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT),
		each(supervise, unix.SYS_UTIMENSAT, unix.SYS_INOTIFY_ADD_WATCH),
		// Programs expect that some file systems have no extended attributes.
		each(fail(unix.EOPNOTSUPP),
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT, unix.SYS_FILE_SETATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
		),
	)
}

func truncateRules(version abi) []callRule {
	if version >= abiTruncate {
		return nil
	}
	return []callRule{
		rule(unix.SYS_TRUNCATE, supervise),
		openRule(unix.SYS_OPENAT, 2),
		// A filter cannot see the flags of openat2.
		rule(unix.SYS_OPENAT2, absent),
	}
}

// openRule refuses to empty a file that is not opened for writing, which Landlock would take for a read.
func openRule(number, flagsArgument uint32) callRule {
	const mask = unix.O_TRUNC | unix.O_ACCMODE
	return rule(number, allow,
		whenBits(flagsArgument, mask, unix.O_TRUNC|unix.O_RDONLY, fail(unix.EACCES)),
		whenBits(flagsArgument, mask, unix.O_TRUNC|unix.O_ACCMODE, fail(unix.EACCES)),
	)
}

// ioctlRule lists what is allowed, since terminals and file systems have too many ioctls that change things.
func ioctlRule() callRule {
	requests := []uint32{
		ioctlNonBlocking, ioctlKeepOnExec, ioctlCloseOnExec, unix.TIOCINQ, unix.TIOCOUTQ,
		unix.TCGETS, unix.TCGETS2, unix.TIOCGWINSZ, unix.TIOCGPGRP,
		unix.FICLONE, unix.FICLONERANGE, unix.FS_IOC_GETFLAGS,
		unix.SIOCGIFCONF, unix.SIOCGIFNAME, unix.SIOCGIFINDEX, unix.SIOCGIFFLAGS, unix.SIOCGIFMTU,
		unix.SIOCGIFADDR, unix.SIOCGIFNETMASK, unix.SIOCGIFBRDADDR, unix.SIOCGIFHWADDR,
	}
	ioctl := rule(unix.SYS_IOCTL, fail(unix.ENOTTY))
	for _, request := range requests {
		ioctl.exceptions = append(ioctl.exceptions, when(1, request, allow))
	}
	return ioctl
}
