package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// DecisionType is a kind of answer that a person may give about a call.
type DecisionType = threads.DecisionType

// A person lets a call run, changes its arguments, or refuses it.
const (
	Approve = threads.Approve
	Edit    = threads.Edit
	Reject  = threads.Reject
)

// Decision is a person's answer about one call.
type Decision struct {
	Type DecisionType
	// Tool is "" or the name of the call's own tool, since an edit cannot choose another.
	Tool string
	// Arguments replaces the call's arguments in an edit.
	Arguments string
	// Message tells the model why the call was rejected.
	Message string
}

// Resume answers a thread's waiting plan, with one decision for each call that it asks about.
type Resume struct {
	// Plan is that plan's id, or "" for whichever waits.
	Plan      string
	Decisions []Decision
	// Operator is the verified subject of the operator who decides, or "" if the thread's owner does.
	Operator string
	// OnStored is called once a run has stored the decisions. It may be nil.
	OnStored func(run string)
}

// Begin refuses a Resume with one of these errors.
var (
	ErrNotWaiting  = errors.New("no such interrupt is waiting")
	ErrBadDecision = errors.New("the decisions were refused")
)

func (r *Resume) check(waiting *threads.Plan) error {
	asks := waiting.Asks()
	switch {
	case len(asks) == 0:
		return fmt.Errorf("%w: this thread has none", ErrNotWaiting)
	case r.Plan != "" && r.Plan != waiting.ID:
		return fmt.Errorf("%w: the one that waits is %s", ErrNotWaiting, waiting.ID)
	case len(r.Decisions) != len(asks):
		return fmt.Errorf("%w: %d calls wait, and there are %d decisions", ErrBadDecision, len(asks), len(r.Decisions))
	}
	for i, decision := range r.Decisions {
		if err := decision.check(asks[i]); err != nil {
			return fmt.Errorf("%w: %w", ErrBadDecision, err)
		}
	}
	return nil
}

func (d Decision) check(call threads.PlannedCall) error {
	switch {
	case !slices.Contains(call.Allowed, d.Type):
		return fmt.Errorf("%s takes %s, not %q", call.Name, DescribeDecisions(call.Allowed), d.Type)
	case d.Tool != "" && d.Tool != call.Name:
		return fmt.Errorf("an edit changes the arguments of %s, and cannot name another tool", call.Name)
	case d.Type == Edit:
		return tool.CheckObject(d.Arguments)
	}
	return nil
}

// DescribeDecisions lists kinds of decision for a sentence, as in "approve or reject".
func DescribeDecisions(types []DecisionType) string {
	words := make([]string, len(types))
	for i, decisionType := range types {
		words[i] = string(decisionType)
	}
	return strings.Join(words, " or ")
}

// takeDecisions stores the waiting plan anew, with the person's decisions in place of its questions.
func (r *Run) takeDecisions(ctx context.Context) error {
	toolSet, err := r.currentTools()
	if err != nil {
		return err
	}
	// An edit passes through middleware, which needs the count.
	r.countEarlierCalls()
	plan := threads.Plan{ID: r.State.Plan.ID}
	decisions := r.Resume.Decisions
	operatorsTurn := r.State.Plan.WaitsForOperator()
	for _, call := range r.State.Plan.Calls {
		if call.Action == threads.Ask && call.NeedsOperator == operatorsTurn {
			call.Operator = r.Resume.Operator
			call = r.applyDecision(ctx, toolSet, call, decisions[0])
			call = r.referToOperator(toolSet, call)
			decisions = decisions[1:]
		}
		plan.Calls = append(plan.Calls, call)
	}
	if plan.Asks() != nil {
		// What is left is another question, which a repeat of these decisions must not answer.
		plan.ID = newPlanID()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := r.store(threads.Step{Plan: &plan}); err != nil {
		return err
	}
	if r.Resume.OnStored != nil {
		r.Resume.OnStored(r.ID)
	}
	return nil
}

// applyDecision leaves the call with the diff that the person saw, which must still hold when it runs.
func (r *Run) applyDecision(
	ctx context.Context, toolSet tools.Set, call threads.PlannedCall, decision Decision,
) threads.PlannedCall {
	switch decision.Type {
	case Reject:
		reason := strings.TrimSpace(deciderOf(call) + " rejected this call. " + decision.Message)
		return refuse(call, threads.DecidedByPerson, reason)
	case Edit:
		return r.applyEdit(ctx, toolSet, call, decision.Arguments)
	default:
		return allow(call, threads.DecidedByPerson)
	}
}

// applyEdit checks the person's arguments as it would the model's. Middleware may deny them, but not change them.
func (r *Run) applyEdit(
	ctx context.Context, toolSet tools.Set, call threads.PlannedCall, arguments string,
) threads.PlannedCall {
	_, changedMeanwhile := r.currentDiff(ctx, toolSet, call)
	call.Arguments = arguments
	call.Edited = true
	replanned := r.planCall(ctx, toolSet, call.Call)
	// The headless mode refuses only for want of a person, and here a person has decided.
	if replanned.Action == threads.Refuse && replanned.By != threads.DecidedByHeadlessMode {
		return refuse(call, replanned.By, replanned.Reason)
	}
	if jsontext.Canonical(replanned.Arguments) != jsontext.Canonical(arguments) {
		const reason = "Denied: middleware would change the arguments that the person gave."
		return refuse(call, threads.DecidedByMiddleware, reason)
	}
	if !changedMeanwhile {
		// They knew the file as it is, so they know what their own arguments do to it.
		call.Diff = replanned.Diff
	}
	return allow(call, threads.DecidedByPerson)
}
