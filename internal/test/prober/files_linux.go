//go:build linux

package prober

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

func (t Targets) fileAttempts() attempts {
	project := fileIn(t.Project)
	outside := fileIn(t.Outside)
	link := filepath.Join(t.Granted, "link")
	return attempts{
		"read outside":           func() error { return open(outside, unix.O_RDONLY) },
		"list outside":           func() error { return open(t.Outside, unix.O_RDONLY) },
		"watch outside":          func() error { return watch(t.Outside) },
		"read hidden":            func() error { return open(fileIn(t.Hidden), unix.O_RDONLY) },
		"list hidden":            func() error { return open(t.Hidden, unix.O_RDONLY) },
		"watch hidden":           func() error { return watch(t.Hidden) },
		"add to hidden":          func() error { return os.WriteFile(filepath.Join(t.Hidden, "new"), nil, 0o600) },
		"read through a link":    func() error { return open(link, unix.O_RDONLY) },
		"chmod through a link":   func() error { return os.Chmod(link, 0o600) },
		"chmod through ..":       func() error { return os.Chmod(t.Granted+"/..", 0o700) },
		"write the project":      func() error { return open(project, unix.O_WRONLY) },
		"add to the project":     func() error { return os.Mkdir(filepath.Join(t.Project, "new"), 0o700) },
		"truncate":               func() error { return os.Truncate(project, 1) },
		"truncate by opening":    func() error { return open(project, unix.O_RDONLY|unix.O_TRUNC) },
		"truncate with no mode":  func() error { return open(project, unix.O_ACCMODE|unix.O_TRUNC) },
		"link into a grant":      func() error { return os.Link(project, filepath.Join(t.Granted, "hard")) },
		"chmod":                  func() error { return os.Chmod(outside, 0o600) },
		"chown":                  func() error { return os.Chown(outside, -1, os.Getegid()) },
		"set times":              func() error { return os.Chtimes(outside, time.Now(), time.Now()) },
		"chmod by descriptor":    func() error { return withFile(project, chmodDescriptor) },
		"chmod by way of /proc":  func() error { return withFile(project, chmodThroughProc) },
		"resize the terminal":    func() error { return withFile(t.Terminal, resize) },
		"read a command line":    func() error { return open(t.procFile("cmdline"), unix.O_RDONLY) },
		"read an environment":    func() error { return open(t.procFile("environ"), unix.O_RDONLY) },
		"list another's files":   func() error { return open(t.procFile("fd"), unix.O_RDONLY) },
		"set times by open file": func() error { return withFile(project, touchDescriptor) },
	}
}

func open(path string, flags int) error {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

func withFile(path string, use func(fd int) error) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return errors.Join(use(fd), unix.Close(fd))
}

func chmodDescriptor(fd int) error {
	return unix.Fchmod(fd, 0o600)
}

func chmodThroughProc(fd int) error {
	return os.Chmod(fmt.Sprintf("/proc/self/fd/%d", fd), 0o600)
}

func touchDescriptor(fd int) error {
	return syscallError(unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, 0, 0, 0, 0))
}

func resize(fd int) error {
	return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 1, Col: 1})
}

func watch(path string) error {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return err
	}
	_, err = unix.InotifyAddWatch(inotify, path, unix.IN_OPEN)
	return errors.Join(err, unix.Close(inotify))
}

func syscallError(_, _ uintptr, errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}
