package threads

import (
	"context"
	"database/sql"
)

// transactor is a database, or one connection to it.
type transactor interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// transact commits what work does, unless it fails.
func transact(ctx context.Context, db transactor, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// executor is a database, or a transaction in it.
type executor interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// modify runs a statement, and reports whether it touched a row.
func modify(ctx context.Context, db executor, statement string, args ...any) (bool, error) {
	result, err := db.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// scanner reads the current row of a query.
type scanner[T any] func(*sql.Rows) (T, error)

// collect scans every row of a query.
func collect[T any](ctx context.Context, db *sql.DB, scan scanner[T], query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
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
	return all, rows.Err()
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
