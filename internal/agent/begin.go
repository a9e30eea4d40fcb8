package agent

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/google/uuid"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/threads"
	"patchbay/internal/settings"
)

// Begin checks the request, and takes its thread. If it fails, nothing has changed. Otherwise Finish must follow.
func (a *Agent) Begin(ctx context.Context, request Request) (*Run, error) {
	if err := a.addRun(); err != nil {
		return nil, err
	}
	run := &Run{Request: request, ID: uuid.NewString(), agent: a, notices: map[string]bool{}}
	if err := run.begin(ctx); err != nil {
		a.runs.Done()
		return nil, err
	}
	return run, nil
}

func (r *Run) begin(ctx context.Context) error {
	r.Model = cmp.Or(r.Model, r.agent.Model())
	limits := r.agent.Settings()
	r.MaxTurns = limits.LimitTurns(cmp.Or(r.MaxTurns, DefaultMaxTurns))
	if !r.RecoverOnly {
		if err := r.checkReady(ctx, limits); err != nil {
			return err
		}
	}
	store, err := r.agent.Store()
	if err != nil {
		return err
	}
	r.thread, err = r.openThread(ctx, store, limits)
	if err != nil {
		return err
	}
	r.Thread = r.thread.ID
	r.lease, err = store.Lease(ctx, r.Thread, r.ID)
	if err != nil {
		return err
	}
	if err := r.loadState(ctx, store); err != nil {
		r.lease.Release(threads.AsBefore)
		return err
	}
	return nil
}

// checkReady fails if the run could not ask its model. It also learns the size of that model's window.
func (r *Run) checkReady(ctx context.Context, limits settings.Settings) error {
	if err := limits.CheckMode(string(r.Mode)); err != nil {
		return err
	}
	model, err := r.agent.Open(r.Model)
	if err != nil {
		return err
	}
	r.windowTokens = model.Window()
	return r.agent.Ready(ctx)
}

// openThread returns the thread that the request names, or a new one if it names none.
func (r *Run) openThread(ctx context.Context, store *threads.Store, limits settings.Settings) (threads.Thread, error) {
	if r.Thread == "" {
		return store.Create(ctx, threads.Thread{Scope: threads.Scope{Agent: r.agent.ID}, Project: r.agent.Project})
	}
	thread, err := store.Get(ctx, r.Thread)
	if err != nil {
		return threads.Thread{}, err
	}
	return thread, fault.Public(fault.Limit, limits.CheckResume(thread.Updated))
}

// loadState reads the thread's steps, and checks the request's decisions against the plan that waits.
func (r *Run) loadState(ctx context.Context, store *threads.Store) error {
	state, err := store.Load(ctx, r.Thread)
	if err != nil {
		return err
	}
	if r.StartFrom != nil {
		state, err = r.StartFrom(r.Thread, state)
		if err != nil {
			return err
		}
	}
	if r.Resume != nil {
		if err := r.checkResume(state.Waiting()); err != nil {
			return err
		}
	}
	r.State = state.Masked(r.mask)
	if len(r.Input) == 0 {
		r.Context = inheritContext(r.State.Context, r.Context)
	}
	return nil
}

// inheritContext gives a run that goes on the context that it began with.
// A value that is given now replaces an earlier one whose key differs only in letter case.
func inheritContext(earlier, given map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, earlier)
	for key := range given {
		maps.DeleteFunc(merged, func(other, _ string) bool { return strings.EqualFold(key, other) })
	}
	maps.Copy(merged, given)
	return merged
}
