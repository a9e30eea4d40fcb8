package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"patchbay/internal/agent/threads"
)

// runBody is a run as the API returns it.
type runBody struct {
	ID        string            `json:"run_id"`
	ThreadID  string            `json:"thread_id"`
	Assistant string            `json:"assistant_id"`
	CreatedAt time.Time         `json:"created_at"`
	UpdatedAt time.Time         `json:"updated_at"`
	Status    threads.RunStatus `json:"status"`
	Metadata  json.RawMessage   `json:"metadata"`
	Strategy  strategy          `json:"multitask_strategy"`
	// Kwargs is always empty, so that a run's input is stored only in its thread.
	Kwargs struct{} `json:"kwargs"`
}

func runBodyOf(run threads.RunRecord) runBody {
	options := runOptions{Metadata: json.RawMessage("{}")}
	// The server wrote this JSON itself.
	_ = json.Unmarshal([]byte(run.Options), &options)
	return runBody{
		ID:        run.ID,
		ThreadID:  run.Thread,
		Assistant: options.Assistant,
		CreatedAt: run.Created.UTC(),
		UpdatedAt: run.Updated.UTC(),
		Status:    run.Status,
		Metadata:  options.Metadata,
		Strategy:  cmp.Or(options.Strategy, rejectStrategy),
	}
}

// onRun returns a handler that first finds the run which the path names. A run belongs to its thread's owner.
func (s *server) onRun(handle func(request, threads.RunRecord) error) handler {
	onItsThread := func(r request, thread threads.Thread) error {
		run, err := s.findRun(r)
		if err != nil {
			return err
		}
		if run.Thread != thread.ID {
			return noSuchRun()
		}
		return handle(r, run)
	}
	return func(r request) error {
		if r.PathValue("id") != "" {
			return s.onThread(onItsThread)(r)
		}
		run, err := s.findRun(r)
		if err != nil {
			return err
		}
		if _, err := s.findThread(r, run.Thread); err != nil {
			return err
		}
		return handle(r, run)
	}
}

// findRun does not check whose the run is. Routes use onRun.
func (s *server) findRun(r request) (threads.RunRecord, error) {
	id, err := uuid.Parse(r.PathValue("run"))
	if err != nil {
		return threads.RunRecord{}, noSuchRun()
	}
	run, err := s.Store.GetRun(r.Context(), id.String())
	if errors.Is(err, threads.ErrNoRun) {
		return threads.RunRecord{}, noSuchRun()
	}
	return run, err
}

func noSuchRun() error {
	return refuse(http.StatusNotFound, "%v", threads.ErrNoRun)
}

func (s *server) getRun(r request, run threads.RunRecord) error {
	writeJSON(r.response, http.StatusOK, runBodyOf(run))
	return nil
}

func (s *server) listRuns(r request, thread threads.Thread) error {
	query, err := readRunQuery(r)
	if err != nil {
		return err
	}
	query.Thread = thread.ID
	runs, err := s.Store.ListRuns(r.Context(), query)
	if err != nil {
		return err
	}
	bodies := make([]runBody, len(runs))
	for i, run := range runs {
		bodies[i] = runBodyOf(run)
	}
	writeJSON(r.response, http.StatusOK, bodies)
	return nil
}

func readRunQuery(r request) (threads.RunQuery, error) {
	// No run is ever pending, but clients ask.
	const pending threads.RunStatus = "pending"
	asked, err := r.queryPage(defaultSearchLimit)
	if err != nil {
		return threads.RunQuery{}, err
	}
	switch status := threads.RunStatus(r.URL.Query().Get("status")); status {
	case "", pending, threads.RunUnderWay, threads.RunSucceeded,
		threads.RunFailed, threads.RunTimedOut, threads.RunCancelled:
		return threads.RunQuery{Status: status, Offset: asked.offset, Limit: asked.limit}, nil
	default:
		return threads.RunQuery{}, invalid("status is one of pending, running, success, error, timeout and interrupted")
	}
}

func (s *server) deleteRun(r request, run threads.RunRecord) error {
	if run.Status == threads.RunUnderWay {
		return refuse(http.StatusConflict, "this run is under way; cancel it first")
	}
	if err := s.Store.DeleteRun(r.Context(), run.ID); err != nil {
		return err
	}
	r.response.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) cancelRun(r request, run threads.RunRecord) error {
	if action := r.URL.Query().Get("action"); action != "" && action != "interrupt" {
		return invalid(`the only action is "interrupt": what a run has done cannot be rolled back`)
	}
	if run.Status != threads.RunUnderWay {
		return refuse(http.StatusNotFound, "no such run is under way on this thread")
	}
	if _, err := s.Store.Cancel(r.Context(), run.Thread, run.ID); err != nil {
		return err
	}
	if !r.queryFlag("wait") {
		r.response.WriteHeader(http.StatusAccepted)
		return nil
	}
	if err := s.awaitRelease(r.Context(), run); err != nil {
		return err
	}
	r.response.WriteHeader(http.StatusNoContent)
	return nil
}

// awaitRelease returns once a run of any replica has freed its thread.
func (s *server) awaitRelease(ctx context.Context, run threads.RunRecord) error {
	for {
		if err := s.pauseFor(ctx, run.ID); err != nil {
			return err
		}
		thread, err := s.Store.Get(ctx, run.Thread)
		if errors.Is(err, threads.ErrNotFound) {
			return nil
		}
		if err != nil || thread.Run != run.ID {
			return err
		}
	}
}

// await returns when a channel is ready, or with an error when ctx ends.
func await[T any](ctx context.Context, ready <-chan T) error {
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
