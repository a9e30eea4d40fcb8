//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp"
	"patchbay/mcp/shared"
)

func TestAGrantOfTheHomeLeavesOutTheGrantsAndTheHoldersFiles(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	m.share("s")
	m.sharedPID()
	// The script names each step that worked, and so is no server.
	const script = `cd "$0"
		cat confined.json >/dev/null && echo read >>"$1"
		true >>confined.json && echo write >>"$1"
		ls shared >/dev/null && echo list >>"$1"
		true >shared/new && echo create >>"$1"
		echo end >>"$1"`
	state := filepath.Dir(m.Path(confinementsFile))
	args := jsontext.List([]string{"-c", script, state, m.Path("home/out/worked")})
	m.Servers(UserFile, "s", m.Recorded(startsFile), "probe", `{"command": "/bin/sh", "args": `+args+`}`)
	worked := func() []string {
		m.Write("home/out/worked", "")
		m.exits(1, "mcp", "tools", "probe")
		return slices.Compact(slices.Sorted(strings.FieldsSeq(m.Read("home/out/worked"))))
	}

	m.ok("mcp", "confine", "probe", "--write", "~")
	Equal(t, worked(), []string{"end"})
	m.ok("mcp", "confine", "probe", "--off")
	Equal(t, worked(), []string{"create", "end", "list", "read", "write"})
}

func TestTheHoldersSocketIsHiddenWhereverItLies(t *testing.T) {
	for _, dir := range []string{"/short", "/" + strings.Repeat("long", 30)} {
		home := NewWorld(t).Home()
		home.Dir = dir
		socket := textfile.Resolve(shared.Client{Home: home}.Socket())
		holdsSocket := func(folder string) bool { return textfile.Within(folder, socket) }
		Equal(t, slices.ContainsFunc(mcp.HiddenFromConfined(home), holdsSocket), true)
	}
}
