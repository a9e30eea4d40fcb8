package threads

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const (
	eraseTimeout    = 10 * time.Second
	eraseRetryDelay = 20 * time.Millisecond
	// A checkpoint keeps every writer out while it waits, so it waits only briefly and then tries again.
	checkpointTimeout = 50 * time.Millisecond
)

// ErrNotErased marks a change that was saved, after which the old text could not be removed from the disk.
var ErrNotErased = errors.New("the change is saved, but the old text may remain on the disk until the next deletion")

// Erase removes from SQLite's files all that has been deleted or replaced. PostgreSQL does that in its own time.
// SQLite zeroes a row that is deleted, but not the copies that it left behind when it moved the row between pages.
// Only writing the file anew removes those, so the time that this takes grows with the store.
func (s *Store) Erase(ctx context.Context) error {
	if !s.isSQLite() {
		return nil
	}
	if _, err := s.db.ExecContext(ctx, `VACUUM`); err != nil {
		return fmt.Errorf("%w: %w", ErrNotErased, blame(ctx, withNextStep(err)))
	}
	return s.emptyLog(ctx)
}

// emptyLog moves SQLite's write-ahead log into the main file, and cuts it to nothing.
// The earlier versions of pages would otherwise stay there for as long as any process has the store open.
func (s *Store) emptyLog(ctx context.Context) error {
	if !s.isSQLite() {
		return nil
	}
	deadline := time.Now().Add(eraseTimeout)
	for time.Now().Before(deadline) {
		done, err := s.checkpoint(ctx)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotErased, blame(ctx, withNextStep(err)))
		}
		if done {
			return nil
		}
		time.Sleep(eraseRetryDelay)
	}
	return fmt.Errorf("%w: another program is reading %s", ErrNotErased, s.file)
}

// checkpoint tries once to empty the log, and reports whether it could.
func (s *Store) checkpoint(ctx context.Context) (bool, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	// The connection must get its usual timeout back, even if the caller gives up.
	ctx = context.WithoutCancel(ctx)
	if err := setBusyTimeout(ctx, conn, checkpointTimeout); err != nil {
		return false, err
	}
	var busy, pages, moved int
	checkpointErr := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved)
	restoreErr := setBusyTimeout(ctx, conn, busyTimeout)
	return busy == 0, errors.Join(checkpointErr, restoreErr)
}

func setBusyTimeout(ctx context.Context, conn *sql.Conn, timeout time.Duration) error {
	_, err := conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", timeout.Milliseconds()))
	return err
}
