package agent

import (
	"errors"
	"fmt"

	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
)

const operatorReason = "an operator must decide"

// ErrNeedsOperator refuses decisions from someone who may not make them.
var ErrNeedsOperator = errors.New("an operator other than the thread's owner must decide")

// checkResume checks the request's decisions, and who made them, against the plan that waits.
// Outside a served thread the person has the agent's folder in hand, and so counts as its operator.
func (r *Run) checkResume(waiting *threads.Plan) error {
	operator := r.Resume.Operator
	if operator != "" && !waiting.WaitsForOperator() {
		return fmt.Errorf("%w for an operator", ErrNotWaiting)
	}
	isAnotherOperator := operator != "" && operator != r.thread.Owner
	if r.thread.Served && waiting.WaitsForOperator() && !isAnotherOperator {
		return fmt.Errorf("%w; wait for that, or send a new message to withdraw the request", ErrNeedsOperator)
	}
	return r.Resume.check(waiting)
}

// referToOperator keeps a call waiting that its caller has allowed, if a rule for operators has come to cover it
// since it was planned.
func (r *Run) referToOperator(toolSet tools.Set, call threads.PlannedCall) threads.PlannedCall {
	if !r.thread.Served || call.Action != threads.Run || call.NeedsOperator {
		return call
	}
	target, err := toolSet.Find(call.Name)
	if err != nil {
		return call
	}
	rule, _ := r.agent.Policy.InterruptFor(target)
	if !rule.NeedsOperator {
		return call
	}
	call.NeedsOperator = true
	call.Allowed = rule.Allowed
	return askPerson(call, threads.DecidedByRule, operatorReason)
}

// contextFor returns the context that a call's tool gets. A call that an operator has approved keeps the one that it
// was requested with, whichever run carries it out, so that its caller cannot redirect it afterwards.
func (r *Run) contextFor(call threads.PlannedCall) map[string]string {
	if call.Operator == "" {
		return r.Context
	}
	verified := map[string]string{"auth": r.Context["auth"], "user": r.Context["user"]}
	return inheritContext(r.State.Context, verified)
}

// deciderOf names who decided on a call, for the model.
func deciderOf(call threads.PlannedCall) string {
	if call.Operator != "" {
		return "An operator"
	}
	return "The person"
}
