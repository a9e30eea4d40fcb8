//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

func TestAllowingAChangedEntryConfinedKeepsItsGrantsUnlessOthersAreGiven(t *testing.T) {
	m := withRecordedServer(t, ProjectFile)
	m.ok("trust", "allow", "s", "--confined", "--read", "~/out")
	m.Servers(ProjectFile, "s", m.Recorded(startsFile, "-tools", "1"), "other", Stdio())

	renewed := m.exits(0, "trust", "allow", "s", "other", "--confined")
	Lacks(t, renewed.err, "No longer granted")
	Contains(t, renewed.out, "read ~/out")
	approvals := gjson.Get(m.ok("trust", "list", "--json"), "approvals")
	Equal(t, approvals.Get(`#(name=="s").grants.read.0`).Str, m.Path("home/out"))
	Equal(t, approvals.Get(`#(name=="other").grants.read.#`).Raw, "0")
	Lacks(t, m.ok("mcp", "list"), "untrusted")

	replaced := m.exits(0, "trust", "allow", "s", "--confined", "--network")
	Contains(t, replaced.err, "No longer granted: --read '~/out'")

	m.ok("trust", "revoke", "s")
	Contains(t, m.ok("trust", "allow", "s", "--confined"), "Network: none")
}

func TestAGrantThatBecameALinkIsAFaultAndIsNotFollowed(t *testing.T) {
	m := withRecordedServer(t, ProjectFile)
	m.Write("home/notes/a", "")
	m.ok("trust", "allow", "s", "--confined", "--read", "~/notes")
	Must(t, os.Rename(m.Path("home/notes"), m.Path("home/moved")))
	Must(t, os.Symlink("moved", m.Path("home/notes")))

	Contains(t, m.exits(1, "doctor").out, "through the link", "without --add")
	m.ok("trust", "allow", "s", "--confined")
	Contains(t, m.exits(1, "mcp", "list").out, "through the link")

	m.ok("mcp", "confine", "s", "--read", "~/notes")
	Contains(t, m.ok("doctor"), ", confined")
}

func TestAServerThatMissesTheNetworkSaysHowToGrantAHost(t *testing.T) {
	m := newMachine(t)
	const lookUpFails = `$(echo getaddrinfo EAI_AGAIN a.invalid)`
	m.withNoteReader(UserFile, strings.Replace(saysSoInItsResult, `$(cat "$NOTE" 2>&1 >/dev/null)`, lookUpFails, 1))
	Lacks(t, m.exits(1, "mcp", "call", "s", "fail").err, "has no network")

	m.ok("mcp", "confine", "s", "--read", gjson.Get(Stdio(), "command").Str)
	Contains(t, m.exits(1, "mcp", "call", "s", "fail").err, "has no network", "mcp confine s --add --host HOST")

	term := m.openAt(80, 24).sees("● ok confined")
	term.tool("fail")
	term.press(enter).sees("the tool reports an error", "it has no network", "press b on the server")
	term.back("Tools").loses("it has no network").quit()

	m.ok("mcp", "confine", "s", "--add", "--network")
	Lacks(t, m.exits(1, "mcp", "call", "s", "fail").err, "has no network")
}
