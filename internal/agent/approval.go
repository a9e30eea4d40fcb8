package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

func newPlanID() string { return strings.ToLower(rand.Text()) }

func allow(call threads.PlannedCall, by threads.Decider) threads.PlannedCall {
	return withAction(call, threads.Run, by, "")
}

func refuse(call threads.PlannedCall, by threads.Decider, reason string) threads.PlannedCall {
	return withAction(call, threads.Refuse, by, reason)
}

func askPerson(call threads.PlannedCall, by threads.Decider, reason string) threads.PlannedCall {
	return withAction(call, threads.Ask, by, reason)
}

func withAction(call threads.PlannedCall, action threads.Action, by threads.Decider, why string) threads.PlannedCall {
	call.Action = action
	call.By = by
	call.Reason = why
	return call
}

// makePlan decides what happens to each open call.
func (r *Run) makePlan(ctx context.Context, toolSet tools.Set) *threads.Plan {
	plan := &threads.Plan{ID: newPlanID()}
	for _, call := range r.State.Open {
		// This comes before every check, so that the arguments which are approved are those that run.
		if target, err := toolSet.Find(call.Name); err == nil {
			call.Arguments = tool.UnquoteArguments(target.Schema, call.Arguments)
		}
		plan.Calls = append(plan.Calls, r.planCall(ctx, toolSet, call))
	}
	// The classifier gets only the calls that were left to the mode, so it can never overrule a rule.
	var forClassifier []*threads.PlannedCall
	for i := range plan.Calls {
		if plan.Calls[i].By == threads.DecidedByAutoMode {
			forClassifier = append(forClassifier, &plan.Calls[i])
		}
	}
	if len(forClassifier) > 0 {
		r.classify(ctx, forClassifier)
	}
	return plan
}

// planCall checks one call, passes it through middleware, and then through the rules of approval.
func (r *Run) planCall(ctx context.Context, toolSet tools.Set, call llm.Call) threads.PlannedCall {
	planned := threads.PlannedCall{Call: call}
	target, err := r.checkCall(toolSet, call)
	if err != nil {
		return refuse(planned, threads.DecidedByPatchbay, err.Error())
	}
	arguments, err := r.agent.Middleware.Check(ctx, r.callForMiddleware(call, target))
	if err == nil && arguments != call.Arguments {
		planned.Arguments = arguments
		err = checkArguments(target, arguments)
	}
	if err != nil {
		return refuse(planned, threads.DecidedByMiddleware, "Denied: "+err.Error())
	}

	effect := inspect(ctx, target, planned.Arguments)
	planned.Server = target.Server
	planned.Tool = cmp.Or(target.Bare, target.Name)
	planned.Diff = effect.Diff
	planned.Guarded = effect.AskReason()
	planned.Allowed = []DecisionType{Approve, Edit, Reject}
	if target.Identity != nil {
		planned.Identity = target.Identity()
	}
	planned = r.applyRules(planned, toolSet, target, effect)
	if planned.Action == threads.Ask {
		planned.Change = r.changeOf(target)
	}
	return planned
}

func (r *Run) changeOf(target *tools.Tool) threads.ToolChange {
	change := threads.ToolChange{Lapsed: target.Lapsed}
	if target.Drift == nil {
		return change
	}
	change.Added = target.Drift.Before == ""
	if !change.Added {
		change.Diff = r.mask(target.Drift.Diff())
	}
	return change
}

// applyRules is the order of approval. The first rule that applies decides.
func (r *Run) applyRules(
	call threads.PlannedCall, toolSet tools.Set, target *tools.Tool, effect tools.Effect,
) threads.PlannedCall {
	interrupt, listed := r.agent.Policy.InterruptFor(target)
	if interrupt.asks() {
		call.Allowed = interrupt.Allowed
		call.NeedsOperator = interrupt.NeedsOperator
	}
	canBeAlwaysAllowed := target.Identity != nil && r.agent.Policy.Always != nil && r.Mode != Headless

	line := commandLine(target, call)
	switch {
	case effect.Denied != "":
		return refuse(call, threads.DecidedByPermission, "Denied: "+effect.Denied+".")
	case effect.Interrupt != "":
		return askPerson(call, threads.DecidedByRule, effect.Interrupt)
	case interrupt.NeedsOperator:
		return askPerson(call, threads.DecidedByRule, operatorReason)
	case interrupt.asks():
		return askPerson(call, threads.DecidedByRule, "the agent's [interrupt_on] names it")
	case effect.Protected != "" && r.Mode == Headless:
		reason := "Refused: " + effect.Protected + ", so this needs a person, and none is here."
		return refuse(call, threads.DecidedByHeadlessMode, reason)
	case r.isProtected(effect):
		return askPerson(call, threads.DecidedByProtection, effect.Protected)
	case listed && toolSet.Grants(target, interrupt.Pattern):
		return allow(call, threads.DecidedByRule)
	case target.ReadOnly:
		return allow(call, threads.DecidedByReadOnly)
	case toolSet.Grants(target, r.Allow...):
		return allow(call, threads.DecidedByAllowTool)
	case line.IsAllowedBy(r.agent.Policy.Commands):
		return allow(call, threads.DecidedByAllowCommand)
	case line.IsAllowedBy(r.grantedCommands(target)):
		return allow(call, threads.DecidedByAlways)
	case canBeAlwaysAllowed && r.agent.Policy.Always(target.Name, call.Identity):
		return allow(call, threads.DecidedByAlways)
	case r.Mode == Yolo:
		return allow(call, threads.DecidedByYoloMode)
	case r.Mode == Headless:
		return refuse(call, threads.DecidedByHeadlessMode, r.headlessRefusal(target))
	}
	call.Lasting = canBeAlwaysAllowed
	call.Commands = r.offeredCommands(target, line)
	if r.Mode == Auto {
		return askPerson(call, threads.DecidedByAutoMode, "")
	}
	return askPerson(call, threads.DecidedByManualMode, "")
}

// isProtected reports whether a call touches a file that needs a person in this run's mode.
func (r *Run) isProtected(effect tools.Effect) bool {
	return effect.Protected != "" && (r.Mode != Yolo || effect.EvenInYolo)
}

// checkCall returns the tool of a call that is whole and well formed.
func (r *Run) checkCall(toolSet tools.Set, call llm.Call) (*tools.Tool, error) {
	answer := r.lastAnswer()
	if answer.CutShort && call.ID == answer.Calls[len(answer.Calls)-1].ID {
		return nil, errors.New("the answer reached the model's limit, so this call may be incomplete, and was not run")
	}
	target, err := toolSet.Find(call.Name)
	if err != nil {
		return nil, err
	}
	return target, checkArguments(target, call.Arguments)
}

func checkArguments(target *tools.Tool, arguments string) error {
	if err := tool.CheckObject(arguments); err != nil {
		return err
	}
	// Programs disagree on which of two equal keys counts, so a person could approve one and get the other.
	if repeatsKey(gjson.Parse(arguments)) {
		return errors.New("the arguments repeat a key")
	}
	// An MCP tool's schema is left to its server, which may well be more lenient.
	if target.Server != "" {
		return nil
	}
	return tool.Validate(target.Schema, arguments)
}

func repeatsKey(object gjson.Result) bool {
	keys := object.Get("@keys").Array()
	return len(keys) != len(jsontext.Fields(object))
}

// inspect finds out what a call would touch, if its tool can tell.
func inspect(ctx context.Context, target *tools.Tool, arguments string) tools.Effect {
	if target.Inspect == nil {
		return tools.Effect{}
	}
	return target.Inspect(ctx, arguments)
}
