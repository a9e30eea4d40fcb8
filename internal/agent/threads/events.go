package threads

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"
)

// Event is one event of a run's stream. It is a stored format.
type Event struct {
	// ID counts a run's events from 1.
	ID   int             `json:"id"`
	Name string          `json:"name"`
	Data json.RawMessage `json:"data,omitempty"`
	// Steps is for an event with no data, which stands for the whole thread as it was after so many steps.
	// A copy of the thread in each such event would make the stream grow with the square of its length.
	Steps int `json:"steps,omitempty"`
}

// SaveEvents stores the new events of any number of runs, by their ids, in one transaction.
func (s *Store) SaveEvents(ctx context.Context, eventsByRun map[string][]Event) error {
	ctx, cancel := timed(ctx)
	defer cancel()
	return transact(ctx, s.db, func(tx *sql.Tx) error {
		for run, events := range eventsByRun {
			if err := insertEvents(ctx, tx, run, events); err != nil {
				return err
			}
		}
		return nil
	})
}

// insertEvents stores events as one row. It skips a run that has ended, whose ending has stored them.
func insertEvents(ctx context.Context, tx *sql.Tx, run string, events []Event) error {
	const statement = `INSERT INTO run_events (run, last_id, saved, body)
		SELECT id, CAST($2 AS INTEGER), CAST($3 AS BIGINT), CAST($4 AS TEXT)
		FROM runs WHERE id = $1 AND status = 'running' ON CONFLICT DO NOTHING`
	if len(events) == 0 {
		return nil
	}
	body, err := json.Marshal(events)
	if err != nil {
		return err
	}
	last := events[len(events)-1]
	return execute(ctx, tx, statement, run, last.ID, time.Now().UnixMicro(), string(body))
}

// EventsAfter returns the next few stored events of a run, in order. It returns none once there are no more.
func (s *Store) EventsAfter(ctx context.Context, run string, id int) ([]Event, error) {
	const query = `SELECT body FROM run_events WHERE run = $1 AND last_id > $2 ORDER BY last_id LIMIT 16`
	batches, err := collect(ctx, s.db, scanEvents, query, run, id)
	if err != nil {
		return nil, err
	}
	// Rows overlap if a run ended while some of its events were being saved.
	var events []Event
	for _, event := range slices.Concat(batches...) {
		if event.ID > id {
			events = append(events, event)
			id = event.ID
		}
	}
	return events, nil
}

func scanEvents(rows *sql.Rows) ([]Event, error) {
	var body sql.RawBytes
	if err := rows.Scan(&body); err != nil {
		return nil, err
	}
	var events []Event
	err := json.Unmarshal(body, &events)
	return events, err
}
