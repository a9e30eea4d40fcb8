package threads

import (
	"context"
	"database/sql"
	"time"
)

// Load is what one owner is using of one agent, in all processes.
type Load struct {
	// Running counts the runs that are under way.
	Running int
	// TokensToday counts the tokens that have been reserved since midnight UTC, even if their threads are gone.
	TokensToday int64
}

// dayOf numbers the days, in UTC.
func dayOf(moment time.Time) int64 {
	const secondsInDay = 24 * 60 * 60
	return moment.Unix() / secondsInDay
}

// lockLoad reads an owner's load, and keeps other processes from doing so until the transaction ends.
func (s *Store) lockLoad(ctx context.Context, tx *sql.Tx, agent, owner string) (Load, error) {
	// In SQLite, every transaction keeps out all others.
	if !s.isSQLite() {
		const lock = `SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`
		if err := execute(ctx, tx, lock, agent, owner); err != nil {
			return Load{}, err
		}
	}
	return readLoad(ctx, tx, agent, owner, "")
}

// Admits fails if a thread's owner could not begin a run even once the thread's present one has ended.
func (s *Store) Admits(ctx context.Context, thread Thread, quota Quota) error {
	load, err := readLoad(ctx, s.db, thread.Agent, thread.Owner, thread.Run)
	if err != nil {
		return err
	}
	return quota.Admit(load)
}

// readLoad counts every run that is under way, except one.
func readLoad(ctx context.Context, db executor, agent, owner, exceptRun string) (Load, error) {
	const query = `SELECT
		(SELECT COUNT(*) FROM runs JOIN threads ON threads.id = runs.thread
			WHERE runs.agent = $2 AND runs.owner = $3 AND runs.status = 'running' AND runs.id <> $5
			AND NOT ` + runIsLost + `),
		COALESCE((SELECT tokens FROM token_use WHERE agent = $2 AND owner = $3 AND day = $4), 0)`
	now := time.Now()
	found, err := collect(ctx, db, scanLoad, query, now.UnixMicro(), agent, owner, dayOf(now), exceptRun)
	if err != nil {
		return Load{}, err
	}
	return found[0], nil
}

func scanLoad(rows *sql.Rows) (Load, error) {
	var load Load
	err := rows.Scan(&load.Running, &load.TokensToday)
	return load, err
}
