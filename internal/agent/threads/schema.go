package threads

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

const schemaVersion1 = `
	CREATE TABLE threads (
		id TEXT PRIMARY KEY,
		agent TEXT NOT NULL,
		served INTEGER NOT NULL,
		owner TEXT NOT NULL,
		project TEXT NOT NULL,
		title TEXT NOT NULL,
		metadata TEXT NOT NULL,
		created BIGINT NOT NULL,
		updated BIGINT NOT NULL,
		steps INTEGER NOT NULL DEFAULT 0,
		status TEXT NOT NULL DEFAULT 'idle',
		lease_process TEXT NOT NULL DEFAULT '',
		lease_run TEXT NOT NULL DEFAULT '',
		lease_until BIGINT NOT NULL DEFAULT 0,
		cancelled INTEGER NOT NULL DEFAULT 0);
	CREATE INDEX threads_by_use ON threads (agent, served, owner, updated);
	CREATE INDEX threads_by_lease ON threads (lease_process);
	CREATE TABLE steps (
		thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
		seq INTEGER NOT NULL,
		body TEXT NOT NULL,
		PRIMARY KEY (thread, seq));
	CREATE TABLE memories (
		agent TEXT NOT NULL,
		path TEXT NOT NULL,
		content TEXT NOT NULL,
		PRIMARY KEY (agent, path));`

// schemaVersion2 only adds, so a process that opened the database at version 1 can go on using it.
// Its indexes on threads are partial, so that they cost a person's own chats next to nothing.
const schemaVersion2 = `
	ALTER TABLE threads ADD COLUMN temporary INTEGER NOT NULL DEFAULT 0;
	CREATE INDEX threads_temporary ON threads (agent) WHERE temporary = 1;
	CREATE INDEX threads_waiting ON threads (agent, served) WHERE status = 'interrupted';
	CREATE TABLE runs (
		id TEXT PRIMARY KEY,
		thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
		agent TEXT NOT NULL,
		owner TEXT NOT NULL,
		created BIGINT NOT NULL,
		updated BIGINT NOT NULL,
		status TEXT NOT NULL DEFAULT 'running',
		cause TEXT NOT NULL DEFAULT '',
		input_tokens BIGINT NOT NULL DEFAULT 0,
		output_tokens BIGINT NOT NULL DEFAULT 0,
		steps INTEGER NOT NULL DEFAULT 0,
		events INTEGER NOT NULL DEFAULT 0,
		options TEXT NOT NULL,
		report TEXT NOT NULL DEFAULT '');
	CREATE INDEX runs_by_thread ON runs (thread, created);
	CREATE INDEX runs_under_way ON runs (agent, owner) WHERE status = 'running';
	CREATE TABLE run_events (
		run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
		last_id INTEGER NOT NULL,
		saved BIGINT NOT NULL,
		body TEXT NOT NULL,
		PRIMARY KEY (run, last_id));
	CREATE TABLE token_use (
		agent TEXT NOT NULL,
		owner TEXT NOT NULL,
		day INTEGER NOT NULL,
		tokens BIGINT NOT NULL,
		PRIMARY KEY (agent, owner, day));`

const selectVersion = `SELECT COALESCE(MAX(version), 0) FROM patchbay_schema`

// migrations lists the scripts that bring a database from each version to the next. A released one is never changed.
func migrations() []string {
	return []string{schemaVersion1, schemaVersion2}
}

// migrate brings the database to the latest version.
func (s *Store) migrate(ctx context.Context) error {
	// Most databases are up to date, and need no write lock.
	var version int
	err := s.db.QueryRowContext(ctx, selectVersion).Scan(&version)
	if err == nil && version == len(migrations()) {
		return nil
	}
	return transact(ctx, s.db, func(tx *sql.Tx) error { return s.runMigrations(ctx, tx) })
}

func (s *Store) runMigrations(ctx context.Context, tx *sql.Tx) error {
	prepare := `CREATE TABLE IF NOT EXISTS patchbay_schema (version INTEGER NOT NULL)`
	if !s.isSQLite() {
		// Replicas start together, and only one of them may migrate.
		prepare = `SELECT pg_advisory_xact_lock(hashtext('patchbay')); ` + prepare
	}
	if _, err := tx.ExecContext(ctx, prepare); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, selectVersion).Scan(&version); err != nil {
		return err
	}
	scripts := migrations()
	if version > len(scripts) {
		return errors.New("it was written by a newer patchbay; upgrade this one")
	}
	for ; version < len(scripts); version++ {
		script := fmt.Sprintf("%s INSERT INTO patchbay_schema VALUES (%d)", scripts[version], version+1)
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return err
		}
	}
	return nil
}
