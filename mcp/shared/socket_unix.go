//go:build linux || darwin

package shared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Supported says whether servers can be shared on this system.
const Supported = true

const (
	privateFolder = 0o700
	privateFile   = 0o600
	openToOthers  = 0o077
	pollInterval  = 2 * time.Millisecond
)

// prepare makes the folders of a place, and checks those that were there already.
func (p place) prepare() error {
	for _, dir := range []string{p.dir, filepath.Dir(p.socket)} {
		if err := os.MkdirAll(dir, privateFolder); err != nil {
			return fmt.Errorf("cannot make the folder for shared servers: %w", err)
		}
		if err := checkPrivate(dir, os.Geteuid()); err != nil {
			return err
		}
	}
	return nil
}

// checkPrivate refuses a folder in which anyone but one user could open a socket or replace it.
func checkPrivate(dir string, user int) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s must be a folder, and not a link or a file; remove it", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != user:
		return fmt.Errorf("%s belongs to another user, so servers cannot be shared through it; have it removed", dir)
	case info.Mode().Perm()&openToOthers != 0:
		return fmt.Errorf("%s is open to other users, so servers cannot be shared through it; give it mode 700", dir)
	}
	return nil
}

// dial returns errNoHolder if nothing listens.
func dial(ctx context.Context, at place) (net.Conn, error) {
	var conn net.Conn
	var dialer net.Dialer
	err := checkPrivate(filepath.Dir(at.socket), os.Geteuid())
	if err == nil {
		conn, err = dialer.DialContext(ctx, "unix", at.socket)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) {
		return nil, errNoHolder
	}
	if err != nil {
		return nil, err
	}
	if err := checkPeer(conn, os.Geteuid()); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// checkPeer asks the kernel who is at the other end of a Unix socket.
func checkPeer(conn net.Conn, user int) error {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var peer int
	var peerErr error
	controlErr := raw.Control(func(fd uintptr) { peer, peerErr = peerUser(int(fd)) })
	if err := errors.Join(controlErr, peerErr); err != nil {
		return fmt.Errorf("cannot tell who is at the socket for shared servers: %w", err)
	}
	if peer != user {
		return fmt.Errorf("another user (%d) is at the socket for shared servers", peer)
	}
	return nil
}
