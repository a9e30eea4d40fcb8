// Package markdown lays out a model's answer, or a server's description, for the terminal.
package markdown

import (
	"strings"

	"patchbay/ui"
)

// Stream lays out text that grows. A block that is complete is laid out only once. Its zero value is ready.
type Stream struct {
	width int
	lines []ui.Line
	// settledBytes is the length of the complete blocks, and settledLines is the number of lines that they gave.
	settledBytes int
	settledLines int
	colors       highlighter
}

// Lines lays out text, which must start with the text of the call before. The result is valid until the next call.
func (s *Stream) Lines(text string, width int) []ui.Line {
	if s.width != width {
		*s = Stream{width: width}
	}
	s.lines = s.lines[:s.settledLines]
	for {
		rest := text[s.settledBytes:]
		end := blockEnd(rest)
		block := render(rest[:end], width, &s.colors)
		if len(s.lines) > 0 && len(block) > 0 {
			s.lines = append(s.lines, nil)
		}
		s.lines = append(s.lines, block...)
		if end == len(rest) {
			return s.lines
		}
		s.settledBytes += end
		s.settledLines = len(s.lines)
	}
}

// blockEnd finds the first line that follows a blank one, is not indented, and lies outside a code fence.
func blockEnd(text string) int {
	at := 0
	followsBlank := false
	fence := ""
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		isIndented := line[0] == ' ' || line[0] == '\t'
		if followsBlank && fence == "" && trimmed != "" && !isIndented {
			return at
		}
		fence = fenceAfter(fence, trimmed)
		followsBlank = trimmed == ""
		at += len(line)
	}
	return at
}

// fenceAfter returns the marks of the code fence that is open after a line, or "" if none is.
func fenceAfter(open, line string) string {
	rest := strings.TrimLeft(line, "`~")
	switch {
	case open == "" && (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")):
		return strings.TrimSuffix(line, rest)
	case open != "" && strings.HasPrefix(line, open) && rest == "":
		return ""
	default:
		return open
	}
}
