package agent

import (
	"context"
	"errors"
	"slices"
	"sync"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
)

// maxBatchSize bounds the read-only calls that run together.
const maxBatchSize = 16

// currentTools returns the agent's tools as they are now, with those that the loop itself provides.
func (r *Run) currentTools() (tools.Set, error) {
	toolSet, err := r.agent.Tools(r.thread)
	toolSet.Own = append(slices.Clip(toolSet.Own), r.readResultTool())
	if r.usesToolSearch(toolSet) {
		toolSet.Own = append(toolSet.Own, toolSet.SearchTool(r.mask))
	}
	return toolSet, err
}

// runOpenCalls plans the open calls if they have no plan yet. Unless a person is needed for any, it runs them.
func (r *Run) runOpenCalls(ctx context.Context) error {
	toolSet, err := r.currentTools()
	if err != nil {
		return err
	}
	if r.State.Waiting() != nil {
		return nil
	}
	if r.State.Plan != nil {
		return r.runPlan(ctx, toolSet, r.State.Plan)
	}
	plan := r.makePlan(ctx, toolSet)
	if err := r.recordSandbox(ctx); err != nil {
		return err
	}
	if ctx.Err() == nil && plan.Asks() != nil {
		return r.store(threads.Step{Plan: plan})
	}
	return r.runPlan(ctx, toolSet, plan)
}

// runPlan gives a result to each call of the plan that has none. It stops early if the person must be asked again.
func (r *Run) runPlan(ctx context.Context, toolSet tools.Set, plan *threads.Plan) error {
	pending := slices.DeleteFunc(slices.Clone(plan.Calls), r.hasResult)
	for len(pending) > 0 {
		if ctx.Err() != nil {
			closeErr := r.closeOpenCalls(ctx)
			return errors.Join(context.Cause(ctx), closeErr)
		}
		if newPlan := r.askAgain(ctx, toolSet, pending); newPlan != nil {
			return r.store(threads.Step{Plan: newPlan})
		}
		size := batchSize(toolSet, pending)
		if err := r.runBatch(ctx, toolSet, pending[:size]); err != nil {
			return err
		}
		if err := r.recordSandbox(ctx); err != nil {
			return err
		}
		pending = pending[size:]
	}
	return nil
}

func (r *Run) hasResult(call threads.PlannedCall) bool {
	return !slices.ContainsFunc(r.State.Open, func(open llm.Call) bool { return open.ID == call.ID })
}

// batchSize says how many of the first calls run together. A call that is not read-only runs alone.
func batchSize(toolSet tools.Set, calls []threads.PlannedCall) int {
	size := 0
	for size < min(len(calls), maxBatchSize) && isReadOnly(toolSet, calls[size]) {
		size++
	}
	return max(size, 1)
}

func isReadOnly(toolSet tools.Set, call threads.PlannedCall) bool {
	target, err := toolSet.Find(call.Name)
	return err == nil && target.ReadOnly
}

// job is a call that is about to get its result.
// It holds all that is needed from the thread's state, which changes while a batch runs.
type job struct {
	call          threads.PlannedCall
	forMiddleware middleware.ToolCall
	// target is nil if the call names no tool, in which case it is refused.
	target *tools.Tool
	// toolSet holds the tools from before the call.
	toolSet tools.Set
	// diff is what the call is about to do to a file.
	diff string
}

// runBatch stores that the calls have started, runs them together, and stores each result as it comes.
func (r *Run) runBatch(ctx context.Context, toolSet tools.Set, calls []threads.PlannedCall) error {
	start := threads.Step{Writes: !isReadOnly(toolSet, calls[0])}
	jobs := make([]job, len(calls))
	for i, call := range calls {
		jobs[i] = r.newJob(ctx, toolSet, call)
		if jobs[i].call.Action == threads.Run {
			start.Started = append(start.Started, call.ID)
			start.Change = r.changeToStore(jobs[i].diff)
		}
	}
	if len(start.Started) > 0 {
		if err := r.store(start); err != nil {
			return err
		}
	}

	failures := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() {
			result := r.runJob(ctx, job)
			failures[i] = r.storeResult(job.call.ID, result)
		})
	}
	running.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// newJob refuses a call after all, if what allowed it no longer holds.
func (r *Run) newJob(ctx context.Context, toolSet tools.Set, call threads.PlannedCall) job {
	target, err := toolSet.Find(call.Name)
	var effect tools.Effect
	if call.Action == threads.Run {
		if err == nil {
			effect, err = r.inspectAgain(ctx, target, call)
		}
		if err != nil {
			call = refuse(call, threads.DecidedByPatchbay, "Not run: "+err.Error()+".")
		}
	}
	forMiddleware := r.callForMiddleware(call.Call, target)
	forMiddleware.Runs = call.Action == threads.Run
	forMiddleware.By = string(call.By)
	forMiddleware.Operator = call.Operator
	forMiddleware.Context = r.contextFor(call)
	return job{call: call, forMiddleware: forMiddleware, target: target, toolSet: toolSet, diff: effect.Diff}
}

// inspectAgain returns a call's effect just before it runs, with an error if it may no longer run.
// An earlier call may have made a link, or a server may have changed the tool.
func (r *Run) inspectAgain(ctx context.Context, target *tools.Tool, call threads.PlannedCall) (tools.Effect, error) {
	if r.needsLostSandbox(target.Name) {
		return tools.Effect{}, errors.New("the sandbox that it was meant for is gone")
	}
	effect := inspect(ctx, target, call.Arguments)
	return effect, r.checkStillAllowed(target, call, effect)
}

func (r *Run) checkStillAllowed(target *tools.Tool, call threads.PlannedCall, effect tools.Effect) error {
	if target.Identity != nil && target.Identity() != call.Identity {
		return errors.New("the tool has changed since the call was approved")
	}
	if effect.Denied != "" {
		return errors.New(effect.Denied)
	}
	if r.patternHasLapsed(target, call) {
		return errors.New("the patterns that allowed the command no longer cover it")
	}
	needsPerson := effect.Interrupt != "" || r.isProtected(effect)
	personKnew := call.By == threads.DecidedByPerson && (effect.AskReason() == call.Guarded || call.Edited)
	if needsPerson && !personKnew {
		return errors.New(effect.AskReason() + ", which was not so when the call was approved")
	}
	return nil
}

// runJob gets a call's result from inside the middleware, which sees a refused call too.
func (r *Run) runJob(ctx context.Context, job job) tools.Result {
	hasRun := false
	execute := func(ctx context.Context) tools.Result {
		hasRun = job.call.Action == threads.Run
		return r.execute(ctx, job)
	}
	result := r.agent.Middleware.Tool(ctx, job.forMiddleware, execute)
	if !hasRun && job.target != nil && job.target.RecordUnsent != nil {
		job.target.RecordUnsent(ctx)
	}
	if result.Failed && job.call.Action == threads.Run && ctx.Err() != nil {
		result.Text = "outcome unknown: the run was interrupted while this call was running.\n" + result.Text
	}
	if result.Relisted {
		result.Loaded = r.announcedTools(job.toolSet, job.target.Server)
	}
	if job.call.Edited {
		note := "[" + deciderOf(job.call) + " changed the arguments to " + job.call.Arguments + "]\n"
		result.Text = note + result.Text
	}
	return result
}

func (r *Run) execute(ctx context.Context, job job) tools.Result {
	if job.call.Action != threads.Run {
		return tools.Failure("%s", job.call.Reason)
	}
	call := tools.Call{
		ID:        job.call.ID,
		Thread:    r.Thread,
		Arguments: job.call.Arguments,
		Context:   job.forMiddleware.Context,
	}
	var result tools.Result
	if r.Watch {
		result = r.runWatched(ctx, job.target, call)
	} else {
		result = job.target.Run(ctx, call)
	}
	// Middleware may rewrite a part of a secret, after which the rest would not be recognised.
	result.Text = r.mask(result.Text)
	return result
}

// callForMiddleware describes one of the last answer's calls. The target may be nil.
func (r *Run) callForMiddleware(call llm.Call, target *tools.Tool) middleware.ToolCall {
	turnCalls := r.lastAnswer().Calls
	position := slices.IndexFunc(turnCalls, func(other llm.Call) bool { return other.ID == call.ID })
	callsBefore := r.State.Calls - len(turnCalls) + position
	return middleware.ToolCall{
		Run:        r.forMiddleware(),
		Count:      middleware.Count{InRun: callsBefore - r.earlierCalls, InThread: callsBefore},
		Call:       call,
		Repeatable: target != nil && (target.ReadOnly || target.Idempotent),
	}
}
