package config

import (
	"slices"
	"strings"
)

// Filter narrows a server's tools. Exclude applies after Include, and an empty list does nothing.
type Filter struct {
	Include []string
	Exclude []string
}

// Equal reports whether both filters have the same entries in the same order.
func (f Filter) Equal(other Filter) bool {
	return slices.Equal(f.Include, other.Include) && slices.Equal(f.Exclude, other.Exclude)
}

// Match is a filter's decision on one tool.
type Match struct {
	Kept bool
	// Pattern is the entry responsible, or "" when the lack of a match decided.
	Pattern string
	// ViaPrefix means that Pattern matched only {server}_{tool}.
	ViaPrefix bool
}

// Apply decides on each of a server's tools, and lists the entries that match none.
func (f Filter) Apply(server string, tools []string) (matches []Match, unmatched []string) {
	return NewMatcher(server, tools).Apply(f)
}

// Matcher applies one filter after another to the same tools. It remembers how the globs of the last filter fared, so
// that a key which changes one glob does not try all the others again.
type Matcher struct {
	server string
	tools  []string
	// prefixed holds each tool's name as {server}_{tool}, and joined all of those, once a filter has needed them.
	prefixed []string
	joined   string
	globs    map[string]*triedGlob
	matches  []Match
}

// NewMatcher returns a matcher for a server's tools.
func NewMatcher(server string, tools []string) *Matcher {
	return &Matcher{server: server, tools: tools, matches: make([]Match, len(tools))}
}

// Apply is Filter.Apply. The next call overwrites the matches.
func (m *Matcher) Apply(filter Filter) (matches []Match, unmatched []string) {
	earlier := m.globs
	m.globs = map[string]*triedGlob{}
	include := m.compile(filter.Include, earlier)
	exclude := m.compile(filter.Exclude, earlier)
	for i := range m.matches {
		match := m.find(include, i)
		match.Kept = match.Pattern != "" || len(filter.Include) == 0
		if excluded := m.find(exclude, i); excluded.Pattern != "" {
			match = excluded
		}
		m.matches[i] = match
	}
	return m.matches, append(include.unmatched(), exclude.unmatched()...)
}

// patterns is a compiled list that remembers which of its entries have matched.
type patterns struct {
	entries []string
	// literals holds the entries with no wildcard, and whether each has matched.
	literals map[string]bool
	globs    []globEntry
}

type globEntry struct {
	*triedGlob
	text    string
	matched bool
}

// triedGlob is a glob with its outcome for each tool.
type triedGlob struct {
	glob     glob
	outcomes []globOutcome
}

type globOutcome uint8

const (
	matchesNeither globOutcome = iota
	untried
	matchesBare
	matchesPrefixed
)

func (m *Matcher) compile(entries []string, earlier map[string]*triedGlob) *patterns {
	if len(entries) > 0 && m.prefixed == nil {
		m.prefixed = make([]string, len(m.tools))
		for i, name := range m.tools {
			m.prefixed[i] = m.server + "_" + name
		}
		m.joined = strings.Join(m.prefixed, "")
	}
	p := &patterns{entries: entries, literals: make(map[string]bool, len(entries))}
	for _, entry := range entries {
		if !isGlob(entry) {
			p.literals[entry] = false
			continue
		}
		tried := earlier[entry]
		if tried == nil {
			tried = m.ruleOut(compileGlob(entry))
		}
		m.globs[entry] = tried
		p.globs = append(p.globs, globEntry{triedGlob: tried, text: entry})
	}
	return p
}

// ruleOut leaves untried only the tools whose name holds the glob's literal. One search through all the names is much
// faster than a search in each.
func (m *Matcher) ruleOut(g glob) *triedGlob {
	tried := &triedGlob{glob: g, outcomes: make([]globOutcome, len(m.tools))}
	start := 0
	next := -1
	for i, name := range m.prefixed {
		if next < start {
			distance := strings.Index(m.joined[start:], g.literal)
			if distance < 0 {
				break
			}
			next = start + distance
		}
		start += len(name)
		if next < start {
			tried.outcomes[i] = untried
		}
	}
	return tried
}

// find returns the entry that matches a tool by either of its names. A literal wins over a glob, and an earlier glob
// over a later one. Every entry that matches is marked as such.
func (m *Matcher) find(p *patterns, tool int) Match {
	var found Match
	if len(p.literals) > 0 {
		found = p.findLiteral(m.tools[tool], m.prefixed[tool])
	}
	for i := range p.globs {
		entry := &p.globs[i]
		if entry.matched && found.Pattern != "" {
			continue
		}
		if entry.outcomes[tool] == untried {
			entry.outcomes[tool] = try(entry.glob, m.tools[tool], m.prefixed[tool])
		}
		if entry.outcomes[tool] == matchesNeither {
			continue
		}
		entry.matched = true
		if found.Pattern == "" {
			found = Match{Pattern: entry.text, ViaPrefix: entry.outcomes[tool] == matchesPrefixed}
		}
	}
	return found
}

func (p *patterns) findLiteral(bare, prefixed string) Match {
	var found Match
	for _, name := range [...]string{prefixed, bare} {
		if _, listed := p.literals[name]; listed {
			p.literals[name] = true
			found = Match{Pattern: name, ViaPrefix: name != bare}
		}
	}
	return found
}

func try(g glob, bare, prefixed string) globOutcome {
	switch {
	case g.match(bare):
		return matchesBare
	case g.match(prefixed):
		return matchesPrefixed
	default:
		return matchesNeither
	}
}

func (p *patterns) unmatched() []string {
	matchedGlobs := map[string]bool{}
	for _, entry := range p.globs {
		matchedGlobs[entry.text] = entry.matched
	}
	return slices.DeleteFunc(slices.Clone(p.entries), func(entry string) bool {
		return p.literals[entry] || matchedGlobs[entry]
	})
}
