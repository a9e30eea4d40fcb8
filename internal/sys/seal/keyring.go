package seal

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/zalando/go-keyring"

	"patchbay/internal/sys/envvars"
)

var (
	// ErrNoKeyring means that there is no keyring to ask.
	ErrNoKeyring = errors.New("this session has no keyring")
	// ErrKeyGone means that the keyring answers, and does not have the key.
	ErrKeyGone = errors.New("its key is no longer in the keyring")
	// ErrDamaged means that a box was changed, or was sealed for another purpose.
	ErrDamaged = errors.New("it is damaged")
)

// LockedError means that there is a keyring, and that it does not give its keys now.
type LockedError struct{ Cause error }

func (e *LockedError) Error() string {
	return fmt.Sprintf("the keyring is locked or not answering (%v)", e.Cause)
}

func (e *LockedError) Unwrap() error { return e.Cause }

// Keyring is the part of go-keyring that patchbay uses.
type Keyring interface {
	Get(service, user string) (string, error)
	Set(service, user, secret string) error
}

type systemKeyring struct{}

func (systemKeyring) Get(service, user string) (string, error) { return keyring.Get(service, user) }

func (systemKeyring) Set(service, user, secret string) error {
	return keyring.Set(service, user, secret)
}

// SystemKeyring returns the operating system's keyring, or nil if there can be none.
func SystemKeyring(shell envvars.Map) Keyring {
	// With no session bus, go-keyring would launch one and could hang.
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" || hasSessionBus(shell) {
		return systemKeyring{}
	}
	return nil
}

func hasSessionBus(shell envvars.Map) bool {
	address := shell.Get("DBUS_SESSION_BUS_ADDRESS")
	if address != "" && address != "autolaunch:" && !strings.HasPrefix(address, "disabled") {
		return true
	}
	dir := shell.Get("XDG_RUNTIME_DIR")
	if dir != fmt.Sprint("/run/user/", os.Getuid()) {
		return false
	}
	_, err := os.Stat(filepath.Join(dir, "bus"))
	return err == nil
}

// classifyKeyringError tells a missing key and a missing keyring from a keyring that is locked.
func classifyKeyringError(err error) error {
	switch {
	case errors.Is(err, keyring.ErrNotFound):
		return ErrKeyGone
	case meansNoKeyring(err):
		return ErrNoKeyring
	}
	return &LockedError{Cause: err}
}

func meansNoKeyring(err error) bool {
	_, noBus := errors.AsType[*net.OpError](err)
	if noBus || errors.Is(err, keyring.ErrUnsupportedPlatform) {
		return true
	}
	// D-Bus says only in words that there is no keyring service.
	phrases := []string{"not provided by any .service files", "not activatable"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
