package agent

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool"
)

const (
	// activityInterval is the least time between two reports on a call, so that a flood costs what a trickle does.
	activityInterval = 80 * time.Millisecond
	// maxActivityBytes is how much of the end of a command's output is reported.
	maxActivityBytes = 8 << 10
	// secretMargin is how much is kept before that end, so that a secret which begins there is still recognised.
	secretMargin = 24 << 10
)

// Activity is how far a running call has come. It replaces the one before, holds no secrets, and is never stored.
type Activity struct {
	CallID string
	// Output is the end of what a command has printed.
	Output string
	// Progress is a server's latest report, or nil.
	Progress *tool.Progress
}

// HasMiddleware reports whether the run's results pass through middleware that may change them.
// Its activity passes through none.
func (r *Run) HasMiddleware() bool {
	return slices.ContainsFunc(r.agent.Middleware, func(m middleware.Middleware) bool { return !m.OnlyMeasures })
}

// runWatched runs a call, and reports its activity until it returns.
func (r *Run) runWatched(ctx context.Context, target *tools.Tool, call tools.Call) tools.Result {
	recorder := &activityRecorder{}
	call.Output = recorder
	call.Progress = recorder.setProgress

	watching, stop := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() { r.reportActivity(watching, call.ID, recorder) })
	defer reporter.Wait()
	defer stop()
	return target.Run(ctx, call)
}

func (r *Run) reportActivity(ctx context.Context, callID string, recorder *activityRecorder) {
	ticker := time.NewTicker(activityInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		activity := recorder.news(r.agent.Secrets)
		if activity == nil {
			continue
		}
		activity.CallID = callID
		// The other calls of the batch emit their events under this lock too.
		r.stepMu.Lock()
		r.emit(Event{Activity: activity})
		r.stepMu.Unlock()
	}
}

// activityRecorder keeps the latest of what a call has told. It is safe for concurrent use.
type activityRecorder struct {
	mu     sync.Mutex
	output []byte
	// lacksStart means that the start of the output has been dropped.
	lacksStart bool
	progress   *tool.Progress
	changed    bool
}

// Write keeps the end of the output. It masks nothing, since a secret may go on in the next write.
func (a *activityRecorder) Write(piece []byte) (int, error) {
	const kept = secretMargin + maxActivityBytes
	a.mu.Lock()
	defer a.mu.Unlock()
	a.output = append(a.output, piece...)
	if len(a.output) > 2*kept {
		a.output = append(a.output[:0], a.output[len(a.output)-kept:]...)
		a.lacksStart = true
	}
	a.changed = true
	return len(piece), nil
}

func (a *activityRecorder) setProgress(progress tool.Progress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.progress = &progress
	a.changed = true
}

// news returns the activity with its secrets masked, or nil if nothing has happened since the last time.
func (a *activityRecorder) news(secrets *redact.Redactor) *Activity {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.changed {
		return nil
	}
	a.changed = false

	output := secrets.Head(string(a.output))
	start := max(len(output)-maxActivityBytes, 0)
	if a.lacksStart {
		// The margin may begin with the end of a secret, which nothing would recognise.
		start = clamp(start, min(secretMargin, len(output)), len(output))
	}
	activity := &Activity{Output: strings.ToValidUTF8(output[start:], "")}
	if a.progress != nil {
		activity.Progress = new(*a.progress)
		activity.Progress.Message = secrets.String(a.progress.Message)
	}
	return activity
}
