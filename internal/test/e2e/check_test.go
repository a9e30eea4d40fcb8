//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

func TestCheckPassesASoundServerAndCallsNoListedTool(t *testing.T) {
	m := newMachine(t)
	_, remote := m.Listen(testserver.Options{Tools: 30, PageSize: 7})
	m.Servers(UserFile,
		"local", m.Recorded("record", "-page", "4"),
		"remote", Remote(remote.URL+"/mcp"),
		"off", With(Stdio(), `"disabled": true`))

	Contains(t, m.ok("mcp", "check"),
		"local: ✓ no faults", "remote: ✓ no faults", "30 tools", "Largest: ", "and 25 more", "off: skipped")
	Lacks(t, m.Read("record"), "write:")
	report := gjson.Parse(m.ok("mcp", "check", remote.URL+"/mcp", "--json"))
	Equal(t, report.Get("ok").Bool(), true)
	Equal(t, report.Get("servers.0.faults").Raw, "[]")
	Equal(t, report.Get(`servers.0.warnings.#(rule=="description").places.#`).Int(), 30)
}

func TestCheckSeesWhatTheClientRepairsAndTheFilterHides(t *testing.T) {
	m := newMachine(t)
	m.Write("tools.json", `[
		{"name": "fine", "inputSchema": {"type": "object"}},
		{"name": "twin", "inputSchema": {"type": "object"}}, {"name": "twin", "inputSchema": {"type": "object"}},
		{"name": "bad\u001b[2Jname", "inputSchema": {"type": "string"}}]`)
	m.Write("results.json", `{"patchbay/noSuchMethod": {}, "tools/call": {"content": []}, "prompts/list": []}`)
	odd := Stdio("-banner", "-tool-file", m.Path("tools.json"), "-results", m.Path("results.json"))
	m.Servers(UserFile, "odd", With(odd, `"allowedTools": ["fine"]`))

	got := m.exits(1, "mcp", "check", "odd").out
	Contains(t, got, "odd: ✕ 7 faults", "Test server ready", "Mend: Print logs", "name is used twice\n  tool twin",
		`tool bad\x1b[2Jname`, "inputSchema does not describe an object", "an unknown method gets a result",
		"a call of an unknown tool succeeds", "a result is not an object")
	Lacks(t, got, "\x1b")
}

func TestCheckMasksASecretOnStdout(t *testing.T) {
	m := newMachine(t)
	const key = "k3y-0123456789abcdef"
	m.Env = append(m.Env, "API_KEY="+key)
	script := `echo "using $API_KEY"; exec "$0" ` + testserver.Word
	got := m.exits(1, "mcp", "check", "--json", "-e", "API_KEY", "--", "sh", "-c", script, testBinary(t)).out
	Contains(t, got, "once: using ")
	Lacks(t, got, key)
}

func TestPythonIsToldToPrintAtOnceOnlyWhereItIsChecked(t *testing.T) {
	m := newMachine(t)
	script := `[ -z "$PYTHONUNBUFFERED" ] || echo "a stray print"; exec "$0" ` + testserver.Word
	server := []string{"--", "sh", "-c", script, testBinary(t)}
	Contains(t, m.exits(1, append([]string{"mcp", "check"}, server...)...).out, "once: a stray print")
	m.ok(append([]string{"mcp", "check", "-e", "PYTHONUNBUFFERED="}, server...)...)
	Lacks(t, m.ok(append([]string{"mcp", "call", "whoami"}, server...)...), "PYTHONUNBUFFERED=")

	m.Write("dev.py", "")
	term := m.open(append([]string{"--watch", m.Path("dev.py")}, server...)...).sees("Loaded 15")
	term.press("7").sees("once: a stray print").quit()
}

func TestCheckFailsWhenThereIsNothingToJudge(t *testing.T) {
	m := newMachine(t)
	Contains(t, m.exits(1, "mcp", "check").err, "no server to check")
	Contains(t, m.exits(2, "mcp", "check", "--update").err, "--snapshot")
	Contains(t, m.exits(2, "mcp", "check", "--snapshot", "").err, "needs a path")

	m.Servers(Project+"/.mcp.json", "theirs", m.Recorded("record"))
	Contains(t, m.exits(1, "mcp", "check").out, "theirs: ✕ not checked", "--trust-project-mcp")
	Equal(t, len(m.Started("record")), 0)
	m.ok("mcp", "check", "--trust-project-mcp")

	m.Servers(UserFile, "broken", Stdio("-fail", "no database"), "off", With(Stdio(), `"disabled": true`))
	broken := gjson.Get(m.exits(1, "mcp", "check", "broken", "--json").out, "servers.0")
	Equal(t, broken.Get("result").Str, "failed")
	Contains(t, broken.Get("error").Str, "no database")
	m.exits(1, "mcp", "check", "off")
	m.exits(1, "mcp", "check", "nobody")

	m.Write(UserFile, "{")
	m.exits(1, "mcp", "check", "--trust-project-mcp")
}

func TestCheckFailsOnlyOnABreakingChangeSinceItsSnapshot(t *testing.T) {
	m := newMachine(t)
	const first = `{"name": "get", "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}}}`
	second := strings.Replace(first, "get", "put", 1)
	m.Write("tools.json", "["+first+"]")
	m.Servers(UserFile, "dev", Stdio("-tool-file", m.Path("tools.json")))
	compare := []string{"mcp", "check", "--snapshot", "tools.snap.json"}
	update := []string{"mcp", "check", "--snapshot", "tools.snap.json", "--update"}

	Contains(t, m.exits(1, compare...).err, "--update")
	Contains(t, m.ok(update...), "Wrote tools.snap.json.")
	Contains(t, m.ok(compare...), "The tools match")
	m.Write("tools.json", "["+first+","+second+"]")
	Contains(t, m.ok(compare...), "changed: put")
	m.Write("tools.json", "["+second+"]")
	Contains(t, m.exits(1, compare...).out, "dev: ✕ 1 breaking change", "breaking: get")
	m.ok(update...)
	m.ok(compare...)

	m.Servers(UserFile, "other", Stdio())
	Contains(t, m.exits(1, compare...).out, "dev: ✕", "only the snapshot has it")
}

func TestCheckPaneShowsTheReportAndChecksAgainAfterAReconnect(t *testing.T) {
	m := newMachine(t)
	m.Write("tools.json", `[{"name": "two words", "inputSchema": {"type": "object"}}]`)
	m.Servers(UserFile, "dev", Stdio("-tool-file", m.Path("tools.json")))
	term := m.open().sees("● ok").press(enter).sees("two words")
	term.press("7").sees("1 fault", "name is not valid", "Mend: ")
	m.Write("tools.json", `[{"name": "one", "inputSchema": {"type": "object"}}]`)
	term.press("r").sees("no faults").quit()
}
