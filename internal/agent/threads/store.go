// Package threads stores conversations step by step, in SQLite or PostgreSQL, through the same SQL.
//
// A Thread is the header of a conversation, and its Steps are only ever appended, even those that begin a branch.
// A run takes a Lease on the thread before it appends, so that processes can share a Store. Load adds the steps up
// into a State, which is all that the agent needs to go on after a pause or a crash.
//
// An error that is the database's, or that of the way to it, is marked with fault.Store.
package threads

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // This registers the "pgx" driver.
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"patchbay/internal/text/textfile"
)

const (
	// busyTimeout is how long a statement waits for another process's write.
	busyTimeout         = 30 * time.Second
	postgresConnections = 16
)

// Store is a database of threads. It is safe for concurrent use, by goroutines and by processes.
type Store struct {
	db *sql.DB
	// file is the path of an SQLite database, or "" for PostgreSQL.
	file string
	// process is a random name for this process in the leases that it takes.
	process string

	closed  chan struct{}
	workers sync.WaitGroup

	// mu guards the fields below it.
	mu          sync.Mutex
	leasesByRun map[string]*Lease
	renewing    bool
	// unlockProcess releases the file lock that shows that this process is alive. It is nil until the first lease.
	unlockProcess func()
}

// IsPostgres reports whether a location is an address, and not a file.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// looksLikeAddress reports whether a location is a URL or a connection string, which must not become a file's name.
func looksLikeAddress(location string) bool {
	isURL := strings.Contains(location, ":/") && filepath.VolumeName(location) == ""
	return isURL || strings.Contains(location, "host=") || strings.Contains(location, "dbname=")
}

// Open opens an SQLite file, or a postgres:// address, and brings it up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{process: rand.Text(), leasesByRun: map[string]*Lease{}, closed: make(chan struct{})}
	// An address may hold a password, so no error repeats one.
	name := location
	var err error
	switch {
	case IsPostgres(location):
		name = "PostgreSQL"
		err = s.openPostgres(ctx, location)
	case looksLikeAddress(location):
		return nil, errors.New("the thread store must be a file's path, or an address that starts with postgres://")
	default:
		err = withNextStep(s.openSQLite(ctx, location))
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, fmt.Errorf("cannot open the thread store (%s): %w", name, err)
	}
	return s, nil
}

// Ping returns an error unless the threads can be read now. Its cost does not grow with their number.
func (s *Store) Ping(ctx context.Context) error {
	_, err := collect(ctx, s.db, scanText, `SELECT id FROM threads LIMIT 1`)
	return err
}

// Connections returns how many statements the store can run at once.
func (s *Store) Connections() int { return s.db.Stats().MaxOpenConnections }

func (s *Store) isSQLite() bool { return s.file != "" }

func (s *Store) openPostgres(ctx context.Context, address string) error {
	db, err := sql.Open("pgx", address)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	s.db = db
	return s.migrate(ctx)
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	file, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	s.file = file
	// SQLite's own wait does not cover the switch to a write-ahead log.
	unlock, err := textfile.Lock(ctx, s.lockFile("opening"))
	if err != nil {
		return err
	}
	defer unlock()
	// SQLite gives its side files the mode of this one. If it cannot be made, SQLite's own open says why.
	_ = textfile.Ensure(file)
	connector, err := sqlite.NewConnector(sqliteAddress(file))
	if err != nil {
		return err
	}
	db := sql.OpenDB(preparingConnector{connector})
	db.SetMaxOpenConns(1)
	s.db = db
	return s.migrate(ctx)
}

func sqliteAddress(file string) string {
	options := []string{
		"_txlock=immediate",
		fmt.Sprintf("_pragma=busy_timeout(%d)", busyTimeout.Milliseconds()),
		"_pragma=journal_mode(WAL)",
		"_pragma=synchronous(NORMAL)",
		"_pragma=foreign_keys(1)",
		"_pragma=secure_delete(1)",
		// The system caches the file too, so SQLite's own cache need hold little but the tops of the indexes.
		"_pragma=cache_size(-256)",
	}
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"),
		RawQuery: strings.Join(options, "&"),
	}
	return address.String()
}

// withNextStep adds advice to the faults that SQLite names only by their symptoms.
func withNextStep(err error) error {
	fault, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	// The lowest byte of a code is the kind of fault, and the rest is detail.
	const kindBits = 0xff
	switch fault.Code() & kindBits {
	case sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w. Move it away to start afresh", err)
	case sqlite3.SQLITE_IOERR:
		return fmt.Errorf("%w. Check that its disk has room", err)
	}
	return err
}

// Close closes the database. Every lease must have been released.
func (s *Store) Close() {
	close(s.closed)
	s.workers.Wait()
	_ = s.db.Close()
	if s.unlockProcess != nil {
		s.unlockProcess()
	}
}
