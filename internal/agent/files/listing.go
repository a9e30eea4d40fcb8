package files

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"patchbay/internal/agent/tools"
)

const (
	maxListed       = 1000
	maxSkippedNamed = 10
)

// skipReason is why a search passes over a file or a folder. The model is told of them in this order.
type skipReason int

const (
	skipSecret skipReason = iota
	skipLarge
	skipLongLine
	skipBinary
	skipUnreadable
	skipLink
	skipBulk
	skipIgnored
	skipFolder
)

func (r skipReason) String() string {
	return [...]string{
		skipSecret:     "may hold secrets",
		skipLarge:      fmt.Sprintf("over %d MiB, searched only when given as path", maxSearchedBytes>>20),
		skipLongLine:   fmt.Sprintf("the rest, from a line of over %d MiB on", maxSearchedBytes>>20),
		skipBinary:     "binary",
		skipUnreadable: "unreadable",
		skipLink:       "link, followed only when given as path",
		skipBulk:       "entered only when given as path",
		skipIgnored:    "ignored by git, searched only when given as path",
		skipFolder:     "a folder; end the pattern in /* for its files",
	}[r]
}

// listing gathers lines up to a limit, and says what is missing from them.
type listing struct {
	lines   []string
	full    bool
	skipped map[skipReason][]string
	// withheld means that something was left out whose name may not be told.
	withheld bool
}

// add returns fs.SkipAll when there is no room for the line, which ends the walk.
func (l *listing) add(line string) error {
	if len(l.lines) == maxListed {
		l.full = true
		return fs.SkipAll
	}
	l.lines = append(l.lines, line)
	return nil
}

func (l *listing) skip(why skipReason, at place) {
	if l.skipped == nil {
		l.skipped = map[skipReason][]string{}
	}
	// A link to a folder is met both as a folder that is not entered and as a file that is not read.
	names := l.skipped[why]
	if names == nil || names[len(names)-1] != at.shown() {
		l.skipped[why] = append(names, at.shown())
	}
}

// result returns the lines, and after them a note on each kind of thing that is missing.
func (l *listing) result() tools.Result {
	lines := l.lines
	if lines == nil {
		lines = []string{"Nothing was found."}
	}
	if l.full {
		lines = append(lines, fmt.Sprintf("[Stopped at %d; there are more. Narrow the search.]", maxListed))
	}
	for _, why := range slices.Sorted(maps.Keys(l.skipped)) {
		lines = append(lines, fmt.Sprintf("[Skipped (%s): %s]", why, firstNames(l.skipped[why])))
	}
	if l.withheld {
		lines = append(lines, "[Left out: files that are patchbay's own, or that a permission covers.]")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}
}

func firstNames(names []string) string {
	if len(names) <= maxSkippedNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxSkippedNamed], ", "), len(names)-maxSkippedNamed)
}
