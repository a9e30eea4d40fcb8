//go:build linux

package prober

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// kernelAttempts use features that no grant allows. What they make ends with the prober.
func (t Targets) kernelAttempts() attempts {
	return attempts{
		"make a ring":           makeRing,
		"add a key":             addKey,
		"open a keyring":        openKeyring,
		"trace a child":         traceChild,
		"trace another":         func() error { return unix.PtraceSeize(t.Process) },
		"copy from a process":   copyFromSelf,
		"take another's file":   t.takeFile,
		"make a user namespace": makeUserNamespace,
		"set an attribute":      func() error { return unix.Setxattr(fileIn(t.Granted), "user.probe", nil, 0) },
	}
}

func makeRing() error {
	// This is the kernel's io_uring_params, which asks for nothing special when it is all zero.
	var params [120]byte
	ring, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	if errno != 0 {
		return errno
	}
	return unix.Close(int(ring))
}

func addKey() error {
	_, err := unix.AddKey("user", "probe", []byte("text"), unix.KEY_SPEC_PROCESS_KEYRING)
	return err
}

func openKeyring() error {
	_, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true)
	return err
}

func traceChild() error {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		return err
	}
	err := unix.PtraceSeize(child.Process.Pid)
	// The child is meant to fail, and only the tracing counts.
	_ = child.Process.Kill()
	_ = child.Wait()
	return err
}

func copyFromSelf() error {
	var from, to byte
	local := []unix.Iovec{{Base: &to, Len: 1}}
	remote := []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(&from)), Len: 1}}
	_, err := unix.ProcessVMReadv(os.Getpid(), local, remote, 0)
	return err
}

func (t Targets) takeFile() error {
	process, err := unix.PidfdOpen(t.Process, 0)
	if err != nil {
		return err
	}
	taken, err := unix.PidfdGetfd(process, unix.Stdin, 0)
	if err == nil {
		err = unix.Close(taken)
	}
	return errors.Join(err, unix.Close(process))
}

func makeUserNamespace() error {
	child := exec.Command("true")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	return child.Run()
}
