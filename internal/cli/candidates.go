package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
	"patchbay/ui/markdown"
)

const (
	// maxCandidates keeps the shells' scripts quick. They take a second or more over thousands.
	maxCandidates     = 500
	maxCandidateBytes = 256
	maxHelpWidth      = 80
	// activeHelpPrefix makes cobra's scripts print a line as a message.
	activeHelpPrefix = "_activeHelp_"
)

// candidate is a word that a shell may complete to. Both fields are a server's text.
type candidate struct {
	word string
	help string
}

// offer returns the lines for a shell's completion script: the harmless candidates that start with what is typed.
func offer(secrets *redact.Redactor, found []candidate, typed string) []string {
	found = slices.DeleteFunc(found, func(c candidate) bool {
		return !strings.HasPrefix(c.word, typed) || !isInert(c.word) || secrets.String(c.word) != c.word
	})
	slices.SortStableFunc(found, func(a, b candidate) int { return strings.Compare(a.word, b.word) })
	// Of two equal words, bash would put the common start of their help on the line.
	found = slices.CompactFunc(found, func(a, b candidate) bool { return a.word == b.word })
	if len(found) > maxCandidates {
		// The last one stays, so that the start which a shell finds common to them is that of the whole list.
		found = slices.Delete(found, maxCandidates-1, len(found)-1)
	}
	lines := make([]string, len(found))
	for i, c := range found {
		lines[i] = strings.TrimSuffix(c.word+"\t"+helpLine(secrets.String(c.help)), "\t")
	}
	return lines
}

// isInert reports whether a word can do nothing on a command line, even without quotes. Bash inserts the common start
// of several candidates as it is, and each script evaluates the line at the next press of Tab.
func isInert(word string) bool {
	if len(word) > maxCandidateBytes || strings.HasPrefix(word, activeHelpPrefix) {
		return false
	}
	// What follows a space may become a word of its own.
	for part := range strings.SplitSeq(word, " ") {
		if part == "" || strings.ContainsAny(part[:1], "-=:") || strings.ContainsFunc(part, isShellSyntax) {
			return false
		}
	}
	return true
}

func isShellSyntax(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.,:/@+=", r)
}

// helpLine is short, and has none of the characters that start an expansion or an escape.
func helpLine(help string) string {
	line := sanitize.Line(markdown.Summary(help))
	line = strings.NewReplacer("$", "", "`", "", `\`, "").Replace(line)
	return ansi.Truncate(strings.TrimSpace(line), maxHelpWidth, "…")
}
