package auth

import (
	"context"

	"patchbay/mcp/config"
)

// MoveLogin gives one server's login to another at the same address, unless that has a login already. It is not
// copied, since a refresh token may work only once.
func (s *Store) MoveLogin(ctx context.Context, from, to config.Launch) error {
	source := s.filesOf(from)
	target := s.filesOf(to)
	if from.URL != to.URL || !source.stamp().hasAny() || target.stamp().hasAny() {
		return nil
	}
	for _, files := range []loginFiles{source, target} {
		unlock, err := files.lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	// A login that waits to be saved would come back to its old file.
	if _, isUnsaved := s.unsaved.get(source); isUnsaved || target.stamp().hasAny() {
		return nil
	}
	login, err := source.load(ctx)
	if err != nil || login.record == "" {
		return err
	}
	if err := target.save(ctx, login); err != nil {
		return err
	}
	target.updateHints(func(h *hints) { *h = source.readHints() })
	return source.remove(login)
}
