//go:build linux || darwin

package shared

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"patchbay/internal/settings"
)

// dialOrStart connects to the holder. Of any number of callers that find none, one starts it and the others wait.
func dialOrStart(ctx context.Context, home settings.Home) (net.Conn, error) {
	at := placeOf(home)
	conn, err := dial(ctx, at)
	if !errors.Is(err, errNoHolder) {
		return conn, err
	}
	if err := at.prepare(); err != nil {
		return nil, err
	}
	lock := flock.New(at.startLock())
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("cannot start the background process: %w", err)
	}
	defer lock.Close()

	conn, err = dial(ctx, at)
	if !errors.Is(err, errNoHolder) {
		return conn, err
	}
	if err := startHolder(home, at); err != nil {
		return nil, fmt.Errorf("cannot start the background process: %w", err)
	}
	return awaitHolder(ctx, at)
}

// startHolder runs this program again, with nothing of this process's but the place of the home.
func startHolder(home settings.Home, at place) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	errorFile, err := os.OpenFile(at.errorFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, privateFile)
	if err != nil {
		return err
	}
	defer errorFile.Close()
	if err := keepFilesFromChildren(); err != nil {
		return err
	}
	// The shell ends at once. That makes the holder nobody's child, so it outlives a client that ends all its own.
	cmd := exec.Command("/bin/sh", "-c", `"$0" "$1" &`, program, Command)
	cmd.Dir = "/"
	cmd.Env = []string{"HOME=" + home.UserDir, "DEEPAGENTS_HOME=" + home.Dir}
	cmd.Stderr = errorFile
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// keepFilesFromChildren covers the files that this process has inherited, which Go would pass on. Whoever waits for
// the end of such a pipe would wait for as long as the holder lives.
func keepFilesFromChildren() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// awaitHolder waits until a holder listens, or has said why it cannot.
func awaitHolder(ctx context.Context, at place) (net.Conn, error) {
	for {
		conn, err := dial(ctx, at)
		if !errors.Is(err, errNoHolder) {
			return conn, err
		}
		complaint, err := os.ReadFile(at.errorFile())
		if err != nil {
			return nil, err
		}
		if bytes.HasSuffix(complaint, []byte("\n")) {
			return nil, fmt.Errorf("the background process did not start: %s", bytes.TrimSpace(complaint))
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
