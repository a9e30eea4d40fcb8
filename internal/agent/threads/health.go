package threads

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
)

// Ping returns an error unless the threads can be read now. Its cost does not grow with their number.
func (s *Store) Ping(ctx context.Context) error {
	_, err := collect(ctx, s.db, scanText, `SELECT id FROM threads LIMIT 1`)
	return err
}

// IsDatabaseError tells a failure of the database, or of the way to it, from the other errors of a Store.
func IsDatabaseError(err error) bool {
	return isA[*sqlite.Error](err) ||
		isA[*pgconn.PgError](err) ||
		isA[*pgconn.ConnectError](err) ||
		isA[*net.OpError](err) ||
		errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
