package egress

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// Enter is the launcher's part. It opens the proxy's socket in the new namespace, gives up every capability, and hands
// the socket to the parent. Capabilities belong to a thread, so the calling goroutine must be the one that then execs.
func Enter() error {
	runtime.LockOSThread()
	parent, err := strconv.Atoi(os.Getenv(handoverVariable))
	if err != nil {
		return errors.New("the launcher was not started in a network namespace")
	}
	defer unix.Close(parent)
	listener, err := setUpNamespace()
	if err != nil {
		_, sendErr := unix.Write(parent, []byte(err.Error()))
		return errors.Join(err, sendErr)
	}
	defer unix.Close(listener)
	// A descriptor cannot travel without a byte of data.
	if err := unix.Sendmsg(parent, []byte{0}, unix.UnixRights(listener), nil, 0); err != nil {
		return fmt.Errorf("cannot hand over the proxy's socket: %w", err)
	}
	return os.Unsetenv(handoverVariable)
}

// setUpNamespace returns the listening socket. The launcher exits after a failure, which closes it.
func setUpNamespace() (int, error) {
	listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, os.NewSyscallError("socket", err)
	}
	if err := raiseLoopback(listener); err != nil {
		return 0, fmt.Errorf("raising its loopback interface: %w", err)
	}
	if err := unix.Bind(listener, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: proxyPort}); err != nil {
		return 0, os.NewSyscallError("bind", err)
	}
	if err := unix.Listen(listener, unix.SOMAXCONN); err != nil {
		return 0, os.NewSyscallError("listen", err)
	}
	if err := dropCapabilities(); err != nil {
		return 0, fmt.Errorf("giving up capabilities: %w", err)
	}
	return listener, nil
}

func raiseLoopback(socket int) error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// dropCapabilities empties the bounding set too, since root would otherwise get them all back at the next exec.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			// This kernel has no more of them.
			break
		}
		if err != nil {
			return err
		}
	}
	// The ambient set is emptied along with the permitted one.
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
