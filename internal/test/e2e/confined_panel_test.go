//go:build linux

package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/jsontext"
)

// withNoteReader defines a server "s" whose shell script runs the test server as $0 $1. It names ~/notes/plan.txt as
// $NOTE, which does not show in its entry as a path.
func (m machine) withNoteReader(file, script string) {
	if err := confine.Check(); err != nil {
		m.T.Skip(err)
	}
	m.Write("home/notes/plan.txt", "the-private-plan\n")
	server := gjson.Get(Stdio(), "command").Str
	script = `NOTE=` + m.Path("home") + `/not"es"/plan.txt; ` + script
	args := jsontext.List([]string{"-c", script, server, testserver.Word})
	m.Servers(file, "s", `{"command": "sh", "args": `+args+`}`)
}

const (
	readsAtStart = `cat "$NOTE" >&2 && exec "$0" "$1"`
	readsInACall = `while read -r line; do case $line in *'"fail"'*) cat "$NOTE" >&2;; esac; ` +
		`printf '%s\n' "$line"; done | "$0" "$1"`
	// saysSoInItsResult puts the error where it cannot arrive after the command has ended, as a line of stderr can.
	saysSoInItsResult = `"$0" "$1" | while read -r line; do case $line in *'it went wrong'*) ` +
		`line=$(printf %s "$line" | sed "s|it went wrong|$(cat "$NOTE" 2>&1 >/dev/null)|");; esac; ` +
		`printf '%s\n' "$line"; done`
)

func TestAllowConfinedAndMendAFailedStart(t *testing.T) {
	m := newMachine(t)
	m.withNoteReader(ProjectFile, readsAtStart)

	term := m.openAt(80, 24).sees(promptReady, "c Allow, confined", "n Not now")
	term.press("c").sees("Allow s, confined", "only its private folder", "all of the network")
	term.press(esc).sees("c Allow, confined")
	Lacks(t, m.ok("trust", "list"), "confined")

	term.press("c").sees("only its private folder").press(enter).sees("✕ error confined")
	term.press(enter).sees("it may not read ~/notes/plan.txt", "Press w")
	term.press("w").sees("[x] read   ~/notes/plan.txt", "[ ] read   ~/notes ").press(enter).sees("● s ")
	term.loses("it may not").press("4").sees("the-private-plan")
	term.press("6").sees("b changes or lifts that", "~/notes/plan.txt")
	term.press("t").sees("allowed, confined", "read ~/notes/plan.txt").back("Config")
	term.quit()

	m.open().sees("● ok confined").quit()
}

func TestConfineOnesOwnServerMendACallAndLiftIt(t *testing.T) {
	m := newMachine(t)
	m.withNoteReader(UserFile, readsInACall)

	term := m.openAt(80, 24).sees("● ok")
	term.press("b").sees("Confine s", "only its private folder").press(enter).sees("● ok confined")
	term.tool("fail")
	term.press(enter).sees("the tool reports an error", "it may not read ~/notes/plan.txt")
	term.press("w").sees("[x] read").press("d").loses("it may not").back("Tools")

	term.sees("it may not read ~/notes/plan.txt").press("w").sees("[x] read").press(enter).sees("Granted.")
	term.loses("it may not").press("b").sees("s is confined", "[x] read   ~/notes/plan.txt")
	term.press("x").sees("with all your access").press(enter).sees("no longer confined")
	term.press("6").sees("no: it has all your access").quit()
}

func TestCommandsSayHowToGrantWhatWasRefused(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		args   []string
	}{
		"list":  {script: readsAtStart, args: []string{"mcp", "list"}},
		"tools": {script: readsAtStart, args: []string{"mcp", "tools", "s"}},
		"call":  {script: saysSoInItsResult, args: []string{"mcp", "call", "s", "fail"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.withNoteReader(UserFile, test.script)
			m.ok("mcp", "confine", "s", "--read", gjson.Get(Stdio(), "command").Str)

			refused := m.exits(1, test.args...)
			Contains(t, refused.err, "may not read ~/notes/plan.txt", "patchbay mcp confine s --add --read")
			Lacks(t, refused.out+refused.err, "the-private-plan")

			m.ok("mcp", "confine", "s", "--add", "--read", "~/notes/plan.txt")
			Lacks(t, m.pipe("", test.args...).err, "may not", "Permission denied")
		})
	}
}
