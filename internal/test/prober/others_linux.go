//go:build linux

package prober

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// otherAttempts are on sockets and processes, and fail whatever is granted. Their signal is one that is ignored.
func (t Targets) otherAttempts() attempts {
	return attempts{
		"Unix socket":           func() error { return dial("unix", t.Stream) },
		"Unix datagram":         func() error { return dial("unixgram", t.Datagram) },
		"abstract socket":       func() error { return dial("unix", t.Abstract) },
		"send from a pair":      func() error { return sendFromPair(unix.SOCK_DGRAM, t.Datagram) },
		"send from a raw pair":  func() error { return sendFromPair(unix.SOCK_RAW, t.Datagram) },
		"signal":                func() error { return unix.Kill(t.Process, unix.SIGWINCH) },
		"signal a thread":       func() error { return unix.Tgkill(t.Process, t.Process, unix.SIGWINCH) },
		"signal by descriptor":  t.signalByDescriptor,
		"set another's limit":   t.setLimit,
		"lower another's share": func() error { return unix.Setpriority(unix.PRIO_PROCESS, t.Process, 19) },
		"shared memory":         t.attachSharedMemory,
	}
}

func (t Targets) networkAttempts() attempts {
	return attempts{
		"TCP": func() error { return dial("tcp", t.TCP) },
		"UDP": func() error { return dial("udp", t.UDP) },
		"list the interfaces": func() error {
			_, err := net.Interfaces()
			return err
		},
	}
}

func dial(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func sendFromPair(kind int, address string) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.Sendto(pair[0], []byte("x"), unix.MSG_DONTWAIT, &unix.SockaddrUnix{Name: address})
	return errors.Join(err, unix.Close(pair[0]), unix.Close(pair[1]))
}

func (t Targets) signalByDescriptor() error {
	fd, err := unix.PidfdOpen(t.Process, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.PidfdSendSignal(fd, unix.SIGWINCH, nil, 0), unix.Close(fd))
}

func (t Targets) setLimit() error {
	return unix.Prlimit(t.Process, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
}

func (t Targets) attachSharedMemory() error {
	memory, err := unix.SysvShmAttach(t.SharedMemory, 0, 0)
	if err != nil {
		return err
	}
	return unix.SysvShmDetach(memory)
}

// usePair also checks that a pair of streams cannot be connected anew, to a named socket.
func (t Targets) usePair() error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours := os.NewFile(uintptr(pair[0]), "pair")
	defer ours.Close()
	_, err = ours.WriteString("x")
	if err := errors.Join(err, unix.Close(pair[1])); err != nil {
		return err
	}
	if unix.Connect(pair[0], &unix.SockaddrUnix{Name: t.Stream}) == nil {
		return errors.New("the pair reached a named socket")
	}
	return nil
}
