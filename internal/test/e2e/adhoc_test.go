//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

// withDevServer writes the script ./dev.sh into the project. It runs the test server, which records itself in "dev".
func (m machine) withDevServer() {
	server := testBinary(m.T) + " " + testserver.Word + " -record " + m.Path("dev")
	m.Write(Project+"/dev.sh", "#!/bin/sh\nexport WORDS=\"$*\"\nexec "+server+"\n")
	m.Servers(UserFile, "mine", m.Recorded("mine"))
	m.Servers(ProjectFile, "theirs", m.Recorded("theirs"))
}

func TestACommandStandsForTheServer(t *testing.T) {
	m := newMachine(t)
	m.withDevServer()
	m.Env = append(m.Env, "PASSED=on")
	for verb, want := range map[string]string{"list": "ad hoc", "tools": "say", "resources": "dev", "prompts": "dev"} {
		Contains(t, m.ok("mcp", verb, "--", "./dev.sh"), want)
	}
	Equal(t, m.ok("mcp", "call", "say", "text=hi", "--", "sh", "dev.sh", "--json"), "hi\n")

	process := gjson.Parse(m.ok("mcp", "call", "whoami", "-e", "A=b", "-e", "PASSED", "--", "./dev.sh", "${X}", "~"))
	Equal(t, process.Get("dir").Str, m.Path(Project))
	Contains(t, process.Get("env").Raw, `"A=b"`, `"PASSED=on"`, `"WORDS=${X} ~"`)

	Contains(t, m.exits(1, "mcp", "call", "nonesuch", "--", "./dev.sh").err, "`patchbay mcp tools -- ./dev.sh`")
	Equal(t, m.Read("mine")+m.Read("theirs"), "")
}

func TestACommandThatEndsCleanlyIsToldToRunAServer(t *testing.T) {
	m := newMachine(t)
	const advice = "Check that the command runs an MCP server"
	Contains(t, m.exits(1, "mcp", "tools", "--", "sh", "-c", "read line").err, advice, "exit 0")
	Lacks(t, m.exits(1, "mcp", "tools", "--", "sh", "-c", "read line; exit 3").err, advice)
}

func TestTwoDashesStillEndTheOptions(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "-dashed", Stdio(), "plain", Stdio())
	Equal(t, m.ok("mcp", "call", "--", "-dashed", "say", "text=a"), "a\n")
	Equal(t, m.ok("mcp", "call", "--", "plain", "say", "text=a"), "a\n")
	Contains(t, m.ok("mcp", "tools", "--", "-dashed"), "say")
}

func TestAURLStandsForTheServer(t *testing.T) {
	const secret = "hunter2hunter2"
	m := newMachine(t)
	handler := testserver.NewHTTP(testserver.Options{})
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != secret {
			http.Error(w, "no such key at "+r.URL.String(), http.StatusTeapot)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { Unplug(remote) })
	address := remote.URL + "/mcp"
	m.Write(DotEnv, "KEY="+secret)
	Equal(t, m.ok("mcp", "call", address, "say", "text=hi", "-H", "X-Api-Key: ${KEY}"), "hi\n")

	refused := m.exits(1, "mcp", "list", address+"?token="+secret)
	Contains(t, refused.out, "418")
	Lacks(t, refused.out+refused.err, secret)
}

func TestAURLHasALoginOfItsOwn(t *testing.T) {
	m := newMachine(t)
	address := m.Issuer().URL + "/mcp"
	// The configured server has the very name that is derived from the address.
	m.Servers(UserFile, "local", Remote(address))
	m.logIn(m.byPaste, "local")
	Contains(t, m.exits(1, "mcp", "tools", address).err, "`patchbay mcp login "+address+"`")
	Contains(t, m.exits(1, "mcp", "list", address).out, "`patchbay mcp login "+address+"`")

	m.logIn(m.byPaste, address)
	Equal(t, m.ok("mcp", "call", address, "say", "text=in"), "in\n")
	Contains(t, m.ok("mcp", "logout", address), "revoked and deleted")
	m.exits(1, "mcp", "tools", address)
	// A logout that cannot reach the server deletes no other login either.
	m.exits(1, "mcp", "logout", address, "-H", "A: ${UNSET}")
	Lacks(t, m.pipe("", "mcp", "logout", "local").out, "no saved login")
}

func TestThePanelOpensOnACommandAndSavesIt(t *testing.T) {
	const secret = "hunter2hunter2"
	m := newMachine(t)
	m.withDevServer()
	term := m.open("--", "./dev.sh", "${X}").sees("whoami", "save server")
	term.press("d").sees("Press S to save it first")

	term.tool("whoami")
	term.press(enter).sees("done")
	shell := exec.Command("sh", "-c", filepath.Dir(term.cmd.Path)+"/"+term.copied("c"))
	shell.Dir = term.cmd.Dir
	shell.Env = m.Env
	output, err := shell.Output()
	Must(t, err)
	Contains(t, string(output), `"WORDS=${X}"`)
	term.quit()

	term = m.open("--", "./dev.sh", "${X}", "--token", secret).sees("whoami")
	term.press("6").sees("the command line", "--token")
	before := len(m.Started("dev"))
	term.press("S").sees("as an entry").press("2", enter).sees("${MCP_DEV2_TOKEN}")
	term.press(enter).sees("Add dev2?", "cwd")
	term.press(enter).sees("Added dev2")
	Eventually(t, "the entry to run alone", func() bool {
		started := m.Started("dev")
		return len(started) == before+1 && running(started[before]) && !slices.ContainsFunc(started[:before], running)
	})
	Lacks(t, term.output(), secret, "theirs")
	term.quit()
	Equal(t, m.Read("mine")+m.Read("theirs"), "")
	Contains(t, m.ok("mcp", "call", "dev2", "whoami"), `"WORDS=${X} --token`)
}

func TestASavedURLKeepsItsLogin(t *testing.T) {
	m := newMachine(t)
	address := m.Issuer().URL + "/mcp"
	m.logIn(m.byPaste, address)
	term := m.open(address).sees("whoami")
	term.press("S").sees("as an entry").press("2", enter).sees("Add local2?")
	term.press(enter).sees("Added local2", "Loaded 15")
	term.quit()
	Equal(t, m.ok("mcp", "call", "local2", "say", "text=in"), "in\n")
	m.exits(1, "mcp", "tools", address)
}
