package folder

import (
	"fmt"
	"maps"
	"slices"

	"patchbay/internal/agent"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

// These are the keys of a rule in [interrupt_on], and the values of the second.
const (
	decisionsKey     = "allowed_decisions"
	approverKey      = "approver"
	callerApprover   = "caller"
	operatorApprover = "operator"
)

// readInterrupts turns [interrupt_on] into Interrupts, in the order of their patterns.
func (f *Folder) readInterrupts(at table) {
	for _, pattern := range slices.Sorted(maps.Keys(f.InterruptOn)) {
		rule, valid := readRule(f.InterruptOn[pattern])
		rule.Pattern = pattern
		f.Interrupts = append(f.Interrupts, rule)
		if !valid {
			at.fault(pattern, `%s must be true, false, or a table with allowed_decisions `+
				`(a list out of "approve", "edit" and "reject") or approver ("caller" or "operator")`, pattern)
		}
		if rule.NeedsOperator && !f.Identity.knowsOperators() {
			at.fault(pattern, `%s needs an operator, and nothing says who is one. `+
				`Under [identity], set type = "jwt", operator_claim and operator_value`, pattern)
		}
	}
}

func allDecisions() []agent.DecisionType {
	return []agent.DecisionType{agent.Approve, agent.Edit, agent.Reject}
}

// readRule reads one value of [interrupt_on], as the TOML decoder gives it.
func readRule(value any) (rule agent.Interrupt, valid bool) {
	switch value := value.(type) {
	case bool:
		if value {
			rule.Allowed = allDecisions()
		}
		return rule, true
	case map[string]any:
		return readRuleTable(value)
	}
	return rule, false
}

func readRuleTable(written map[string]any) (rule agent.Interrupt, valid bool) {
	rule.Allowed = allDecisions()
	for key, value := range written {
		switch key {
		case decisionsKey:
			rule.Allowed, valid = readDecisions(value)
		case approverKey:
			rule.NeedsOperator = value == operatorApprover
			valid = rule.NeedsOperator || value == callerApprover
		default:
			valid = false
		}
		if !valid {
			return agent.Interrupt{}, false
		}
	}
	return rule, len(written) > 0
}

func readDecisions(value any) (allowed []agent.DecisionType, valid bool) {
	written, _ := value.([]any)
	for _, item := range written {
		decision := agent.DecisionType(fmt.Sprint(item))
		if !slices.Contains(allDecisions(), decision) {
			return nil, false
		}
		allowed = append(allowed, decision)
	}
	return allowed, len(allowed) > 0
}

// toolNamed returns as much of a built-in or authored tool as a pattern needs.
func toolNamed(name string) tools.Tool { return tools.Tool{Tool: llm.Tool{Name: name}} }

// interruptFor finds the [interrupt_on] entry for a tool.
func (f *Folder) interruptFor(subject tools.Tool) (agent.Interrupt, bool) {
	return agent.Policy{InterruptOn: f.Interrupts}.InterruptFor(&subject)
}

// runsUnasked reports whether [interrupt_on] lets a tool run with no approval.
func (f *Folder) runsUnasked(subject tools.Tool) bool {
	rule, listed := f.interruptFor(subject)
	return listed && rule.Allowed == nil
}

// Denies reports whether any of the folder's permissions denies something.
func (f *Folder) Denies() bool {
	return slices.ContainsFunc(f.Permissions, func(rule files.Rule) bool { return rule.Mode == files.Deny })
}

func (f *Folder) checkPermissions(file *source) {
	for i, rule := range f.Permissions {
		if err := rule.Check(); err != nil {
			file.arrayTable("permissions", i).fault("", "this permission %v", err)
		}
	}
	execute := toolNamed(tools.Execute)
	if f.Denies() && f.runsUnasked(execute) {
		rule, _ := f.interruptFor(execute)
		file.table("interrupt_on").fault(rule.Pattern, "this lets execute run unasked, "+
			"and a command could then do what the permissions deny. Write execute = true")
	}
}
