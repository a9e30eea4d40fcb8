package folder

import (
	"math"
	"time"

	"patchbay/internal/agent/threads"
)

const (
	maxIdleDays = 36500
	day         = 24 * time.Hour
)

// Limits is the [limits] table, which applies over HTTP. A limit that is nil is off.
type Limits struct {
	RunsPerUser         *int `toml:"runs_per_user"`
	TokensPerUserPerDay *int `toml:"tokens_per_user_per_day"`
	ThreadIdleDays      *int `toml:"delete_threads_after_idle_days"`
}

// Quota returns what each user may use.
func (l Limits) Quota() threads.Quota {
	return threads.Quota{Runs: orZero(l.RunsPerUser), DailyTokens: int64(orZero(l.TokensPerUserPerDay))}
}

// ThreadLifetime returns how long a served thread may be idle before it is deleted. Zero means for ever.
func (l Limits) ThreadLifetime() time.Duration { return time.Duration(orZero(l.ThreadIdleDays)) * day }

func orZero(limit *int) int {
	if limit == nil {
		return 0
	}
	return *limit
}

func (l Limits) check(at table) {
	checkLimit(at, "runs_per_user", l.RunsPerUser, math.MaxInt)
	checkLimit(at, "tokens_per_user_per_day", l.TokensPerUserPerDay, math.MaxInt)
	checkLimit(at, "delete_threads_after_idle_days", l.ThreadIdleDays, maxIdleDays)
}

// checkLimit refuses zero, which some would read as "none" and others as "no limit".
func checkLimit(at table, key string, limit *int, highest int) {
	switch {
	case limit == nil:
	case *limit < 1:
		at.fault(key, "%s must be 1 or more; leave it out to turn it off", key)
	case *limit > highest:
		at.fault(key, "%s must be at most %d; leave it out to turn it off", key, highest)
	}
}
