//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// targetProcess returns the id that a call is aimed at, if it is a call that acts on a process.
func (c call) targetProcess() (int, bool) {
	switch c.Number {
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM,
		unix.SYS_SCHED_SETATTR:
		return int(int32(c.Args[0])), true
	case unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		return int(int32(c.Args[1])), true
	}
	return 0, false
}

// checkTarget allows a process that is in the caller's session, or descends from one that is. The confined program
// began a session, and no process can join another's, so all of these are confined with the caller. A negative target
// is a group, which is judged by its leader.
func checkTarget(caller, target int) error {
	const everyProcess = -1
	session, err := unix.Getsid(caller)
	if err != nil || target == everyProcess {
		return unix.EPERM
	}
	if group, err := unix.Getpgid(caller); err == nil && target == -group {
		return nil
	}
	pid := max(target, -target)
	if _, err := unix.Getsid(pid); err != nil {
		return err
	}
	for pid > 1 {
		if other, err := unix.Getsid(pid); err == nil && other == session {
			return nil
		}
		pid = statusNumber(pid, "PPid")
	}
	return unix.EPERM
}

// statusNumber returns a field of a process's status, or 0 if the process has gone.
func statusNumber(pid int, field string) int {
	// The kernel escapes line breaks in a process's name, so a name cannot pose as a field.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(value)
	return number
}
