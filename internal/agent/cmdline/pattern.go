package cmdline

import (
	"errors"
	"slices"
	"strings"
)

const wildcard = " *"

// Pattern matches one command, or every command that starts with some words. The zero value matches none.
type Pattern struct {
	words command
	// isPrefix means that more arguments may follow the words.
	isPrefix bool
}

// ParsePattern reads a command such as `git status`, or a prefix such as `go test *`.
func ParsePattern(text string) (Pattern, error) {
	fixed, isPrefix := strings.CutSuffix(strings.TrimSpace(text), wildcard)
	if statements := parseStatements(fixed); len(statements) == 1 {
		statement := statements[0]
		commands := commandsOf(statement)
		if len(commands) == 1 && len(statement.Redirs) == 0 && !statement.Semicolon.IsValid() {
			return Pattern{words: commands[0], isPrefix: isPrefix}, nil
		}
	}
	return Pattern{}, errors.New("give one program's name (no path, and no shell builtin such as eval), " +
		"then plain or quoted words, and at most a * as the last word, as in 'go test *'")
}

// String returns the pattern as ParsePattern reads it.
func (p Pattern) String() string {
	quoted := make([]string, len(p.words))
	for i, word := range p.words {
		quoted[i] = quote(word)
	}
	text := strings.Join(quoted, " ")
	if p.isPrefix {
		return text + wildcard
	}
	return text
}

// quote uses no backslash, since parse refuses escapes.
func quote(word string) string {
	if isPlainUnquoted(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

func (p Pattern) matches(invoked invocation) bool {
	if !p.isPrefix {
		return slices.Equal(p.words, invoked.words)
	}
	count := len(p.words)
	return count >= invoked.mustSpell && count <= len(invoked.words) && slices.Equal(p.words, invoked.words[:count])
}

func matchesAny(patterns []Pattern, invoked invocation) bool {
	return slices.ContainsFunc(patterns, func(pattern Pattern) bool { return pattern.matches(invoked) })
}

// Line is a command line that has been parsed. The zero value matches no pattern.
type Line struct{ invocations []invocation }

// invocation is one command of a line.
type invocation struct {
	words command
	// mustSpell is how many of the first words a pattern must spell out. Its * may stand for the rest.
	mustSpell int
}

// Parse reads a line that is to run in a project. With a nil project, as in a sandbox, any path is ordinary.
func Parse(text string, project *Project) Line {
	var line Line
	place := workplace{project: project, folders: []string{"."}}
	for _, words := range parse(text) {
		line.invocations = append(line.invocations, invocation{words: words, mustSpell: place.wordsToSpell(words)})
		place = place.after(words)
	}
	return line
}

// IsAllowedBy reports whether the line does nothing but run commands that each match one of the patterns.
func (l Line) IsAllowedBy(patterns []Pattern) bool {
	for _, invoked := range l.invocations {
		if !matchesAny(patterns, invoked) {
			return false
		}
	}
	return len(l.invocations) > 0
}
