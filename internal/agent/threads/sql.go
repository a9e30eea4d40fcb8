package threads

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"patchbay/internal/agent/fault"
)

// answerTimeout is how long the database may take to answer. It is longer than busyTimeout, so it ends only the
// wait for one that has frozen, or whose network drops packets.
const answerTimeout = 45 * time.Second

var errNoAnswer = fmt.Errorf("the database has not answered in %s", answerTimeout)

func timed(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
}

// blame marks an error as the database's, unless the caller has given up. It returns nil for nil.
func blame(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), errNoAnswer):
		return fault.Private(fault.Store, errNoAnswer)
	case ctx.Err() != nil:
		return err
	default:
		return fault.Private(fault.Store, err)
	}
}

// transactor is a database, or one connection to it.
type transactor interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// transact commits what work does, unless it fails. The caller makes ctx timed, unless the work is a migration.
func transact(ctx context.Context, db transactor, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return blame(ctx, err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return blame(ctx, tx.Commit())
}

// executor is a database, or a transaction in it.
type executor interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// execute runs a statement.
func execute(ctx context.Context, db executor, statement string, args ...any) error {
	_, err := modify(ctx, db, statement, args...)
	return err
}

// modify runs a statement, and reports whether it touched a row.
func modify(ctx context.Context, db executor, statement string, args ...any) (bool, error) {
	ctx, cancel := timed(ctx)
	defer cancel()
	result, err := db.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, blame(ctx, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, blame(ctx, err)
}

// scanner reads the current row of a query.
type scanner[T any] func(*sql.Rows) (T, error)

// collect scans every row of a query.
func collect[T any](ctx context.Context, db executor, scan scanner[T], query string, args ...any) ([]T, error) {
	ctx, cancel := timed(ctx)
	defer cancel()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, blame(ctx, err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, blame(ctx, rows.Err())
}

// readText returns the text in the first row of a query, or the error missing if there is no row.
func readText(ctx context.Context, db executor, missing error, query string, args ...any) (string, error) {
	found, err := collect(ctx, db, scanText, query, args...)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", missing
	}
	return found[0], nil
}

func scanText(rows *sql.Rows) (string, error) {
	var text string
	err := rows.Scan(&text)
	return text, err
}

// boolToInt gives the value of a flag's column, which is an integer in both databases.
func boolToInt(flag bool) int {
	if flag {
		return 1
	}
	return 0
}
