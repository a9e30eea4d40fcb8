package cli

import (
	"slices"
	"strings"
	"time"

	"patchbay/mcp"
	"patchbay/mcp/journal"
)

const (
	// shownLogLines is enough for a usual stack trace.
	shownLogLines = 40
	// A server's stderr is a pipe of its own, so its lines may come after the reply. A command waits until the pipe
	// has been quiet for logQuietDelay, and for logWaitLimit at most.
	logQuietDelay = 50 * time.Millisecond
	logWaitLimit  = 300 * time.Millisecond
)

// awaitQuiet gives the servers' last lines time to arrive.
func awaitQuiet(hub *mcp.Hub) {
	limit := time.After(logWaitLimit)
	for {
		select {
		case <-hub.Changed.Next():
		case <-time.After(logQuietDelay):
			return
		case <-limit:
			return
		}
	}
}

// showServerLog prints the end of what a server wrote, less the last lines if the failure quotes those.
func showServerLog(console *console, log journal.View[journal.Line], failure error) {
	lines, isPartial := lastLogLines(log)
	message := errorText(failure)
	for len(lines) > 0 && strings.Contains(message, strings.TrimSpace(lines[len(lines)-1].Text)) {
		lines = lines[:len(lines)-1]
	}
	if len(lines) == 0 {
		return
	}
	if isPartial {
		console.warn("The end of what the server wrote (--verbose shows all):")
	} else {
		console.warn("The server wrote:")
	}
	for _, line := range lines {
		console.warn("%s", describeLogLine(line))
	}
}

// lastLogLines leaves out patchbay's own notes.
func lastLogLines(log journal.View[journal.Line]) (lines []journal.Line, isPartial bool) {
	for i := log.Len - 1; i >= 0; i-- {
		line := log.At(i)
		if line.Source == journal.Patchbay {
			continue
		}
		if len(lines) == shownLogLines {
			isPartial = true
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return lines, isPartial
}

// describeLogLine marks every line with its source, so that none can pass for patchbay's own.
func describeLogLine(line journal.Line) string {
	prefix := "  " + line.Source + " | "
	return prefix + strings.ReplaceAll(line.Text, "\n", "\n"+prefix)
}
