package seal

import (
	"errors"
	"net"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestOnlyAMissingKeyringOrKeyIsNoOutage(t *testing.T) {
	tests := map[string]struct{ cause, want error }{
		"no key":         {cause: keyring.ErrNotFound, want: ErrKeyGone},
		"no bus":         {cause: &net.OpError{Op: "dial", Err: errors.New("refused")}, want: ErrNoKeyring},
		"another system": {cause: keyring.ErrUnsupportedPlatform, want: ErrNoKeyring},
		"dbus-daemon":    {cause: errors.New("The name x was not provided by any .service files"), want: ErrNoKeyring},
		"dbus-broker":    {cause: errors.New("The name is not activatable"), want: ErrNoKeyring},
	}
	for name, test := range tests {
		if got := classifyKeyringError(test.cause); !errors.Is(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
	locked := classifyKeyringError(errors.New("failed to unlock"))
	if _, ok := errors.AsType[*LockedError](locked); !ok {
		t.Errorf("a locked keyring gave %#v", locked)
	}
}
