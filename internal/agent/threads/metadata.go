package threads

import (
	"context"
	"time"
)

// ChangeMetadata replaces a thread's metadata with what change makes of it, also while a run has the thread.
// If someone else changes it meanwhile, change is called again, so that neither loses anything.
func (s *Store) ChangeMetadata(ctx context.Context, id string, change func(string) (string, error)) (Thread, error) {
	const statement = `UPDATE threads SET metadata = $3, updated = $4 WHERE id = $1 AND metadata = $2`
	for {
		thread, err := s.Get(ctx, id)
		if err != nil {
			return Thread{}, err
		}
		metadata, err := change(thread.Metadata)
		if err != nil {
			return Thread{}, err
		}
		now := time.Now().UnixMicro()
		changed, err := modify(ctx, s.db, statement, id, thread.Metadata, metadata, now)
		if err != nil {
			return Thread{}, err
		}
		if changed {
			thread.Metadata = metadata
			thread.Updated = time.UnixMicro(now)
			return thread, nil
		}
	}
}
