package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/threads"
)

// errRunTimeout is the cause with which a run's context ends when its time is up.
var errRunTimeout = errors.New("the run took longer than this server's limit")

// runOrder is a request for a run that has been checked.
type runOrder struct {
	// thread has no id for a run with no thread, and only an id if mustCreate is set.
	thread threads.Thread
	// mustCreate means that the thread does not exist yet.
	mustCreate bool
	// temporary means that the thread is made for this run, and is not to be kept.
	temporary bool
	asked     agent.Request
	modes     streamModes
	options   runOptions
}

// runReport is what a caller is told of a run besides its messages. It is a stored format.
type runReport struct {
	Notices []string  `json:"notices,omitempty"`
	Failure *runError `json:"failure,omitempty"`
}

// beginRun is where every run of every route begins. The run then goes on by itself, until endRun.
// It returns an error only if the run cannot begin. A later failure is part of the run's report.
func (s *server) beginRun(r request, order *runOrder) (*liveRun, error) {
	if err := s.takeRunSlot(); err != nil {
		return nil, err
	}
	live, err := s.takeTurn(r, order)
	if err != nil {
		s.releaseRunSlot()
		return nil, err
	}
	live.stream = streamReporter{log: &live.log, modes: order.modes, secrets: s.Agent.Secrets}
	live.stream.start(live.run)
	live.run.Emit = live.observe
	// A background run's result must outlast it, or nobody could fetch it.
	deleteThread := order.temporary && !order.options.Resumable
	live.run.BeforeRelease = func(outcome agent.Outcome, err error) {
		s.prepareEnding(live, outcome, err, deleteThread)
	}
	s.live.add(live)
	operator := s.startRunLog(r, live.run, live.record.Owner)
	go func() {
		tooLong := fault.Public(fault.Timeout, fmt.Errorf("%w of %s", errRunTimeout, s.RunTimeout))
		ctx, cancel := context.WithTimeoutCause(s.runContext, s.RunTimeout, tooLong)
		defer cancel()
		outcome, err := finishRun(fault.WithOperator(ctx, operator), live.run)
		operator.end(outcome, err)
		s.endRun(live)
	}()
	return live, nil
}

func (s *server) takeRunSlot() error {
	select {
	case s.runSlots <- struct{}{}:
		return nil
	default:
		const format = "%d runs are under way, which is this server's limit; try again shortly"
		return refuse(http.StatusTooManyRequests, format, s.MaxRuns)
	}
}

func (s *server) releaseRunSlot() {
	<-s.runSlots
}

// takeThread makes the thread if need be, and starts a run on it. A run that is refused leaves nothing behind.
func (s *server) takeThread(r request, order *runOrder) (*liveRun, error) {
	if s.isDraining() {
		return nil, refusalInDrain()
	}
	ctx := r.Context()
	// This may wait long for a connector, and must not do so at the entrance.
	if err := s.Agent.Ready(ctx); err != nil {
		return nil, err
	}
	select {
	case s.entrance <- struct{}{}:
		defer func() { <-s.entrance }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if !order.mustCreate {
		return s.recordRun(ctx, order)
	}
	var err error
	if order.temporary {
		order.thread, err = s.Store.CreateTemporary(ctx, s.scopeOf(r.caller))
	} else {
		order.thread, err = s.addThread(r, newThread{id: order.thread.ID, reuse: true})
	}
	if err != nil {
		return nil, err
	}
	live, err := s.recordRun(ctx, order)
	if err != nil {
		return nil, errors.Join(err, s.Store.DeleteUnused(context.WithoutCancel(ctx), order.thread.ID))
	}
	return live, nil
}

// recordRun takes the thread, and stores that the run is under way.
func (s *server) recordRun(ctx context.Context, order *runOrder) (*liveRun, error) {
	order.asked.Thread = order.thread.ID
	run, err := s.Agent.Begin(ctx, order.asked)
	if err != nil {
		return nil, err
	}
	// The store keeps microseconds, and the times that are returned must equal those that are read later.
	now := time.Now().Truncate(time.Microsecond)
	record := threads.RunRecord{
		ID:      run.ID,
		Thread:  run.Thread,
		Agent:   s.Agent.ID,
		Owner:   order.thread.Owner,
		Options: string(encode(order.options)),
		Created: now,
		Updated: now,
		Ending:  threads.Ending{Status: threads.RunUnderWay},
	}
	if err := run.Lease().Record(ctx, record, s.admission()); err != nil {
		run.Abandon()
		return nil, err
	}
	return &liveRun{run: run, record: record, options: order.options, done: make(chan struct{})}, nil
}

// finishRun keeps a panic in one run from ending the server, as net/http does for a request.
func finishRun(ctx context.Context, run *agent.Run) (outcome agent.Outcome, err error) {
	defer func() {
		if value := recover(); value != nil {
			slog.Error("a run panicked", "run_id", run.ID, "panic", value, "stack", string(debug.Stack()))
			err = errors.New("the server has a fault")
			run.BeforeRelease(outcome, err)
			run.Lease().Release(threads.Failed)
		}
	}()
	return run.Finish(ctx)
}

// prepareEnding gathers all that is stored as the run frees its thread.
func (s *server) prepareEnding(live *liveRun, outcome agent.Outcome, err error, deleteThread bool) {
	ending, failure := s.describeEnding(live.run, outcome, err)
	live.report.Failure = failure
	live.log.withhold()
	live.stream.finish(failure)

	ending.Steps = live.run.State.Checkpoint()
	ending.EventCount = live.log.count()
	ending.Report = string(encode(live.report))
	ending.LastEvents, _ = live.unsaved()
	ending.DeleteThread = deleteThread
	live.ending = ending
	live.run.Lease().End(ending)
}

// describeEnding returns how a run ended, and what its caller is told if it failed.
func (s *server) describeEnding(run *agent.Run, outcome agent.Outcome, err error) (threads.Ending, *runError) {
	report := reportOf(err)
	ending := threads.Ending{Usage: outcome.Usage, Cause: string(report.Cause)}
	switch {
	case err == nil:
		ending.Status = threads.RunSucceeded
		return ending, nil
	case errors.Is(err, threads.ErrCancelled):
		ending.Status = threads.RunCancelled
		return ending, &runError{Error: cancelledError, Message: threads.ErrCancelled.Error()}
	case errors.Is(err, errRunTimeout):
		ending.Status = threads.RunTimedOut
	default:
		ending.Status = threads.RunFailed
	}
	return ending, &runError{Error: failedError, Message: s.Mask(messageFor(report, "run", run.ID))}
}

// endRun is where every run of every route ends. The thread is free by now, and the run's readers are told last.
func (s *server) endRun(live *liveRun) {
	if live.ending.DeleteThread {
		s.clearAwayThread(live.record.Thread)
	}
	s.releaseRunSlot()
	s.live.remove(live.record.ID)
	live.log.end()
	close(live.done)
}
