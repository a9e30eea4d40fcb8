package threads

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Callers tell these errors apart.
var (
	ErrNotFound = errors.New("there is no such thread")
	ErrExists   = errors.New("a thread with that id exists")
	ErrBusy     = errors.New("another run is using this thread; wait for it to end")
)

// Status is how a thread's last run ended, or that one is under way.
type Status string

// The statuses use LangGraph's words.
const (
	Idle        Status = "idle"
	Busy        Status = "busy"
	Interrupted Status = "interrupted"
	Failed      Status = "error"
)

// Scope is a set of threads that is kept apart from all others.
type Scope struct {
	// Agent is the id of an agent's folder, or "" for the built-in agent.
	Agent string
	// Served means that the threads were made over HTTP.
	Served bool
	Owner  string
}

// Thread is a conversation, without its steps.
type Thread struct {
	ID string
	Scope
	// Project is where the thread's tools work, or "" if that is nowhere on the host.
	Project string
	Title   string
	// Metadata is a JSON object.
	Metadata         string
	Created, Updated time.Time
	Steps            int
	Status           Status
	// Run is the id of the run that is under way, or "".
	Run string
	// Cancelled means that this run has been told to stop.
	Cancelled bool
}

// Create adds a thread, with a new id unless it has one.
func (s *Store) Create(ctx context.Context, thread Thread) (Thread, error) {
	const statement = `INSERT INTO threads (id, agent, served, owner, title, metadata, created, updated, project)
		VALUES ($1, $2, $3, $4, '', $5, $6, $6, $7) ON CONFLICT DO NOTHING`
	// The database keeps microseconds, and the times that are returned must equal those that are read later.
	now := time.Now().UnixMicro()
	thread.ID = cmp.Or(thread.ID, uuid.NewString())
	thread.Metadata = cmp.Or(thread.Metadata, "{}")
	thread.Status = Idle
	thread.Created = time.UnixMicro(now)
	thread.Updated = thread.Created
	added, err := modify(ctx, s.db, statement,
		thread.ID, thread.Agent, boolToInt(thread.Served), thread.Owner, thread.Metadata, now, thread.Project)
	if err != nil {
		return thread, err
	}
	if !added {
		return thread, ErrExists
	}
	return thread, nil
}

func (s *Store) selectThreads(ctx context.Context, clauses string, args ...any) ([]Thread, error) {
	const query = `SELECT id, agent, served, owner, project, title, metadata,
		created, updated, steps, status, lease_run, lease_until, cancelled FROM threads `
	return collect(ctx, s.db, scanThread, query+clauses, args...)
}

func scanThread(rows *sql.Rows) (Thread, error) {
	var thread Thread
	var served, cancelled int
	var created, updated, leaseUntil int64
	err := rows.Scan(&thread.ID, &thread.Agent, &served, &thread.Owner, &thread.Project, &thread.Title,
		&thread.Metadata, &created, &updated, &thread.Steps, &thread.Status, &thread.Run, &leaseUntil, &cancelled)
	if err != nil {
		return Thread{}, err
	}
	thread.Served = served == 1
	thread.Created = time.UnixMicro(created)
	thread.Updated = time.UnixMicro(updated)
	switch {
	case leaseUntil > time.Now().UnixMicro():
		thread.Status = Busy
		thread.Cancelled = cancelled == 1
	case thread.Run != "":
		// The lease has lapsed without a release, so the run's process has died.
		thread.Status = Failed
		thread.Run = ""
	}
	return thread, nil
}

// Get finds a thread by its whole id.
func (s *Store) Get(ctx context.Context, id string) (Thread, error) {
	found, err := s.selectThreads(ctx, `WHERE id = $1`, id)
	if err != nil {
		return Thread{}, err
	}
	if len(found) == 0 {
		return Thread{}, ErrNotFound
	}
	return found[0], nil
}

// Find finds a thread by the start of its id, as a person types it.
func (s *Store) Find(ctx context.Context, prefix string) (Thread, error) {
	found, err := s.selectThreads(ctx, `WHERE substr(id, 1, $2) = $1 LIMIT 2`, strings.ToLower(prefix), len(prefix))
	switch {
	case err != nil:
		return Thread{}, err
	case len(found) == 0 || prefix == "":
		return Thread{}, fmt.Errorf("%w as %q; `patchbay threads list` shows them", ErrNotFound, prefix)
	case len(found) > 1:
		return Thread{}, fmt.Errorf("several threads start with %q; give more of the id", prefix)
	}
	return found[0], nil
}

// List returns every thread, the latest first.
func (s *Store) List(ctx context.Context) ([]Thread, error) {
	return s.selectThreads(ctx, `ORDER BY updated DESC`)
}

// Delete removes a thread that no run is using. Erase must follow, but once is enough for many deletions.
func (s *Store) Delete(ctx context.Context, id string) error {
	lease, err := s.Lease(ctx, id, uuid.NewString())
	if err != nil {
		return err
	}
	defer lease.Release(Idle)
	if err := execute(ctx, s.db, `DELETE FROM threads WHERE id = $1`, id); err != nil {
		return err
	}
	return s.emptyLog(ctx)
}

// Assign gives a served thread an owner.
func (s *Store) Assign(ctx context.Context, id, owner string) error {
	assigned, err := modify(ctx, s.db, `UPDATE threads SET owner = $2 WHERE id = $1 AND served = 1`, id, owner)
	if err != nil {
		return err
	}
	if !assigned {
		return fmt.Errorf("thread %s was not made over HTTP, and is never served", id)
	}
	return nil
}
