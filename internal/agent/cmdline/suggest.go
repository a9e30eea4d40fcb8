package cmdline

import "strings"

// Suggest returns the patterns that would allow the line, beside those that are granted already. It returns nil if no
// pattern can allow it.
func (l Line) Suggest(granted []Pattern) []Pattern {
	var suggested []Pattern
	for _, invoked := range l.invocations {
		if matchesAny(granted, invoked) || matchesAny(suggested, invoked) {
			continue
		}
		// A pattern is saved as text, and a few words, such as one with a backslash before a newline, have none.
		pattern, err := ParsePattern(patternFor(invoked).String())
		if err != nil {
			return nil
		}
		suggested = append(suggested, pattern)
	}
	return suggested
}

// patternFor offers a prefix only from a list of known ones. Too many programs run whatever their arguments say for
// a list of those to be complete.
func patternFor(invoked invocation) Pattern {
	for _, known := range knownPrefixes() {
		prefix := Pattern{words: strings.Fields(known), isPrefix: true}
		if prefix.matches(invoked) {
			return prefix
		}
	}
	return Pattern{words: invoked.words}
}

func knownPrefixes() []string {
	return []string{
		"git status", "git diff", "git log", "git show",
		"go test", "go build", "go vet",
		"cargo test", "cargo build", "cargo check",
		"ls", "echo",
	}
}
