//go:build linux && (amd64 || arm64)

package confine

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// evaluate runs the filter in an interpreter, which reads words as big-endian.
func evaluate(t *testing.T, rules []callRule, arch, number uint32, args [3]uint32) action {
	machine, err := bpf.NewVM(program(rules))
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, argumentsOffset+len(args)*argumentBytes)
	binary.BigEndian.PutUint32(data[numberOffset:], number)
	binary.BigEndian.PutUint32(data[archOffset:], arch)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[argumentsOffset+i*argumentBytes:], arg)
	}
	result, err := machine.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return action(result)
}

// These calls may fail on an unconfined machine too, or have no target that a test can make, so a real attempt does not
// always show the filter's part.
func TestFilterDecidesCallsThatMayFailAnyway(t *testing.T) {
	const x32 = 0x40000000
	type args = [3]uint32
	tests := map[string]struct {
		number uint32
		args   args
		want   action
	}{
		"an ordinary call":     {number: unix.SYS_READ, want: allow},
		"a call of x32":        {number: x32 | unix.SYS_SOCKET, want: absent},
		"a future call":        {number: lastReviewedCall + 1, want: absent},
		"io_uring":             {number: unix.SYS_IO_URING_SETUP, want: absent},
		"the keyring":          {number: unix.SYS_KEYCTL, want: refuse},
		"ptrace":               {number: unix.SYS_PTRACE, want: refuse},
		"another's memory":     {number: unix.SYS_PROCESS_VM_READV, want: refuse},
		"a message queue":      {number: unix.SYS_MSGSND, want: refuse},
		"an attribute":         {number: unix.SYS_FSETXATTR, want: fail(unix.EOPNOTSUPP)},
		"typing at a terminal": {number: unix.SYS_IOCTL, args: args{0, unix.TIOCSTI}, want: fail(unix.ENOTTY)},
		"a file's flags":       {number: unix.SYS_IOCTL, args: args{0, unix.FS_IOC_SETFLAGS}, want: fail(unix.ENOTTY)},
		"a thread":             {number: unix.SYS_CLONE, args: args{unix.CLONE_THREAD}, want: allow},
		"a user namespace":     {number: unix.SYS_UNSHARE, args: args{unix.CLONE_NEWUSER}, want: refuse},
		"vsock":                {number: unix.SYS_SOCKET, args: args{unix.AF_VSOCK}, want: refuse},
		"a packet socket":      {number: unix.SYS_SOCKET, args: args{unix.AF_PACKET}, want: refuse},
		"a pair of TIPC":       {number: unix.SYS_SOCKETPAIR, args: args{unix.AF_TIPC, unix.SOCK_STREAM}, want: refuse},
		"a file's owner":       {number: unix.SYS_FCNTL, args: args{0, unix.F_SETOWN}, want: refuse},
		"a user's priority":    {number: unix.SYS_SETPRIORITY, args: args{unix.PRIO_USER}, want: refuse},
		"openat2":              {number: unix.SYS_OPENAT2, want: absent},
		"a list of sockets": {
			number: unix.SYS_SOCKET,
			args:   args{unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_SOCK_DIAG},
			want:   refuse,
		},
		"a supervisor of its own": {
			number: unix.SYS_SECCOMP,
			args:   args{unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER},
			want:   refuse,
		},
	}
	rules := filterRules(abiRefer, Grants{Network: true})
	for name, test := range tests {
		if got := evaluate(t, rules, nativeArch, test.number, test.args); got != test.want {
			t.Errorf("%s: got %#x, want %#x", name, got, test.want)
		}
	}
	if got := evaluate(t, rules, unix.AUDIT_ARCH_I386, unix.SYS_READ, args{}); got != kill {
		t.Errorf("another architecture: got %#x", got)
	}
}

func TestNoCallHasTwoRules(t *testing.T) {
	seen := map[uint32]bool{}
	for _, r := range filterRules(abiRefer, Grants{}) {
		if seen[r.number] {
			t.Errorf("the second rule for call %d would never apply", r.number)
		}
		seen[r.number] = true
	}
}

func TestNoCallerMaySignalEveryProcess(t *testing.T) {
	if checkTarget(unix.Getpid(), -1) == nil {
		t.Error("it was allowed")
	}
}
