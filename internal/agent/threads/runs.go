package threads

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"patchbay/internal/agent/llm"
)

// ErrNoRun means that a run has no record. Only runs that were made over HTTP have one, until their thread is deleted.
var ErrNoRun = errors.New("there is no such run")

// RunStatus is how a run ended, or that it has not.
type RunStatus string

// The statuses use LangGraph's words. A run that stops to wait for a person has succeeded.
const (
	RunUnderWay  RunStatus = "running"
	RunSucceeded RunStatus = "success"
	RunFailed    RunStatus = "error"
	RunTimedOut  RunStatus = "timeout"
	RunCancelled RunStatus = "interrupted"
)

// RunRecord is what is stored of a run.
type RunRecord struct {
	ID     string
	Thread string
	Agent  string
	Owner  string
	// Options is a JSON object that says how the run was asked for.
	Options          string
	Created, Updated time.Time
	// Lost means that the run's process died. Of its ending, only the status is then known.
	Lost bool
	Ending
}

// Ending is how a run ended.
type Ending struct {
	Status RunStatus
	// Cause names the kind of a failure.
	Cause string
	Usage llm.Usage
	// Steps is how many steps the thread had, and EventCount is how many events the run had.
	Steps      int
	EventCount int
	// Report is a JSON object of what the caller is told besides the messages.
	Report string

	// LastEvents are stored with the ending, so that whoever finds that a run has ended can read all of its events.
	LastEvents []Event
	// DeleteThread has the thread deleted with the ending. Only the count of tokens then remains.
	DeleteThread bool
}

// Record stores that the lease's run is under way. If admit is not nil, it is first asked whether the owner may have
// another run, while no process can record one for them. End must follow before Release.
func (l *Lease) Record(ctx context.Context, run RunRecord, admit func(Load) error) error {
	// A record that is stored must not be taken for a failure.
	ctx, cancel := timed(context.WithoutCancel(ctx))
	defer cancel()
	if admit == nil {
		return insertRun(ctx, l.store.db, run)
	}
	return transact(ctx, l.store.db, func(tx *sql.Tx) error {
		load, err := l.store.lockLoad(ctx, tx, run.Agent, run.Owner)
		if err != nil {
			return err
		}
		if err := admit(load); err != nil {
			return err
		}
		return insertRun(ctx, tx, run)
	})
}

func insertRun(ctx context.Context, db executor, run RunRecord) error {
	const statement = `INSERT INTO runs (id, thread, agent, owner, created, updated, options)
		VALUES ($1, $2, $3, $4, $5, $5, $6)`
	created := run.Created.UnixMicro()
	return execute(ctx, db, statement, run.ID, run.Thread, run.Agent, run.Owner, created, run.Options)
}

// End has Release store how the run ended.
func (l *Lease) End(ending Ending) {
	l.ending = &ending
}

func (l *Lease) storeEnding(ctx context.Context, tx *sql.Tx) error {
	ending := l.ending
	if ending.DeleteThread {
		return execute(ctx, tx, `DELETE FROM threads WHERE id = $1 AND lease_run = ''`, l.thread)
	}
	if err := insertEvents(ctx, tx, l.run, ending.LastEvents); err != nil {
		return err
	}
	const statement = `UPDATE runs SET updated = $2, status = $3, cause = $4, input_tokens = $5, output_tokens = $6,
		steps = $7, events = $8, report = $9 WHERE id = $1`
	return execute(ctx, tx, statement, l.run, time.Now().UnixMicro(), ending.Status, ending.Cause,
		ending.Usage.Input, ending.Usage.Output, ending.Steps, ending.EventCount, ending.Report)
}

// runIsLost is true of a run that has no ending, and whose lease has lapsed or passed on. $1 is the present time.
const runIsLost = `(runs.status = 'running' AND (threads.lease_run <> runs.id OR threads.lease_until <= $1))`

// selectRuns takes clauses whose arguments start at $2.
func (s *Store) selectRuns(ctx context.Context, clauses string, args ...any) ([]RunRecord, error) {
	const query = `SELECT runs.id, thread, runs.agent, runs.owner, options, runs.created, runs.updated, runs.status,
		cause, input_tokens, output_tokens, runs.steps, events, report, ` + runIsLost + `
		FROM runs JOIN threads ON threads.id = runs.thread `
	args = append([]any{time.Now().UnixMicro()}, args...)
	return collect(ctx, s.db, scanRun, query+clauses, args...)
}

func scanRun(rows *sql.Rows) (RunRecord, error) {
	var run RunRecord
	var created, updated int64
	err := rows.Scan(&run.ID, &run.Thread, &run.Agent, &run.Owner, &run.Options, &created, &updated, &run.Status,
		&run.Cause, &run.Usage.Input, &run.Usage.Output, &run.Steps, &run.EventCount, &run.Report, &run.Lost)
	run.Created = time.UnixMicro(created)
	run.Updated = time.UnixMicro(updated)
	if run.Lost {
		run.Status = RunFailed
	}
	return run, err
}

// GetRun finds a run's record.
func (s *Store) GetRun(ctx context.Context, id string) (RunRecord, error) {
	found, err := s.selectRuns(ctx, `WHERE runs.id = $2`, id)
	if err != nil {
		return RunRecord{}, err
	}
	if len(found) == 0 {
		return RunRecord{}, ErrNoRun
	}
	return found[0], nil
}

// RunQuery asks for some of a thread's runs.
type RunQuery struct {
	Thread string
	// Status is "" for any.
	Status        RunStatus
	Offset, Limit int
}

// ListRuns returns the latest run first.
func (s *Store) ListRuns(ctx context.Context, query RunQuery) ([]RunRecord, error) {
	const clauses = `WHERE thread = $2 AND $3 IN ('', CASE WHEN ` + runIsLost + ` THEN 'error' ELSE runs.status END)
		ORDER BY runs.created DESC LIMIT $4 OFFSET $5`
	return s.selectRuns(ctx, clauses, query.Thread, query.Status, query.Limit, query.Offset)
}

// DeleteRun removes the record and the events of a run that has ended. Its steps stay in the thread.
func (s *Store) DeleteRun(ctx context.Context, id string) error {
	return execute(ctx, s.db, `DELETE FROM runs WHERE id = $1`, id)
}
