//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestASmallTerminalShowsEveryToolAndSixTabs(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile,
		"files", Stdio(),
		"retired", With(Stdio(), `"disabled": true`),
		"github", Stdio(),
		"browser", Stdio(),
		"postgres", Stdio())
	term := m.openAt(80, 24).sees("Loaded 60", "Chat  ● files 15  ● github 15  ● browser 15  ● postgres 15")
	// These are the first and the last of its 15 tools.
	term.press(enter).sees("enter call", "│› echo", "│  log")
	Lacks(t, term.screen(), " …")
}

func TestADialogStandsAboveADimmedView(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "files", Stdio())
	term := m.open().sees("Loaded 15", "STATUS")
	term.press("x").sees("╭─ Remove files? ─", "╰─ enter remove · esc back ─")
	Contains(t, term.wholeScreen(), "STATUS")
	Lacks(t, term.screen(), "STATUS")
	term.back("STATUS")
}
