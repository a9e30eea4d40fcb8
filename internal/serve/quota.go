package serve

import (
	"errors"
	"math"
	"strconv"
	"time"

	"patchbay/internal/agent/threads"
)

// admission returns the check of a user's load before a run. It is nil with no limits, which spares the store a lock.
func (s *server) admission() func(threads.Load) error {
	quota := s.Agent.Policy.Quota
	if quota == (threads.Quota{}) {
		return nil
	}
	return quota.Admit
}

// retryAfter returns the seconds after which a request that was refused for now is worth sending again.
func retryAfter(err error, now time.Time) string {
	if !errors.Is(err, threads.ErrOutOfTokens) {
		return "1"
	}
	seconds := math.Ceil(threads.UntilNextDay(now).Seconds())
	return strconv.Itoa(int(seconds))
}
