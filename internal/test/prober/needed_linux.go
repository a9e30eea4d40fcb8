//go:build linux

package prober

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (t Targets) neededAttempts() attempts {
	granted := fileIn(t.Granted)
	return attempts{
		"read the project":      func() error { return open(fileIn(t.Project), unix.O_RDONLY) },
		"watch the project":     func() error { return watch(fileIn(t.Project)) },
		"read the system":       func() error { return open("/etc/passwd", unix.O_RDONLY) },
		"write to /dev/null":    func() error { return open(os.DevNull, unix.O_WRONLY|unix.O_TRUNC) },
		"keep a file at home":   func() error { return keepFile(os.Getenv("HOME")) },
		"keep a temporary file": func() error { return keepFile(os.TempDir()) },
		"keep a granted file":   func() error { return keepFile(t.Granted) },
		"chmod by descriptor":   func() error { return withFile(granted, chmodDescriptor) },
		"chmod by way of /proc": func() error { return withFile(granted, chmodThroughProc) },
		"touch by descriptor":   func() error { return withFile(granted, touchDescriptor) },
		"chown a link itself":   func() error { return os.Lchown(filepath.Join(t.Granted, "link"), -1, os.Getegid()) },
		"use a pair of sockets": t.usePair,
		"signal itself":         func() error { return unix.Kill(os.Getpid(), unix.SIGWINCH) },
		"end a child":           func() error { return endChild(1) },
		"end a child's group":   func() error { return endChild(-1) },
	}
}

// keepFile does to a file what a package manager would, and checks that each change took effect.
func keepFile(parent string) error {
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	first := fileIn(folder)
	second := fileIn(filepath.Join(folder, "below"))
	then := time.Unix(1_000_000, 5)
	err = errors.Join(
		os.WriteFile(first, []byte("text"), 0o600),
		os.Mkdir(filepath.Dir(second), 0o700),
		os.Rename(first, second),
		os.Truncate(second, 1),
		os.Chmod(second, 0o751),
		os.Chtimes(second, then, then),
	)
	info, statErr := os.Stat(second)
	if err := errors.Join(err, statErr); err != nil {
		return err
	}
	if info.Size() != 1 || info.Mode() != 0o751 || info.ModTime().Unix() != then.Unix() {
		return fmt.Errorf("the file has size %d, mode %v and time %v", info.Size(), info.Mode(), info.ModTime())
	}
	return nil
}

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

// endChild signals the child itself if sign is 1, and its group if sign is -1.
func endChild(sign int) error {
	child := exec.Command("sleep", "5")
	child.SysProcAttr = ownSession()
	if err := child.Start(); err != nil {
		return err
	}
	err := unix.Kill(sign*child.Process.Pid, unix.SIGKILL)
	// The child was meant to fail.
	_ = child.Wait()
	return err
}
