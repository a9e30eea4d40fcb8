//go:build unix

package e2e

import (
	"fmt"
	"testing"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

const (
	watchedScript   = Project + "/dev/server.sh"
	generatedSource = Project + "/dev/generated.py"
)

// writeWatchedServer writes a script that lists the tools. As it starts it writes data beside itself, and writes
// generated.py again once that is there.
func (m machine) writeWatchedServer(tools string) {
	const script = "cd %q\necho $$ >> starts.log\necho '%s' > tools.json\n" +
		"[ ! -f generated.py ] || echo same > generated.py\nexec %q %s -tool-file tools.json\n"
	m.Write(watchedScript, fmt.Sprintf(script, m.Path(Project+"/dev"), tools, testBinary(m.T), testserver.Word))
}

func TestWatchShowsHowToolsChangedSinceTheLastListThatWorked(t *testing.T) {
	m := newMachine(t)
	m.writeWatchedServer(`[{"name":"first"},{"name":"second","description":"Old words."},{"name":"third"}]`)
	term := m.open("--watch", "dev", "--", "sh", "dev/server.sh")
	term.sees("Loaded 3")
	m.Write(generatedSource, "same\n")
	term.sees("generated.py: its tools are the same", "Old words.").press("j").sees("› second")

	m.Write(watchedScript, "echo SyntaxError >&2; exit 1")
	term.sees("It did not start after the change to dev/server.sh", "SyntaxError")

	m.writeWatchedServer(`[{"name":"first"},{"name":"second","inputSchema":{"required":["id"]}}]`)
	term.sees("2 breaking", "✕ second: input.id was added, and is required", "✕ third was removed", "› second")
	Lacks(t, term.screen(), "! changed", "last accepted")
	term.quit()
}

func TestWatchRestartsOnlyTheConfiguredServerThatRunsFromThePath(t *testing.T) {
	m := newMachine(t)
	m.writeWatchedServer(`[{"name":"first"}]`)
	own := fmt.Sprintf(`{"command":"sh","args":[%q]}`, m.Path(watchedScript))
	m.Servers(UserFile, "dev", own, "other", m.Recorded("events"))
	term := m.open("--watch", ".").sees("Loaded 16")
	m.Write(generatedSource, "same\n")
	term.sees("its tools are the same")
	m.writeWatchedServer(`[{"name":"first"},{"name":"second"}]`)
	term.sees("dev: Restarted for dev/server.sh: 1 change to its tools.").quit()
	Equal(t, len(m.Started("events")), 1)

	later := m.exits(0, "mcp", "list")
	Contains(t, later.out+later.err, "1 tool changed")
}

func TestWatchTellsOfAServerThatWorksForTheFirstTime(t *testing.T) {
	m := newMachine(t)
	m.Write(watchedScript, "exit 1")
	m.Servers(UserFile, "dev", fmt.Sprintf(`{"command":"sh","args":[%q]}`, m.Path(watchedScript)))
	term := m.open("--watch", ".").sees("1 failed")
	m.writeWatchedServer(`[{"name":"first"}]`)
	term.sees("dev: Started after the change to dev/server.sh.").quit()
}

func TestWatchExplainsWhatItCannotDo(t *testing.T) {
	m := newMachine(t)
	_, remote := m.Listen(testserver.Options{})
	m.Servers(UserFile, "a", Stdio(), "b", Stdio(), "far", Remote(remote.URL+"/mcp"))
	for request, want := range map[string]string{
		"missing":   "--watch missing: there is no such file or folder",
		"a=missing": "there is no such file or folder",
		".":         "--watch SERVER=PATH with one of a, b",
		"far=.":     "remote server",
		"c=.":       `there is no server "c"`,
	} {
		Contains(t, m.exits(1, "--watch", request).err, want)
	}
	Contains(t, m.exits(2, "--watch", ".", "-n", "hello").err, "--watch is for the panel")
}
