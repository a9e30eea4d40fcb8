package threads

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const leaseDuration = 10 * time.Second

// These are the ways in which a lease ends before its release.
var (
	ErrCancelled = errors.New("the run was cancelled")
	errLeaseLost = errors.New("another run has taken over this thread")
)

// Lease is one run's sole right to add to a thread. It lapses if its process stops renewing it.
type Lease struct {
	// Ended is cancelled when any process cancels the run.
	Ended context.Context

	end    context.CancelCauseFunc
	store  *Store
	thread string
	run    string
	// ending is stored by Release. It is nil for a run that has no record.
	ending *Ending
	// deferred holds the first steps of a branch, until one follows that is worth a branch.
	deferred []Step
}

// Lease takes a thread for a run. It fails with ErrBusy while another run has the thread.
func (s *Store) Lease(ctx context.Context, thread, run string) (*Lease, error) {
	if err := s.lockProcess(ctx); err != nil {
		return nil, err
	}
	// A claim that succeeds must not be taken for a failure.
	ctx = context.WithoutCancel(ctx)
	deadProcess := ""
	for {
		claimed, err := s.claim(ctx, thread, run, deadProcess)
		if err != nil {
			return nil, err
		}
		if claimed {
			return s.startLease(thread, run), nil
		}
		holder, err := s.leaseHolder(ctx, thread)
		if err != nil {
			return nil, err
		}
		// If there is no holder, the lease was released just now and the next claim may succeed.
		if holder != "" && (holder == deadProcess || !s.hasDied(holder)) {
			return nil, ErrBusy
		}
		deadProcess = holder
	}
}

// claim takes a thread whose lease is free, has lapsed or belongs to deadProcess. It reports whether it did.
func (s *Store) claim(ctx context.Context, thread, run, deadProcess string) (bool, error) {
	const statement = `UPDATE threads SET lease_process = $2, lease_run = $3, lease_until = $4, cancelled = 0
		WHERE id = $1 AND (lease_until < $5 OR lease_process = $6)`
	now := time.Now()
	until := now.Add(leaseDuration)
	return modify(ctx, s.db, statement, thread, s.process, run, until.UnixMicro(), now.UnixMicro(), deadProcess)
}

// leaseHolder names the process that has a thread, or is "" if none has.
func (s *Store) leaseHolder(ctx context.Context, thread string) (string, error) {
	return readText(ctx, s.db, ErrNotFound, `SELECT lease_process FROM threads WHERE id = $1`, thread)
}

// startLease makes the Lease for a claim that has succeeded, and sees to its renewal.
func (s *Store) startLease(thread, run string) *Lease {
	ended, end := context.WithCancelCause(context.Background())
	lease := &Lease{Ended: ended, end: end, store: s, thread: thread, run: run}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leasesByRun[run] = lease
	if !s.renewing {
		s.renewing = true
		s.workers.Go(s.keepRenewing)
	}
	return lease
}

// Append stores a step, if the lease still holds and step.Seq is the next number.
// It cannot be cancelled, since what has happened must be recorded.
// A branch that has only a summary or news of a sandbox is stored with its next step, or never.
func (l *Lease) Append(step Step) error {
	steps := append(slices.Clip(l.deferred), step)
	if countDeferred(steps) > 0 {
		l.deferred = steps
		return nil
	}
	if err := l.commit(steps, step.Writes); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	l.deferred = nil
	return nil
}

func (l *Lease) commit(steps []Step, writes bool) error {
	ctx, cancel := timed(context.Background())
	defer cancel()
	conn, err := l.store.db.Conn(ctx)
	if err != nil {
		return blame(ctx, err)
	}
	defer conn.Close()
	// Any commit survives a crash of the process. This one must survive a power cut too, or a write could be repeated.
	if writes && l.store.isSQLite() {
		// If the connection is broken, the transaction below reports it.
		_, _ = conn.ExecContext(ctx, `PRAGMA synchronous = FULL`)
		defer func() { _, _ = conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) }()
	}
	return transact(ctx, conn, func(tx *sql.Tx) error {
		for _, step := range steps {
			if err := l.insert(ctx, tx, step); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Lease) insert(ctx context.Context, tx *sql.Tx, step Step) error {
	body, err := json.Marshal(step)
	if err != nil {
		return err
	}
	const countStep = `UPDATE threads
		SET steps = steps + 1, updated = $4, title = CASE WHEN title = '' THEN $5 ELSE title END
		WHERE id = $1 AND lease_run = $2 AND steps = $3`
	counted, err := modify(ctx, tx, countStep, l.thread, l.run, step.Seq, time.Now().UnixMicro(), step.title())
	if err != nil {
		return err
	}
	if !counted {
		return errLeaseLost
	}
	const addStep = `INSERT INTO steps (thread, seq, body) VALUES ($1, $2, $3)`
	return execute(ctx, tx, addStep, l.thread, step.Seq, string(body))
}

// AsBefore has Release leave a thread's status as it is.
const AsBefore Status = ""

// Release frees the thread.
func (l *Lease) Release(status Status) {
	ctx, cancel := timed(context.Background())
	defer cancel()
	if err := l.storeRelease(ctx, status); err != nil {
		slog.Warn("cannot release a thread; its lease will lapse", "thread_id", l.thread, "error", err)
	}
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	delete(l.store.leasesByRun, l.run)
}

// storeRelease stores a run's ending together with the release, since a run that has neither looks as if it had died.
func (l *Lease) storeRelease(ctx context.Context, status Status) error {
	if l.ending == nil {
		return l.free(ctx, l.store.db, status)
	}
	return transact(ctx, l.store.db, func(tx *sql.Tx) error {
		if err := l.free(ctx, tx, status); err != nil {
			return err
		}
		return l.storeEnding(ctx, tx)
	})
}

func (l *Lease) free(ctx context.Context, db executor, status Status) error {
	const statement = `UPDATE threads
		SET lease_process = '', lease_run = '', lease_until = 0, status = COALESCE(NULLIF($3, ''), status)
		WHERE id = $1 AND lease_run = $2`
	return execute(ctx, db, statement, l.thread, l.run, status)
}
