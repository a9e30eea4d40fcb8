package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"patchbay/internal/agent/threads"
	"patchbay/internal/text/redact"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	maxDiffRows = 12
	// maxRowsPerDiffLine keeps one long line from taking all the rows.
	maxRowsPerDiffLine = 3
	// diffContext is how many unchanged lines are shown on each side of a changed one.
	diffContext = 1
)

// diffLine is a line of a hunk. Its number is the one in the new file, unless the line was removed.
type diffLine struct {
	sign   byte
	number int
	text   string
}

func (l diffLine) isChanged() bool { return l.sign != ' ' }

func changeCounts(change *threads.Change) ui.Line {
	added := ui.S(themes.OK, "+"+strconv.Itoa(change.Added))
	if change.Removed == 0 {
		return ui.Line{added}
	}
	return ui.Line{added, ui.Error(" -" + strconv.Itoa(change.Removed))}
}

// diffRows shows the first lines of a change with their numbers, and says how many changed lines are left out.
func diffRows(change *threads.Change, secrets *redact.Redactor, width int) []ui.Line {
	lines := nearChanges(parseDiff(secrets.String(change.Diff)))
	lines = lines[:min(len(lines), maxDiffRows)]
	digits := 0
	for _, line := range lines {
		digits = max(digits, len(strconv.Itoa(line.number)))
	}
	var rows []ui.Line
	unshown := change.Added + change.Removed
	for _, line := range lines {
		if len(rows) >= maxDiffRows {
			break
		}
		rows = append(rows, line.rows(digits, width)...)
		if line.isChanged() {
			unshown--
		}
	}
	if unshown > 0 {
		rows = append(rows, leftOut(ui.Count(unshown, "more changed line")))
	}
	return rows
}

func (l diffLine) rows(digits, width int) []ui.Line {
	number := ui.Faint(fmt.Sprintf("%*d ", digits, l.number))
	text := string(l.sign) + " " + expandTabs(l.text)
	if !l.isChanged() {
		return []ui.Line{{number, ui.Muted(text)}}
	}
	role := themes.OK
	if l.sign == '-' {
		role = themes.Error
	}
	rows := ui.Line{number, ui.S(role, text)}.Wrap(width, digits+len(" + "))
	if len(rows) > maxRowsPerDiffLine {
		last := maxRowsPerDiffLine - 1
		rows[last] = append(rows[last].Truncate(width-1), ui.Faint("…"))
		rows = rows[:maxRowsPerDiffLine]
	}
	return rows
}

func parseDiff(unified string) []diffLine {
	var lines []diffLine
	var oldNumber, newNumber int
	inHunk := false
	for line := range strings.Lines(unified) {
		text := strings.TrimRight(line[1:], "\r\n")
		switch sign := line[0]; {
		case sign == '@':
			inHunk = true
			oldNumber = hunkStart(line, "-")
			newNumber = hunkStart(line, "+")
		case !inHunk:
			// The header names the file, as the call's title does.
		case sign == '-':
			lines = append(lines, diffLine{sign: sign, number: oldNumber, text: text})
			oldNumber++
		case sign == '+':
			lines = append(lines, diffLine{sign: sign, number: newNumber, text: text})
			newNumber++
		case sign == ' ':
			lines = append(lines, diffLine{sign: sign, number: newNumber, text: text})
			oldNumber++
			newNumber++
		}
	}
	return lines
}

// firstChangedLine is 0 for a diff that changes none.
func firstChangedLine(unified string) int {
	for _, line := range parseDiff(unified) {
		if line.isChanged() {
			return line.number
		}
	}
	return 0
}

// hunkStart reads the number after a sign in a line such as "@@ -3,2 +3,4 @@".
func hunkStart(header, sign string) int {
	_, rest, _ := strings.Cut(header, sign)
	digits := strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
	number, _ := strconv.Atoi(digits) // Without a number, the lines count from 0.
	return number
}

func nearChanges(lines []diffLine) []diffLine {
	var kept []diffLine
	for i, line := range lines {
		around := lines[max(i-diffContext, 0):min(i+diffContext+1, len(lines))]
		if slices.ContainsFunc(around, diffLine.isChanged) {
			kept = append(kept, line)
		}
	}
	return kept
}
