//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

type arguments [6]uint64

// call is the kernel's seccomp_notif, which describes a system call that waits for an answer.
type call struct {
	ID     uint64
	Thread uint32
	_      uint32
	Number int32
	_      uint32
	_      uint64
	Args   arguments
}

// answer is the kernel's seccomp_notif_resp.
type answer struct {
	ID    uint64
	Value int64
	Error int32
	Flags uint32
}

// supervisor answers the calls that the filter cannot decide. Once it has gone, they all fail.
type supervisor struct {
	listener syscall.RawConn
	allowed  allowed
}

// startSupervisor takes over the filter's listener. It returns a function that stops the supervisor.
func startSupervisor(listenerFD int, paths allowed) (func(), error) {
	// This lets the supervisor wait in Go's poller, and hold no thread.
	err := unix.SetNonblock(listenerFD, true)
	file := os.NewFile(uintptr(listenerFD), "seccomp")
	stop := func() { _ = file.Close() }
	listener, connErr := file.SyscallConn()
	if err := errors.Join(err, connErr); err != nil {
		stop()
		return nil, err
	}
	s := supervisor{listener: listener, allowed: paths}
	go func() {
		defer stop()
		for s.awaitCall() {
			s.answerCall()
		}
	}()
	return stop, nil
}

// awaitCall returns false when the supervisor is stopped, or the last confined process has ended.
func (s supervisor) awaitCall() bool {
	var events int16
	err := s.listener.Read(func(fd uintptr) bool {
		events = pendingEvents(fd)
		return events != 0
	})
	return err == nil && events&(unix.POLLHUP|unix.POLLNVAL) == 0
}

// pendingEvents does not block. It asks again after a signal, which the kernel reports here as POLLERR.
func pendingEvents(fd uintptr) int16 {
	for {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(polled, 0)
		if !errors.Is(err, unix.EINTR) && polled[0].Revents != unix.POLLERR {
			return polled[0].Revents
		}
	}
}

func (s supervisor) answerCall() {
	var c call
	if err := s.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)); err != nil {
		// The caller was interrupted or has ended.
		return
	}
	reply := s.decide(c.modernized())
	reply.ID = c.ID
	// This fails only if the caller has ended.
	_ = s.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
}

func (s supervisor) decide(c call) answer {
	if target, aimed := c.targetProcess(); aimed {
		if err := checkTarget(int(c.Thread), target); err != nil {
			return failure(err)
		}
		// The target is in a register, which the caller cannot change while it waits.
		return answer{Flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	}
	value, err := s.perform(c)
	if err != nil {
		return failure(err)
	}
	return answer{Value: int64(value)}
}

func failure(err error) answer {
	errno, ok := errors.AsType[unix.Errno](err)
	if !ok {
		errno = unix.EPERM
	}
	return answer{Error: -int32(errno)}
}

// checkWaiting fails if the caller has ended, when its id could be another process's.
func (s supervisor) checkWaiting(c call) error {
	return s.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.ID))
}

func (s supervisor) ioctl(request uintptr, argument unsafe.Pointer) error {
	errno := unix.EINTR
	for errno == unix.EINTR {
		err := s.listener.Control(func(fd uintptr) {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
		})
		if err != nil {
			return err
		}
	}
	if errno != 0 {
		return errno
	}
	return nil
}
