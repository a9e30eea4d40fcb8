//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestPanelShowsEveryServerLive(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile,
		"fs", m.Recorded("events", "-odd"),
		"db", Stdio("-fail", "missing DATABASE_URL"),
		"slow", Stdio("-slow", "1m"))
	term := m.open().sees("✓ Loaded 17 MCP tools", "1 failed", "1 connecting", "exit 3: missing DATABASE_URL")
	term.press("?").sees("Next tab")
	term.press(esc).loses("Next tab")

	// Restart the first server.
	term.press("r")
	Eventually(t, "a restart", func() bool { return len(m.Started("events")) == 2 })
	term.sees("✓ Loaded 17")

	// Its tools are shown, with their escapes as text.
	term.press(enter).sees("1 Tools", "Returns its arguments.", `"type": "object"`)
	term.press("/", "owned").sees("1 of 17", `\x1b]0;owned\x07`, "工具 😀")
	term.press(enter)

	// The failed server shows what it printed.
	term.press(tab).sees("starting up", "Press r to try now")
	term.press(shiftTab, shiftTab, shiftTab).sees("STATUS")
	term.quit()
	Lacks(t, term.output(), "\x1b]0;owned")
	Equal(t, term.emulator.IsAltScreen(), false)
}

func TestTabsScrollAndTakeClicks(t *testing.T) {
	m := newMachine(t)
	var servers []string
	for i := range 30 {
		servers = append(servers, fmt.Sprint("server-", i), `{"command": "no-such-program"}`)
	}
	m.Servers(UserFile, servers...)
	term := m.openAt(80, 24).sees("server-0", " ›")
	tabBar := func(screen string) string { return strings.Split(screen, "\n")[1] }
	seesTab := func(want string) {
		t.Helper()
		term.until(want, func(screen string) bool { return strings.Contains(tabBar(screen), want) })
	}

	// Click on a tab, and turn the wheel in the Overview.
	// The column is taken from the frame that has the tab, since the first frame is erased and drawn again.
	var before string
	term.until("the second server's tab", func(screen string) bool {
		var found bool
		before, _, found = strings.Cut(tabBar(screen), "server-1")
		return found
	})
	click := fmt.Sprintf("\x1b[<0;%d;2M", len([]rune(before))+2)
	const wheelDown = "\x1b[<65;5;8M"
	term.press(click).sees("1 Tools")
	term.press(esc).sees("› server-1")
	term.press(strings.Repeat(wheelDown, 24)).sees("╭─ server-25")

	// The bar scrolls to the last tab, and keeps it in view at any size.
	term.press(shiftTab)
	seesTab("server-29")
	seesTab("‹ ")
	term.resize(200, 60)
	seesTab("server-29")
	term.resize(30, 8).sees("needs at least")
	term.quit()
}

func TestNoProcessOutlivesPatchbay(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{
		"quit":  0,
		"TERM":  syscall.SIGTERM,
		"HUP":   syscall.SIGHUP,
		"panic": syscall.SIGQUIT,
		"KILL":  syscall.SIGKILL,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Servers(UserFile, "a", m.Recorded("pids", "-stubborn"), "b", m.Recorded("pids", "-stubborn"))
			term := m.open().sees("Loaded 30")
			Eventually(t, "the grandchildren", func() bool { return len(m.Started("pids")) == 4 })
			Equal(t, running(m.Started("pids")[0]), true)

			if signal == 0 {
				term.press("q")
			}
			Must(t, term.cmd.Process.Signal(signal))
			term.wait()

			Eventually(t, "every process to end", func() bool {
				return !slices.ContainsFunc(m.Started("pids"), running)
			})
			if signal != syscall.SIGKILL && signal != syscall.SIGQUIT {
				Equal(t, term.emulator.IsAltScreen(), false)
			}
		})
	}
}

func TestAKeyOrASignalAtTheFirstFrameCountsAsAtAnyOther(t *testing.T) {
	const enterAltScreen = "\x1b[?1049h"
	const leaveAltScreen = "\x1b[?1049l"
	m := newMachine(t)
	// Each way to end the panel is listed under the exit code that it must give.
	for code, end := range map[int]func(*terminal){
		0:                          func(term *terminal) { term.press(ctrlC) },
		128 + int(syscall.SIGTERM): func(term *terminal) { Must(t, term.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		for range 20 {
			term := m.open()
			// This spins, since a poll would miss the first moment.
			ctx := Context(t)
			for term.output() == "" {
				Must(t, ctx.Err())
			}
			end(term)
			Equal(t, term.wait(), code)
			Equal(t, strings.Count(term.output(), enterAltScreen), 1)
			Equal(t, strings.Count(term.output(), leaveAltScreen), 1)
		}
	}
}

func TestThemesFollowTheTerminalAndNoColor(t *testing.T) {
	const (
		darkAccent        = "38;2;122;184;255"
		lightAccent       = "38;2;11;95;196"
		gruvboxBackground = "48;2;40;40;40"
		backgroundIsWhite = "\x1b]11;rgb:ffff/ffff/ffff\a"
	)
	m := newMachine(t)
	term := m.open().sees("no MCP servers")
	paints := func(color string) {
		term.until(color, func(string) bool { return strings.Contains(term.output(), color) })
	}

	// The theme follows the terminal's background.
	paints(darkAccent)
	// The emulator's own answer, which is dark, may overtake one of these.
	term.until("the light theme", func(string) bool {
		term.press(backgroundIsWhite)
		return strings.Contains(term.output(), lightAccent)
	})

	// A key goes through the themes, and the choice is saved.
	for _, name := range []string{"dark", "light", "high-contrast", "catppuccin", "gruvbox"} {
		term.press("T").sees("Theme: " + name)
	}
	paints(gruvboxBackground)
	term.quit()
	Contains(t, m.Read(Settings), `theme = "gruvbox"`)

	m.Env = append(m.Env, "NO_COLOR=1")
	term = m.open().sees("no MCP servers")
	term.quit()
	Lacks(t, term.output(), "38;", "48;")
}

func TestCtrlCEndsTheEditorAndTermEndsBoth(t *testing.T) {
	m := newMachine(t).useEditor("echo editing; exec sleep 60")
	m.Servers(UserFile, "s", Stdio())
	term := m.open().sees("Loaded 15")
	term.press("e").sees("editing")
	term.press(ctrlC).sees("The editor failed", "● ok")
	term.press("e").loses("● ok")

	Must(t, term.cmd.Process.Signal(syscall.SIGTERM))
	Equal(t, term.wait(), 128+int(syscall.SIGTERM))
}

func TestSuspendHandsTheTerminalBack(t *testing.T) {
	m := newMachine(t)
	shell := m.command()
	shell.Env = append(shell.Env, "PS1=prompt> ", "P="+shell.Path)
	shell.Path = "/bin/sh"
	shell.Args = []string{"sh", "-i"}

	term := m.attach(shell, 100, 30).sees("prompt>")
	term.press("$P", enter).sees("no MCP servers")
	term.press(ctrlZ).sees("Stopped").loses("no MCP servers")
	term.press("fg", enter).sees("no MCP servers")
	term.press("q").loses("no MCP servers")
	term.press("exit", enter).wait()
}
