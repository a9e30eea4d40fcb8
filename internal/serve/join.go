package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"patchbay/internal/agent/threads"
)

// pollInterval is how often the store is asked about a run on another replica.
const pollInterval = 200 * time.Millisecond

// sendResult answers with one JSON object, once a run of this process has ended.
func (s *server) sendResult(r request, live *liveRun) {
	out := startResult(r, live.record)
	defer out.close()
	if err := await(r.Context(), live.done); err != nil {
		s.cancelIfCallerLeft(r, live.record)
		return
	}
	out.write(encodeResult(live.record.Thread, live.run.State, live.report))
}

// joinRun answers as runs/wait does, for a run of any replica, which may have ended.
func (s *server) joinRun(r request, run threads.RunRecord) error {
	if live := s.live.get(run.ID); live != nil {
		s.sendResult(r, live)
		return nil
	}
	out := startResult(r, run)
	defer out.close()
	state, report, err := s.awaitOutcome(r.Context(), run)
	if err != nil {
		s.breakOff(r, out, run, err)
		return nil
	}
	out.write(encodeResult(run.Thread, state, report))
	return nil
}

func startResult(r request, run threads.RunRecord) *longResponse {
	locateRun(r, run, "/join")
	// JSON may start with white space, so a line break can serve as the heartbeat.
	return startLongResponse(r.response, "application/json", "\n")
}

func encodeResult(threadID string, state *threads.State, report runReport) []byte {
	result := wholeValuesOf(threadID, state)
	result.Notices = report.Notices
	result.Error = report.Failure
	return append(encode(result), '\n')
}

// wholeValuesOf returns a thread's messages, with the interrupt that waits.
func wholeValuesOf(threadID string, state *threads.State) values {
	whole := valuesOf(threadID, state)
	whole.Interrupts = interruptsOf(state.Waiting())
	return whole
}

// awaitOutcome reads from the store, once a run has ended, its report and its thread as the run left it.
func (s *server) awaitOutcome(ctx context.Context, run threads.RunRecord) (*threads.State, runReport, error) {
	var err error
	for err == nil && run.Status == threads.RunUnderWay {
		run, err = s.pollRun(ctx, run)
	}
	if errors.Is(err, threads.ErrNoRun) {
		gone := &runError{Error: failedError, Message: "the run has ended, and has been deleted"}
		return &threads.State{}, runReport{Failure: gone}, nil
	}
	if err != nil {
		return nil, runReport{}, err
	}
	state, err := s.loadSteps(ctx, run.Thread)
	if err != nil {
		return nil, runReport{}, err
	}
	if run.Lost {
		message := "run " + run.ID + " was lost with its server; a run with no input goes on from its last step"
		return state, runReport{Failure: &runError{Error: failedError, Message: message}}, nil
	}
	var report runReport
	err = json.Unmarshal([]byte(run.Report), &report)
	// A thread that has just been deleted has no steps.
	return state.At(min(run.Steps, len(state.Log))), report, err
}

// pollRun reads a run's record again, after a pause.
func (s *server) pollRun(ctx context.Context, run threads.RunRecord) (threads.RunRecord, error) {
	if err := await(ctx, time.After(pollInterval)); err != nil {
		return run, err
	}
	// A server that stops does not wait for the runs of others. Its callers can join them elsewhere.
	if s.runContext.Err() != nil && s.live.get(run.ID) == nil {
		return run, context.Canceled
	}
	return s.Store.GetRun(ctx, run.ID)
}

// breakOff ends a response that cannot be completed, in a way that the client does not take for the run's end.
func (s *server) breakOff(r request, out *longResponse, run threads.RunRecord, cause error) {
	// This comes first, since an abort makes it look as if the caller had left.
	s.cancelIfCallerLeft(r, run)
	if r.Context().Err() == nil && !errors.Is(cause, context.Canceled) {
		slog.Warn("cannot follow a run", "run_id", run.ID, "error", cause)
	}
	out.abort()
}

// cancelIfCallerLeft cancels a run if its caller has disconnected, and had asked for that.
func (s *server) cancelIfCallerLeft(r request, run threads.RunRecord) {
	asked := r.body["on_disconnect"].Str == "cancel" || r.queryFlag("cancel_on_disconnect")
	if !asked || r.Context().Err() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	if _, err := s.Store.Cancel(ctx, run.Thread, run.ID); err != nil {
		slog.Warn("cannot cancel a run whose caller has left", "run_id", run.ID, "error", err)
	}
}
