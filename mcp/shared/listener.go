package shared

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"patchbay/internal/settings"
)

const (
	// lockTimeout is how long a new holder waits for the last one, which may still be stopping its servers.
	lockTimeout      = 10 * time.Second
	lockPollInterval = 5 * time.Millisecond
	// requestTimeout is how long a caller may take to send its first line.
	requestTimeout = 30 * time.Second
)

// Listener is the holder's end of the socket. A home has at most one.
type Listener struct {
	build  string
	lock   *flock.Flock
	socket *net.UnixListener
	path   string
	file   fs.FileInfo
}

// Listen takes the place of a home's holder.
func Listen(ctx context.Context, home settings.Home) (*Listener, error) {
	at := placeOf(home)
	if err := at.prepare(); err != nil {
		return nil, err
	}
	build, err := thisBuild()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	l := &Listener{build: build, lock: flock.New(at.holderLock()), path: at.socket}
	if _, err := l.lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return nil, fmt.Errorf("another background process keeps %s locked: %w", at.holderLock(), err)
	}
	if err := l.bind(); err != nil {
		return nil, errors.Join(err, l.lock.Close())
	}
	return l, nil
}

func (l *Listener) bind() error {
	// A holder that was killed has left its socket.
	err := os.Remove(l.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l.socket, err = net.ListenUnix("unix", &net.UnixAddr{Name: l.path, Net: "unix"})
	if err != nil {
		return err
	}
	l.file, err = os.Stat(l.path)
	return err
}

// Reachable reports whether callers can still find this listener, which they cannot once the home has been removed.
func (l *Listener) Reachable() bool {
	file, err := os.Stat(l.path)
	_, lockErr := os.Stat(l.lock.Path())
	return err == nil && lockErr == nil && os.SameFile(file, l.file)
}

// Accept waits for the next connection of this user's, and drops those of others.
func (l *Listener) Accept() (*Caller, error) {
	for {
		conn, err := l.socket.Accept()
		if err != nil {
			return nil, err
		}
		if err := checkPeer(conn, os.Geteuid()); err == nil {
			return &Caller{Conn: conn, reader: bufio.NewReader(conn), build: l.build}, nil
		}
		_ = conn.Close()
	}
}

// StopListening removes the socket. No other holder can start before Close.
func (l *Listener) StopListening() {
	// A socket that has taken the place of this one must stay.
	file, err := os.Stat(l.path)
	l.socket.SetUnlinkOnClose(err == nil && os.SameFile(file, l.file))
	// This fails only if it is closed already.
	_ = l.socket.Close()
}

// Close makes way for the next holder.
func (l *Listener) Close() error {
	l.StopListening()
	return l.lock.Close()
}

// Caller is a connection that the kernel has shown to be this user's.
type Caller struct {
	net.Conn
	reader *bufio.Reader
	build  string
}

// Read returns what follows the first line.
func (c *Caller) Read(p []byte) (int, error) { return c.reader.Read(p) }

// ReadRequest reads the first line. The delegation is valid only if this very build has sent a launch.
func (c *Caller) ReadRequest() (Request, Delegation, error) {
	tooSlow := time.AfterFunc(requestTimeout, func() { _ = c.Close() })
	defer tooSlow.Stop()
	request, err := readLine[Request](c.reader)
	if err != nil || request.Build != c.build {
		return request, Delegation{}, err
	}
	var launch Launch
	if err := json.Unmarshal(request.Launch, &launch); err != nil {
		return request, Delegation{}, err
	}
	return request, Delegation{launch: launch, valid: true}, nil
}

// Reply sends the first line.
func (c *Caller) Reply(reply Reply) error {
	reply.Build = c.build
	reply.HolderPID = os.Getpid()
	return json.NewEncoder(c.Conn).Encode(reply)
}

// Delegation is a launch that this user has sent from this same build, whose Hub opens a link only for a grant.
// Only a Listener's caller can give one, and the zero value delegates nothing.
type Delegation struct {
	launch Launch
	valid  bool
}

// Valid reports whether the delegation came from a caller.
func (d Delegation) Valid() bool { return d.valid }

// Launch returns what the caller was allowed to start.
func (d Delegation) Launch() Launch { return d.launch }
