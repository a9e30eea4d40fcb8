package link

import (
	"strings"
	"testing"
)

func TestLastWordsKeepTheCauseOfACrash(t *testing.T) {
	many := func(line string) string { return strings.Repeat(line+"\n", 2*exitTailLines) }
	const ownFrame = "    at start (file:///app/main.js:3:1)"
	tests := map[string]struct {
		stderr, first string
		lines         int
	}{
		"frames of Node": {
			stderr: "main.ts:5\nSyntaxError: x\n" + many("    at load (node:internal/esm:1:2)") + ownFrame,
			first:  "main.ts:5",
			lines:  3,
		},
		"a deep stack": {stderr: "Error: x\n" + many(ownFrame) + "bye", first: "Error: x", lines: exitStackFrames + 2},
		"an error with many fields": {
			stderr: "Error: old\nError: x\n" + many("  field: 1,") + "Node.js v24.1.0",
			first:  "Error: x",
			lines:  exitTailLines,
		},
		"Go": {
			stderr: "panic: x\n" + many("main.run()") + "exit status 2",
			first:  "panic: x",
			lines:  exitTailLines,
		},
		"an outlived error": {stderr: "Error: x\n" + many("busy") + "bye", first: "busy", lines: exitTailLines},
		"prose":             {stderr: "at least one key", first: "at least one key", lines: 1},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			stderr := strings.Split(test.stderr, "\n")
			got := lastWords(stderr)
			equal(t, got[0], test.first)
			equal(t, got[len(got)-1], stderr[len(stderr)-1])
			equal(t, len(got), test.lines)
		})
	}
}
