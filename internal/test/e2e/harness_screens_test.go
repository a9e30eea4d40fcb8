//go:build unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	. "patchbay/internal/test/kit"
)

// steady replaces what differs from run to run.
func steady(screen string) string {
	for _, rule := range []struct{ pattern, replacement string }{
		{pattern: `▐`, replacement: " "},
		{pattern: `\d\d:\d\d:\d\d`, replacement: "00:00:00"},
		{pattern: ` +[▁-▇]* ?(<?\d+ ms|\d+\.\d s) *`, replacement: " TIME "},
		{pattern: `(?m)^http://127.0.0.1:\d+/authorize.*(\n[^│\s]+)*`, replacement: "LINK"},
		{pattern: `127.0.0.1:\d+`, replacement: "127.0.0.1:PORT"},
		{pattern: `(?m)\(in .*`, replacement: "(in DIR"},
		{pattern: `process +\d+ · \d+ MB( in \d+ processes)? *`, replacement: "process PID · MEMORY "},
		{pattern: ` +\d+ MB`, replacement: " MEMORY"},
		{pattern: `process +\d+ *`, replacement: "process PID "},
		{pattern: `there: \S+`, replacement: "there: CODE"},
		{pattern: `│ +[▀▄█][ ▀▄█]{40,}│`, replacement: "│ LARGE CODE │"},
		{pattern: `expires in \d+:\d+\. *`, replacement: "expires in M:SS. "},
		{pattern: `(?m) +$`, replacement: ""},
	} {
		screen = regexp.MustCompile(rule.pattern).ReplaceAllString(screen, rule.replacement)
	}
	return screen + "\n"
}

// shows waits for the screen to be the one in a golden file.
func (term *terminal) shows(name string) *terminal {
	term.t.Helper()
	path := fmt.Sprintf("testdata/screens/%s-%dx%d.txt", name, term.emulator.Width(), term.emulator.Height())
	want, _ := os.ReadFile(path)
	// When the files are being rewritten, a screen counts as finished once so many polls have seen no change.
	const settledPolls = 40
	updating := os.Getenv("UPDATE_GOLDEN") != ""

	var last string
	var unchanged int
	Await(func() bool {
		screen := steady(term.screen())
		unchanged++
		if screen != last {
			last = screen
			unchanged = 0
		}
		return screen == string(want) || (updating && unchanged > settledPolls)
	})
	Golden(term.t, path, last)
	if term.t.Failed() {
		term.t.FailNow()
	}
	return term
}

// atBothSizes takes a journey in a small terminal and in a large one.
func atBothSizes(t *testing.T, journey func(m machine, open func(args ...string) *terminal)) {
	t.Parallel()
	for _, size := range [][2]int{{80, 24}, {140, 40}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			m := newMachine(t)
			journey(m, func(args ...string) *terminal { return m.openAt(size[0], size[1], args...) })
		})
	}
}
