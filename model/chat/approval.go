package chat

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/agent"
	"patchbay/internal/agent/threads"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// callsDecided brings the chat the person's decision on every waiting call.
type callsDecided struct {
	resume agent.Resume
	always []lastingApproval
}

type approvalStage int

const (
	reading approvalStage = iota
	editingArguments
	explainingRejection
)

// approval is the dialog that asks about each waiting call in turn.
type approval struct {
	secrets  *redact.Redactor
	snapshot *workspace.Snapshot
	planID   string
	calls    []threads.PlannedCall
	// current is the place in calls of the one that is shown.
	current   int
	decisions []agent.Decision
	always    []lastingApproval

	stage     approvalStage
	pager     ui.Pager
	arguments widget.Arguments
	reason    *widget.Input
	size      ui.Size
}

func newApproval(plan *threads.Plan, secrets *redact.Redactor) approval {
	a := approval{secrets: secrets, planID: plan.ID, calls: plan.Asks()}
	a.show(0)
	return a
}

func (a *approval) show(number int) {
	a.current = number
	a.stage = reading
	a.pager.Show(describeWaitingCall(a.call(), a.secrets))
	a.pager.ScrollTo(0)
}

func (a approval) call() threads.PlannedCall { return a.calls[a.current] }

func (a approval) Title() string {
	if len(a.calls) == 1 {
		return "Run this call?"
	}
	return fmt.Sprintf("Run this call? %d of %d", a.current+1, len(a.calls))
}

func (a approval) Typing() bool { return a.stage != reading }

func (a approval) Keys() []keys.Shortcut {
	switch a.stage {
	case editingArguments:
		return slices.Concat([]keys.Shortcut{keys.Enter.As("run it")}, a.arguments.Keys(), keys.Shown(keys.Back))
	case explainingRejection:
		return []keys.Shortcut{keys.Enter.As("reject"), keys.Back.Shown()}
	}
	call := a.call()
	notAllowed := "The agent's rules take only " + agent.DescribeDecisions(call.Allowed) + " for this tool."
	canLast := call.Lasting || len(call.Commands) > 0
	own := []keys.Shortcut{
		keys.Approve.Shown().OnlyIf(slices.Contains(call.Allowed, agent.Approve), notAllowed),
		keys.EditCall.Shown().OnlyIf(slices.Contains(call.Allowed, agent.Edit), notAllowed),
		keys.Reject.Shown().OnlyIf(slices.Contains(call.Allowed, agent.Reject), notAllowed),
		keys.Always.Shown().OnlyIf(canLast, "This one always asks.").Confirmed(alwaysQuestion(call)),
		keys.PageDown.As("read on").HiddenIf(!a.pager.HasMore()),
		keys.Back.As("later"),
	}
	return append(own, keys.Moves(false)...)
}

func (a approval) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		a.size = msg.Size
	case screen.Refresh:
		a.snapshot = msg.Snapshot
	case screen.JSONEdited:
		a.arguments.TakeEdit(msg)
	case screen.Typed:
		a.typeText(msg.Input)
	case keys.Action:
		effects = a.act(msg)
	}
	a.fit()
	return a, effects
}

func (a *approval) typeText(input tea.Msg) {
	if a.stage == editingArguments {
		a.arguments.Type(input)
	} else {
		a.reason.Type(input)
	}
}

func (a *approval) act(action keys.Action) screen.Effects {
	switch {
	case a.stage == reading:
		return a.actOnCall(action)
	case action == keys.Back:
		a.stage = reading
		return nil
	case a.stage == explainingRejection:
		return a.decide(agent.Decision{Type: agent.Reject, Message: a.reason.Value()})
	case action == keys.Enter:
		return a.submitArguments()
	default:
		effects, _ := a.arguments.Act(action)
		return effects
	}
}

func (a *approval) actOnCall(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Approve:
		return a.decide(agent.Decision{Type: agent.Approve})
	case keys.Always:
		a.always = append(a.always, lastingApprovals(a.call())...)
		return a.decide(agent.Decision{Type: agent.Approve})
	case keys.EditCall:
		a.stage = editingArguments
		a.arguments = argumentsEditor(a.snapshot, a.call())
	case keys.Reject:
		a.stage = explainingRejection
		a.reason = widget.NewInput("", "tell the model why, or what to do instead; optional")
	default:
		a.pager.Move(action.Move())
	}
	return nil
}

func (a *approval) submitArguments() screen.Effects {
	arguments, valid := a.arguments.Submit()
	if !valid {
		return nil
	}
	return a.decide(agent.Decision{Type: agent.Edit, Arguments: arguments})
}

// decide records a decision on the call that is shown, and goes on to the next one that needs the person.
func (a *approval) decide(decision agent.Decision) screen.Effects {
	a.decisions = append(a.decisions, decision)
	for a.hasUndecidedCalls() && a.isAlwaysAllowed(a.calls[len(a.decisions)]) {
		a.decisions = append(a.decisions, agent.Decision{Type: agent.Approve})
	}
	if a.hasUndecidedCalls() {
		a.show(len(a.decisions))
		return screen.Send(screen.AwaitPause{})
	}
	decided := callsDecided{resume: agent.Resume{Plan: a.planID, Decisions: a.decisions}, always: a.always}
	return screen.Send(screen.Close{Result: decided})
}

func (a approval) hasUndecidedCalls() bool { return len(a.decisions) < len(a.calls) }
