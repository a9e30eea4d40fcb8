package check

import (
	"cmp"
	"slices"

	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
)

// maxDetailBytes bounds what a report quotes of a server.
const maxDetailBytes = 240

// Rule names a family of findings. Scripts may rely on the names.
type Rule string

// These are the rules.
const (
	RuleStdout        Rule = "stdout"
	RuleJSONRPC       Rule = "json-rpc"
	RuleHandshake     Rule = "handshake"
	RuleCapability    Rule = "capability"
	RulePagination    Rule = "pagination"
	RuleUnknownMethod Rule = "unknown-method"
	RuleUnknownTool   Rule = "unknown-tool"
	RuleName          Rule = "name"
	RuleSchema        Rule = "schema"
	RuleDefinition    Rule = "definition"
	RulePortability   Rule = "portability"
	RuleDescription   Rule = "description"
	RuleAnnotations   Rule = "annotations"
	RuleTokens        Rule = "tokens"
	RuleInvisible     Rule = "invisible"
	RuleIncomplete    Rule = "incomplete"
)

// Kind is the kind of thing in which something was found.
type Kind string

// These are the kinds.
const (
	Server   Kind = "server"
	Method   Kind = "method"
	Tool     Kind = "tool"
	Prompt   Kind = "prompt"
	Resource Kind = "resource"
	Template Kind = "template"
)

// Report is what a check found. Its secrets are masked, but it quotes the server.
type Report struct {
	Protocol string `json:"protocol"`
	Tools    int    `json:"tools"`
	// Tokens estimates what all the tools cost in a model's context, and Largest lists those that cost the most.
	Tokens  int    `json:"tokens"`
	Largest []Cost `json:"largest"`
	// Faults break the protocol. Warnings do not, but cost the server users or the model accuracy.
	Faults   []Finding `json:"faults"`
	Warnings []Finding `json:"warnings"`
	// LostConnection means that the connection ended during the check, as it may again in the next.
	LostConnection bool `json:"-"`
}

// Cost is the estimated size of one tool's definition.
type Cost struct {
	Tool   string `json:"tool"`
	Tokens int    `json:"tokens"`
}

// Finding is one cause, with every place that has it.
type Finding struct {
	Rule   Rule    `json:"rule"`
	Cause  string  `json:"cause"`
	Mend   string  `json:"mend"`
	Places []Place `json:"places"`
}

// Place is where something was found.
type Place struct {
	Kind Kind `json:"kind"`
	// Name is empty for the server itself.
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (p Place) with(detail string) Place {
	p.Detail = detail
	return p
}

// problem is a finding without its places.
type problem struct {
	rule    Rule
	isFault bool
	cause   string
	mend    string
}

func fault(rule Rule, cause, mend string) problem {
	return problem{rule: rule, isFault: true, cause: cause, mend: mend}
}

func warning(rule Rule, cause, mend string) problem {
	return problem{rule: rule, cause: cause, mend: mend}
}

// findings gathers places by their problem, since a server tends to repeat one in every tool.
type findings struct {
	secrets *redact.Redactor
	// order has the problems as they were first met.
	order  []problem
	places map[problem][]Place
}

func (f *findings) add(found problem, place Place) {
	if f.places[found] == nil {
		f.order = append(f.order, found)
	}
	place.Name = f.quote(place.Name)
	place.Detail = f.quote(place.Detail)
	f.places[found] = append(f.places[found], place)
}

// quote makes one short line of a server's text, in which nothing is secret or hidden.
func (f *findings) quote(text string) string {
	return sanitize.Strict(redact.Shorten(f.secrets.String(text), maxDetailBytes))
}

// list returns the faults or the warnings, with those of one rule together. It is never nil.
func (f *findings) list(faults bool) []Finding {
	list := []Finding{}
	firstOfRule := map[Rule]int{}
	for i, found := range f.order {
		if found.isFault != faults {
			continue
		}
		if _, met := firstOfRule[found.rule]; !met {
			firstOfRule[found.rule] = i
		}
		list = append(list, Finding{Rule: found.rule, Cause: found.cause, Mend: found.mend, Places: f.places[found]})
	}
	slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Compare(firstOfRule[a.Rule], firstOfRule[b.Rule]) })
	return list
}
