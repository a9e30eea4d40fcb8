package threads

import "patchbay/internal/agent/llm"

// Plan says what happens to each call that has no result yet. It is a stored format.
type Plan struct {
	ID    string        `json:"id"`
	Calls []PlannedCall `json:"rulings"`
}

// Action is what happens to a call.
type Action string

// A call runs, is refused, or waits for a person.
const (
	Run    Action = "run"
	Refuse Action = "refuse"
	Ask    Action = "ask"
)

// Decider is who or what chose a call's Action. Its words are stored in threads and written to audits.
type Decider string

const (
	// DecidedByPerson means that a person approved, edited or rejected the call.
	DecidedByPerson Decider = "person"
	// DecidedByPatchbay covers the agent's own checks, such as for an unknown tool or for bad arguments.
	DecidedByPatchbay Decider = "patchbay"
	// DecidedByMiddleware means that middleware denied the call.
	DecidedByMiddleware Decider = "middleware"
	// DecidedByPermission means that the tool itself denies what the call would touch.
	DecidedByPermission Decider = "permission"
	// DecidedByRule is an entry of [interrupt_on], or a permission that asks.
	DecidedByRule Decider = "rule"
	// DecidedByProtection means that the call touches a protected file.
	DecidedByProtection Decider = "protection"
	// DecidedByReadOnly means that the tool changes nothing.
	DecidedByReadOnly Decider = "read-only"
	// DecidedByAllowTool is a pattern that the run was started with.
	DecidedByAllowTool Decider = "--allow-tool"
	// DecidedByAllowCommand means that the run was started with a pattern for each command of the line.
	DecidedByAllowCommand Decider = "--allow-command"
	// DecidedByAlways means that the person has allowed the tool, or the line's commands, for good.
	DecidedByAlways Decider = "always"
	// DecidedByClassifier means that a model approved the call in the mode auto.
	DecidedByClassifier Decider = "classifier"
)

// The run's mode decides when nothing else does.
const (
	DecidedByManualMode   Decider = "manual"
	DecidedByAutoMode     Decider = "auto"
	DecidedByYoloMode     Decider = "yolo"
	DecidedByHeadlessMode Decider = "headless"
)

// DecisionType is a kind of answer that a person may give about a call.
type DecisionType string

// A person lets a call run, changes its arguments, or refuses it.
const (
	Approve DecisionType = "approve"
	Edit    DecisionType = "edit"
	Reject  DecisionType = "reject"
)

// PlannedCall is a call with what was decided about it. Its arguments are the ones that run.
type PlannedCall struct {
	llm.Call
	Action Action  `json:"verdict"`
	By     Decider `json:"by,omitempty"`
	// Reason is why the call is refused, or why a person is asked.
	Reason string `json:"reason,omitempty"`
	// Edited means that the arguments are the person's.
	Edited bool `json:"edited,omitempty"`

	// NeedsOperator means that a served thread's owner may not decide on the call.
	NeedsOperator bool `json:"needs_operator,omitempty"`
	// Operator is the subject of the operator who has decided.
	Operator string `json:"operator,omitempty"`

	// Server, Tool and Diff are shown to the person who is asked.
	Server string `json:"server,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Diff   string `json:"diff,omitempty"`
	// Guarded is why the call's file needs a person.
	Guarded string `json:"guarded,omitempty"`
	// Allowed lists the answers that the person may give.
	Allowed []DecisionType `json:"allowed,omitempty"`
	// Identity stands for the tool's definition at the time of the plan.
	Identity string `json:"identity,omitempty"`
	// Lasting means that the person may allow the tool always.
	Lasting bool `json:"lasting,omitempty"`
	// Commands holds the patterns that the person may allow always. Lasting, which covers any call, is then false.
	Commands []string `json:"commands,omitempty"`
	// Change says how the tool differs from the one that the person knows.
	Change ToolChange `json:"change,omitzero"`
}

// ToolChange is what has happened to a tool's definition. The zero value means nothing has.
type ToolChange struct {
	// Added means that the tool's server did not have it at first.
	Added bool `json:"added,omitempty"`
	// Diff leads from the definition that the person last accepted to the present one.
	Diff string `json:"diff,omitempty"`
	// Lapsed means that the person's "always" was for another definition of the tool or of its server.
	Lapsed bool `json:"lapsed,omitempty"`
}

// Asks lists the calls that are to be decided next. A nil plan has none.
// Those for an operator come last and by themselves, so that nothing is left for the owner to change after them.
func (p *Plan) Asks() []PlannedCall {
	if p == nil {
		return nil
	}
	var forOwner, forOperator []PlannedCall
	for _, call := range p.Calls {
		switch {
		case call.Action != Ask:
		case call.NeedsOperator:
			forOperator = append(forOperator, call)
		default:
			forOwner = append(forOwner, call)
		}
	}
	if forOwner != nil {
		return forOwner
	}
	return forOperator
}

// WaitsForOperator reports whether the next decisions are an operator's.
func (p *Plan) WaitsForOperator() bool {
	asks := p.Asks()
	return len(asks) > 0 && asks[0].NeedsOperator
}
