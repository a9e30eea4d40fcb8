package threads

import (
	"context"
	"time"
)

// DeleteIdle deletes an agent's served threads that have not changed since a time, and calls deleted for each.
// Any number of processes may do so at once, and only one of them hears of each thread. Erase must follow.
func (s *Store) DeleteIdle(ctx context.Context, agent string, since time.Time, deleted func(id string)) error {
	const isIdle = `agent = $1 AND served = 1 AND updated < $2 AND lease_until < $3`
	args := []any{agent, since.UnixMicro(), time.Now().UnixMicro()}
	ids, err := collect(ctx, s.db, scanText, `SELECT id FROM threads WHERE `+isIdle, args...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		// A run may have taken the thread by now, so the statement that deletes it checks again.
		gone, err := modify(ctx, s.db, `DELETE FROM threads WHERE `+isIdle+` AND id = $4`, append(args, id)...)
		if err != nil {
			return err
		}
		if gone {
			deleted(id)
		}
	}
	return nil
}
