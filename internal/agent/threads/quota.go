package threads

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// A user who has reached a limit is refused with one of these errors.
var (
	ErrTooManyRuns = errors.New("this user has as many runs under way as one user may; wait for one to end")
	ErrOutOfTokens = errors.New("this user's tokens for today are used up; the next day starts at 00:00 UTC")
)

// Quota is what one user of an agent may use, in all processes together. A limit of zero does not apply.
type Quota struct {
	Runs        int
	DailyTokens int64
}

// Admit fails if a user with this load may not begin another run.
func (q Quota) Admit(load Load) error {
	switch {
	case q.DailyTokens > 0 && load.TokensToday >= q.DailyTokens:
		return ErrOutOfTokens
	case q.Runs > 0 && load.Running >= q.Runs:
		return ErrTooManyRuns
	default:
		return nil
	}
}

// UntilNextDay says how long it is until every user's tokens count from zero again.
func UntilNextDay(now time.Time) time.Duration {
	const day = 24 * time.Hour
	return now.Truncate(day).Add(day).Sub(now)
}

// Reservation is an estimate of tokens that has been counted against a user before a request to a model.
// It stands if its process dies, and the user's other runs see it while the model answers.
type Reservation struct {
	store  *Store
	user   Scope
	day    int64
	tokens int
}

// ReserveTokens counts tokens against a user's day, or fails with ErrOutOfTokens if the day's are used up already.
// The count is kept apart from threads, so deleting one gives nothing back.
func (s *Store) ReserveTokens(
	ctx context.Context, user Scope, quota Quota, tokens int, now time.Time,
) (Reservation, error) {
	const statement = `INSERT INTO token_use (agent, owner, day, tokens) VALUES ($1, $2, $3, $4)
		ON CONFLICT (agent, owner, day) DO UPDATE SET tokens = token_use.tokens + excluded.tokens
		WHERE token_use.tokens < $5`
	day := dayOf(now)
	reserved, err := modify(ctx, s.db, statement, user.Agent, user.Owner, day, tokens, quota.DailyTokens)
	if err != nil {
		return Reservation{}, err
	}
	if !reserved {
		return Reservation{}, ErrOutOfTokens
	}
	return Reservation{store: s, user: user, day: day, tokens: tokens}, nil
}

// Settle puts the tokens that were used in place of the estimate. It cannot be cancelled, since they have been spent.
func (r Reservation) Settle(used int) {
	const statement = `UPDATE token_use SET tokens = tokens + $4 WHERE agent = $1 AND owner = $2 AND day = $3`
	err := execute(context.Background(), r.store.db, statement, r.user.Agent, r.user.Owner, r.day, used-r.tokens)
	if err != nil {
		slog.Warn("cannot record a user's tokens; the estimate stands", "error", err)
	}
}
