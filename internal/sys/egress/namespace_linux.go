package egress

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// handoverVariable tells the launcher which descriptor leads to its parent.
	handoverVariable = "PATCHBAY_EGRESS_FD"
	firstExtraFile   = 3
	handoverTimeout  = 30 * time.Second
	maxHandoverBytes = 512
	descriptorBytes  = 4
	settingsDir      = "/proc/sys"
)

// Gate is a process's one way out of its network namespace.
type Gate struct {
	proxy *proxy
	dir   string
	// handover is our end of a pair of sockets, and launcherEnd is the other.
	handover    *net.UnixConn
	launcherEnd *os.File
	serving     sync.WaitGroup
}

// Prepare makes cmd start in a network namespace of its own, with variables that name the proxy. Its program must be a
// launcher that calls Enter. After cmd has started, call Open; if it has failed to, call Explain. Always call Close.
func Prepare(cmd *exec.Cmd, opts Options) (*Gate, error) {
	rules, err := newPolicy(opts.Hosts)
	if err != nil {
		return nil, err
	}
	handover, launcherEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	descriptor := fmt.Sprintf("%s=%d", handoverVariable, firstExtraFile+len(cmd.ExtraFiles))
	cmd.ExtraFiles = append(cmd.ExtraFiles, launcherEnd)
	cmd.Env = append(proxyEnviron(cmd.Env, opts.Network), descriptor)
	cmd.Args = withoutLogins(cmd.Args, opts.Network)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	askForNamespaces(cmd.SysProcAttr)
	return &Gate{proxy: newProxy(opts, rules), dir: cmd.Dir, handover: handover, launcherEnd: launcherEnd}, nil
}

// askForNamespaces adds a user namespace, which is what lets a user who is not root make the other.
func askForNamespaces(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWNET
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// The launcher needs the first to raise the loopback interface, and the second to give all of them up for good.
	attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
}

func socketPair() (*net.UnixConn, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours := os.NewFile(uintptr(pair[0]), "handover")
	defer ours.Close()
	theirs := os.NewFile(uintptr(pair[1]), "handover")
	conn, err := net.FileConn(ours)
	handover, ok := conn.(*net.UnixConn)
	if !ok {
		_ = theirs.Close()
		return nil, nil, fmt.Errorf("cannot make a socket for the launcher: %w", err)
	}
	return handover, theirs, nil
}

// Explain turns a failure to start the command into an *UnavailableError, if the namespaces were the cause.
func (g *Gate) Explain(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	refusals := []syscall.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EUSERS, unix.EINVAL, unix.ENOSYS}
	isDirClosed := g.dir != "" && unix.Access(g.dir, unix.X_OK) != nil
	if !slices.Contains(refusals, errno) || isDirClosed {
		return err
	}
	return unavailable(os.DirFS(settingsDir), errno.Error())
}

func unavailable(settings fs.FS, failure string) *UnavailableError {
	if reason := forbiddingSetting(settings); reason != "" {
		return &UnavailableError{Reason: reason}
	}
	return &UnavailableError{Reason: "this system refused to make one (" + failure + "), as containers usually do"}
}

// forbiddingSetting describes the kernel's setting that forbids namespaces, or returns "".
func forbiddingSetting(settings fs.FS) string {
	causes := []struct{ setting, value, who string }{
		{setting: "user.max_user_namespaces", value: "0", who: "this system"},
		{setting: "user.max_net_namespaces", value: "0", who: "this system"},
		{setting: "kernel.unprivileged_userns_clone", value: "0", who: "this system"},
		{setting: "kernel.apparmor_restrict_unprivileged_userns", value: "1", who: "AppArmor"},
	}
	for _, cause := range causes {
		// Most kernels lack some of these.
		value, _ := fs.ReadFile(settings, strings.ReplaceAll(cause.setting, ".", "/"))
		if strings.TrimSpace(string(value)) == cause.value {
			return fmt.Sprintf("%s forbids making one (the sysctl %s is %s)", cause.who, cause.setting, cause.value)
		}
	}
	return ""
}

// Open waits for the launcher's listening socket, and serves the proxy on it until Close.
func (g *Gate) Open() error {
	// With our copy closed, a launcher that dies ends the wait.
	_ = g.launcherEnd.Close()
	defer g.handover.Close()
	socket, err := g.receiveSocket()
	if err != nil {
		return err
	}
	defer socket.Close()
	listener, err := net.FileListener(socket)
	tcpListener, ok := listener.(*net.TCPListener)
	if !ok {
		return fmt.Errorf("cannot listen in the network namespace: %w", err)
	}
	g.serving.Go(func() { g.proxy.serve(tcpListener) })
	return nil
}

// receiveSocket reads the launcher's one message, which holds either a descriptor or the reason why there is none.
func (g *Gate) receiveSocket() (*os.File, error) {
	if err := g.handover.SetReadDeadline(time.Now().Add(handoverTimeout)); err != nil {
		return nil, err
	}
	text := make([]byte, maxHandoverBytes)
	control := make([]byte, unix.CmsgSpace(descriptorBytes))
	textLength, controlLength, _, _, err := g.handover.ReadMsgUnix(text, control)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the launcher ended before it had set up the network namespace")
	}
	if err != nil {
		return nil, fmt.Errorf("the launcher did not set up the network namespace: %w", err)
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) == 0 {
		// AppArmor lets the namespace be made, and then refuses the launcher every capability in it.
		return nil, unavailable(os.DirFS(settingsDir), string(text[:textLength]))
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, errors.New("the launcher's socket did not arrive; too many files may be open")
	}
	return os.NewFile(uintptr(descriptors[0]), "proxy"), nil
}

// Close ends the proxy and its connections. It may be called more than once.
func (g *Gate) Close() {
	// Open has closed these already, if it was called.
	_ = g.launcherEnd.Close()
	_ = g.handover.Close()
	g.proxy.close()
	g.serving.Wait()
}
