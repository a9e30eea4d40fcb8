package auth

import (
	"context"
	"errors"
	"fmt"

	"patchbay/internal/sys/seal"
)

// TryKeyring reports whether there is a keyring, and fails if it is locked. It stores nothing.
func (s *Store) TryKeyring(ctx context.Context) (present bool, err error) {
	present, err = s.keys.Try(ctx)
	return present, explainLocked(err)
}

// explainLocked says what to do about a locked keyring, and leaves any other error as it is.
func explainLocked(err error) error {
	if _, locked := errors.AsType[*seal.LockedError](err); !locked {
		return err
	}
	return lastingOutage(fmt.Errorf("%w. Unlock it and try again, "+
		`or set [patchbay] token_store = "file" in config.toml and log in again`, err))
}
