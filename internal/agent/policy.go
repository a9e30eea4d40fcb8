package agent

import (
	"fmt"
	"slices"

	"patchbay/internal/agent/cmdline"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
)

// Mode is what happens to a call that is not read-only, when no rule decides.
type Mode string

const (
	// Manual asks the person.
	Manual Mode = "manual"
	// Auto asks a classifier model, and then the person unless the classifier allows the call.
	Auto Mode = "auto"
	// Yolo runs the call.
	Yolo Mode = "yolo"
	// Headless refuses the call, since nobody is there to ask.
	Headless Mode = "headless"
)

// Policy is the rules that stand whatever the mode.
type Policy struct {
	InterruptOn []Interrupt
	// Always reports whether the person allows a tool, as it is defined now, for good. It may be nil.
	Always func(tool, identity string) bool
	// Commands holds the patterns of --allow-command.
	Commands []cmdline.Pattern
	// Quota limits each owner of served threads.
	Quota threads.Quota
}

// Interrupt is one entry of a folder's [interrupt_on]. With no decisions allowed, the tool never asks.
type Interrupt struct {
	Pattern string
	Allowed []DecisionType
	// NeedsOperator means that a caller over HTTP may not decide.
	NeedsOperator bool
}

func (i Interrupt) asks() bool { return i.Allowed != nil }

// InterruptFor finds the entry for a tool. Its own name beats a pattern.
// Among patterns, one that needs an operator wins, and then one that asks.
func (p Policy) InterruptFor(target *tools.Tool) (Interrupt, bool) {
	var best Interrupt
	found := false
	for _, entry := range p.InterruptOn {
		if entry.Pattern == target.Name {
			return entry, true
		}
		isStricter := !best.asks() || (entry.NeedsOperator && !best.NeedsOperator)
		if target.Matches(entry.Pattern) && isStricter {
			best = entry
			found = true
		}
	}
	return best, found
}

// Unmatched warns of each entry of [interrupt_on], and each pattern of --allow-tool, that names no tool.
// While a server is down its tools are unknown, so there are no warnings.
func (p Policy) Unmatched(toolSet tools.Set, allowed ...string) []string {
	known := slices.Clone(toolSet.Own)
	for _, name := range tools.BuiltIn() {
		known = append(known, tools.Tool{Tool: llm.Tool{Name: name}})
	}
	for _, server := range toolSet.Servers {
		if server.Down != "" {
			return nil
		}
		known = append(known, server.Tools...)
	}
	var warnings []string
	check := func(source, pattern string) {
		matches := func(candidate tools.Tool) bool { return candidate.Matches(pattern) }
		if !slices.ContainsFunc(known, matches) {
			warnings = append(warnings, fmt.Sprintf("%q in %s matches no tool; check its spelling.", pattern, source))
		}
	}
	for _, entry := range p.InterruptOn {
		check("[interrupt_on]", entry.Pattern)
	}
	for _, pattern := range allowed {
		check("--allow-tool", pattern)
	}
	return warnings
}
