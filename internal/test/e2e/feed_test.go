//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	. "patchbay/internal/test/kit"
)

const clientRecords = "home/.deepagents/.state/patchbay/clients"

// seesPattern waits for the screen to match a pattern.
func (term *terminal) seesPattern(pattern string) *terminal {
	term.t.Helper()
	return term.until(pattern, regexp.MustCompile(pattern).MatchString)
}

func TestFeedShowsTheCallsAndProcessesOfOtherProgramsWhileTheyLive(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	m.exits(1, "mcp", "call", "a", "fail")
	term := m.openAt(140, 40).seesPattern(`command +a +fail +✕ error`).sees("No client is connected")
	term.seesPattern(`process +\d+ · \d+ MB`)

	editor := m.gateway("{}")
	editor.call("a_echo", `{"text":"private words"}`)
	started := m.Started("a")
	term.seesPattern(`editor +a +echo +✓`).seesPattern(`● editor .*shop +\d\d:\d\d +\d+ MB`)
	term.seesPattern(fmt.Sprintf(`a +pid %d +\d+ MB`, started[len(started)-1]))
	Lacks(t, term.screen(), "private words")

	Must(t, editor.cmd.Process.Kill())
	term.sees("No client is connected")
	left, err := os.ReadDir(m.Path(clientRecords))
	Must(t, err)
	Equal(t, len(left), 0)
}

func TestFeedFitsASmallTerminalAndSaysWhenItIsEmptyOrOff(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", Stdio())
	term := m.openAt(80, 24).sees("No calls yet")
	m.gateway("{}").call("a_echo", `{"text":"x"}`)
	term.seesPattern(`editor +a +echo +✓`).seesPattern(`● editor.* \d+ MB`)
	term.press("A").loses("─ Servers").sees("─ Clients", "pid ").back("─ Servers")

	m.ok("activity", "clear")
	term.sees("No calls yet")
	m.ok("activity", "off")
	term.sees("Recording is off", "patchbay activity on")
}

func TestFeedShowsAClientOverHTTP(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", Stdio())
	term, entry := m.listening()
	postCall(entry, "a_echo", `{"text":"x"}`)
	term.seesPattern(`a +echo +✓`).seesPattern(`a +pid \d+ +\d+ MB`)
}

func TestFeedMarksASharedServerAndShowsItsOneProcess(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	m.share("a")
	term := m.openAt(140, 40).sees("● ok shared")
	m.gateway("{}").call("a_echo", `{"text":"x"}`)
	pid := m.Started("a")[0]
	term.seesPattern(fmt.Sprintf(`process +%d · \d+ MB · shared`, pid))
	term.seesPattern(fmt.Sprintf(`a +shared +pid %d +\d+ MB`, pid))
}
