package threads

import (
	"context"
	"database/sql/driver"
	"errors"
)

// maxPrepared bounds the statements that a connection keeps. A run uses about a dozen.
const maxPrepared = 64

// preparingConnector makes SQLite connections that compile each statement once, as PostgreSQL's driver does by itself.
// Compiling takes about as long as running, and all the runs of a server wait for the same connection.
type preparingConnector struct{ driver.Connector }

// sqliteConn is what database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{sqliteConn: conn.(sqliteConn), idle: map[string]sqliteStatement{}}, nil
}

// preparingConn keeps only statements that have arguments, because a PRAGMA may take effect as it is compiled.
// It needs no lock, since database/sql holds one around each use of a connection and of its rows.
type preparingConn struct {
	sqliteConn
	// idle holds the statements that are not in use, by their text.
	idle map[string]sqliteStatement
}

func (c *preparingConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 {
		return c.sqliteConn.ExecContext(ctx, text, args)
	}
	statement, err := c.take(ctx, text)
	if err != nil {
		return nil, err
	}
	result, err := statement.ExecContext(ctx, args)
	c.putBack(text, statement, err)
	return result, err
}

func (c *preparingConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) == 0 {
		return c.sqliteConn.QueryContext(ctx, text, args)
	}
	statement, err := c.take(ctx, text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	if err != nil {
		c.putBack(text, statement, err)
		return nil, err
	}
	return &preparedRows{Rows: rows, conn: c, text: text, statement: statement}, nil
}

// take returns a statement that nobody else can use until it is put back.
func (c *preparingConn) take(ctx context.Context, text string) (sqliteStatement, error) {
	if statement, ok := c.idle[text]; ok {
		delete(c.idle, text)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.(sqliteStatement), nil
}

// putBack keeps a statement for its next use, unless its last one failed and may have left it half run.
func (c *preparingConn) putBack(text string, statement sqliteStatement, failure error) {
	if failure != nil || c.idle[text] != nil {
		// Closing can only repeat the failure.
		_ = statement.Close()
		return
	}
	if len(c.idle) == maxPrepared {
		// Searches make up their texts, and must not crowd out the rest for good.
		_ = c.closeIdle()
	}
	c.idle[text] = statement
}

func (c *preparingConn) closeIdle() error {
	var failures []error
	for _, statement := range c.idle {
		failures = append(failures, statement.Close())
	}
	clear(c.idle)
	return errors.Join(failures...)
}

func (c *preparingConn) Close() error {
	idleErr := c.closeIdle()
	return errors.Join(idleErr, c.sqliteConn.Close())
}

// preparedRows has a statement until it is closed, which database/sql does once.
type preparedRows struct {
	driver.Rows
	conn      *preparingConn
	text      string
	statement sqliteStatement
}

func (r *preparedRows) Close() error {
	err := r.Rows.Close()
	r.conn.putBack(r.text, r.statement, err)
	return err
}
