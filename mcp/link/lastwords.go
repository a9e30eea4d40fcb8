package link

import "slices"

const (
	// exitSearchLines is how far back in stderr the cause of an exit is looked for.
	exitSearchLines = 200
	// exitTailLines is how many lines of stderr an ExitError holds.
	exitTailLines = 12
	// exitStackFrames is how many of those lines one stack may take.
	exitStackFrames = 3
)

// lastWords chooses the lines of stderr that explain an exit. Node and Go print the cause before the stack, so the
// last lines alone would often lack it.
func lastWords(stderr []string) []string {
	lines := shortenStacks(stderr)
	if len(lines) <= exitTailLines {
		return lines
	}
	earlier := lines[:len(lines)-exitTailLines]
	tail := lines[len(earlier):]
	// Without the mark of a crash, an earlier error may be one that the server outlived.
	if slices.ContainsFunc(tail, namesCrashCause) || !slices.ContainsFunc(lines, marksCrash) {
		return tail
	}
	for _, line := range slices.Backward(earlier) {
		if namesCrashCause(line) {
			return slices.Concat([]string{line}, tail[1:])
		}
	}
	return tail
}

// shortenStacks keeps the first frames of each stack that are not the runtime's own.
func shortenStacks(lines []string) []string {
	var kept []string
	frames := 0
	for _, line := range lines {
		switch {
		case !isStackFrame(line):
			frames = 0
			kept = append(kept, line)
		case frames < exitStackFrames && !isRuntimeFrame(line):
			frames++
			kept = append(kept, line)
		}
	}
	return kept
}
