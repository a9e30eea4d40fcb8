package threads

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// tokenUseDays is how long an owner's count of tokens for a day is kept.
const tokenUseDays = 31

// CreateTemporary adds a served thread that searches do not find, and that Expire deletes.
func (s *Store) CreateTemporary(ctx context.Context, scope Scope) (Thread, error) {
	const statement = `INSERT INTO threads
		(id, agent, served, owner, project, title, metadata, created, updated, temporary)
		VALUES ($1, $2, 1, $3, '', '', '{}', $4, $4, 1)`
	id := uuid.NewString()
	if err := execute(ctx, s.db, statement, id, scope.Agent, scope.Owner, time.Now().UnixMicro()); err != nil {
		return Thread{}, err
	}
	return Thread{ID: id, Scope: scope}, nil
}

// DeleteUnused deletes a thread that was made for a run which was then refused, unless another run has come since.
func (s *Store) DeleteUnused(ctx context.Context, id string) error {
	const statement = `DELETE FROM threads
		WHERE id = $1 AND steps = 0 AND lease_run = '' AND NOT EXISTS (SELECT 1 FROM runs WHERE thread = $1)`
	return execute(ctx, s.db, statement, id)
}

// Expire deletes the events and the agent's temporary threads that were last added to before a time, unless a run is
// using them. It returns the ids of those threads. It also deletes old counts of tokens.
func (s *Store) Expire(ctx context.Context, agent string, before time.Time) ([]string, error) {
	const deleteEvents = `DELETE FROM run_events
		WHERE run IN (SELECT run FROM run_events GROUP BY run HAVING MAX(saved) < $1)
		AND NOT EXISTS (SELECT 1 FROM runs JOIN threads ON threads.id = runs.thread
			WHERE runs.id = run_events.run AND lease_run = runs.id AND lease_until > $2)`
	const deleteThreads = `DELETE FROM threads
		WHERE temporary = 1 AND agent = $1 AND updated < $2 AND lease_until < $3 RETURNING id`
	now := time.Now()
	if err := execute(ctx, s.db, deleteEvents, before.UnixMicro(), now.UnixMicro()); err != nil {
		return nil, err
	}
	if err := execute(ctx, s.db, `DELETE FROM token_use WHERE day < $1`, dayOf(now)-tokenUseDays); err != nil {
		return nil, err
	}
	return collect(ctx, s.db, scanText, deleteThreads, agent, before.UnixMicro(), now.UnixMicro())
}
