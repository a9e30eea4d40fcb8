//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/jsontext"
)

const shellTools = `[
{"name": "fill", "description": "Fills a form.", "inputSchema": {"type": "object", "required": ["fields", "mode"],
  "properties": {"mode": {"enum": ["fast", "slow", "$(touch owned)"]}, "dry": {"type": "boolean"},
    "fields": {"type": "array", "items": {"$ref": "#/$defs/field"}}},
  "$defs": {"field": {"type": "object", "required": ["kind"],
    "properties": {"kind": {"type": "string", "enum": ["text", "box"], "description": "Its kind."}}}}}},
{"name": "it's $(touch owned)", "inputSchema": {"type": "object",
  "properties": {"a; touch owned": {"const": "'; touch owned; '"}}}},
{"name": "-x", "inputSchema": {"type": "object", "properties": {"--output": {"const": "\\'; touch owned\n"}}}},
{"name": "return", "inputSchema": {"type": "object"},
  "outputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
]`

// withShellTools gives the machine the server "s", whose tools return their arguments.
func (m machine) withShellTools() {
	m.Write("tools.json", shellTools)
	m.Servers(UserFile, "s", Stdio("-tool-file", m.Path("tools.json")))
}

// pasteInShell runs a line with patchbay on the PATH, and returns its stdout.
func (m machine) pasteInShell(line string) string {
	patchbay := m.command()
	shell := exec.Command("/bin/sh", "-c", `patchbay() { "$0" "$@"; }; `+line, patchbay.Path)
	shell.Dir = patchbay.Dir
	shell.Env = patchbay.Env
	out, err := shell.Output()
	Must(m.T, err)
	return strings.TrimSpace(string(out))
}

func lastLineOf(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

func TestOneToolIsExplainedWithAnExampleThatRuns(t *testing.T) {
	m := newMachine(t)
	m.withShellTools()
	Contains(t, m.ok("mcp", "tools", "s", "fill"),
		"Fills a form.", "  fields  (object[], required)\n    kind  (string, required)", `Values: "text", "box"`)
	Contains(t, m.ok("mcp", "tools", "s", "return"), "Returns\n  n  (integer)")
	Contains(t, m.exits(1, "mcp", "tools", "s", "nope").err, `no tool "nope"`)

	for _, name := range []string{"fill", "it's $(touch owned)", "-x"} {
		args := []string{"s", name}
		if name == "-x" {
			args = []string{"s", "--", name}
		}
		report := gjson.Parse(m.ok(append([]string{"mcp", "tools", "--json"}, args...)...))
		example := lastLineOf(m.ok(append([]string{"mcp", "tools"}, args...)...))
		Equal(t, strings.TrimSpace(example), report.Get("example").Str)
		Equal(t, jsontext.Canonical(m.pasteInShell(example)), jsontext.Canonical(report.Get("exampleArguments").Raw))
	}
	_, err := os.Stat(m.Path(Project + "/owned"))
	Equal(t, os.IsNotExist(err), true)
}

func TestAnExampleReachesTheServerThatWasExplained(t *testing.T) {
	m := newMachine(t)
	_, remote := m.Listen(testserver.Options{})
	m.Servers(ProjectFile, "theirs", Stdio())
	m.Servers("other.json", "named", Stdio())
	for _, args := range [][]string{
		{"--trust-project-mcp", "theirs", "echo"},
		{"--mcp-config", m.Path("other.json"), "named", "echo"},
		{remote.URL + "/mcp", "echo"},
		{"echo", "--", testBinary(t), testserver.Word},
	} {
		example := lastLineOf(m.ok(append([]string{"mcp", "tools"}, args...)...))
		Equal(t, m.pasteInShell(example), `{"text":""}`)
	}
}

func TestCompletionOffersToolsArgumentsAndValues(t *testing.T) {
	m := newMachine(t)
	m.withShellTools()
	// Tab waits only briefly. Once the tools are remembered, its answer does not depend on how soon the server starts.
	m.ok("mcp", "list")
	Equal(t, m.ok("__complete", "mcp", "tools", "s", ""), "fill\tFills a form.\nreturn\n:4\n")
	complete := func(words ...string) string {
		return m.ok(append([]string{"__completeNoDesc", "mcp", "call", "s"}, words...)...)
	}
	Equal(t, complete("f"), "fill\n:4\n")
	Equal(t, complete("fill", "mode=fast", ""), "dry=\nfields=\n:6\n")
	Equal(t, complete("fill", "mode="), "mode=fast\nmode=slow\n:4\n")
	Equal(t, complete("fill", "dry=t"), "dry=true\n:4\n")
	Equal(t, complete("nope", ""), ":4\n")
}

func TestCompletionStartsNothingThatOnlyTheLineAllows(t *testing.T) {
	m := newMachine(t)
	m.Servers(ProjectFile, "theirs", m.Recorded("record"))
	m.Servers("other.json", "named", m.Recorded("record"))
	_, remote := m.Listen(testserver.Options{Record: m.Path("record")})
	for _, words := range [][]string{
		{"theirs"},
		{"--trust-project-mcp", "theirs"},
		{"--trust-project-mcp", "theirs", "echo"},
		{"--mcp-config", m.Path("other.json"), "named"},
		{remote.URL + "/mcp"},
		{"echo", "--", testBinary(t), testserver.Word, "-record", m.Path("record")},
	} {
		args := append([]string{"__complete", "mcp", "call"}, words...)
		Lacks(t, m.ok(append(args, "")...), "\t")
	}
	Equal(t, m.Read("record"), "")

	// Once the person has run it, a named file's tools are known without a start.
	m.ok("mcp", "list", "--mcp-config", m.Path("other.json"))
	Contains(t, m.ok("__complete", "mcp", "call", "--mcp-config", m.Path("other.json"), "named", "ec"), "echo\t")
	Equal(t, len(m.Started("record")), 1)
}

func TestCompletionGivesUpOnASlowServerAndRemembersItsTools(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.ok("mcp", "list")
	m.Servers(UserFile, "s", With(m.Recorded("record", "-slow", "1h"), `"disabledTools": ["sleep"]`))
	Equal(t, m.ok("__completeNoDesc", "mcp", "call", "s", "s"), "say\n:4\n")
	for _, pid := range m.Started("record") {
		Eventually(t, "the server to end", func() bool { return !running(pid) })
	}
}

func TestACallEndsAtItsTimeout(t *testing.T) {
	m := newMachine(t)
	// The limit covers the start too, so the server is one that runs already.
	_, remote := m.Listen(testserver.Options{Record: m.Path("record")})
	m.Servers(UserFile, "s", Remote(remote.URL+"/mcp"), "slow", Stdio("-slow", "1h"))
	got := m.exits(1, "mcp", "call", "s", "sleep", "ms=600000", "--timeout", "3")
	Contains(t, got.err, "timed out after 3s", "may still have done the work")
	m.awaitText("record", "cancelled")
	Contains(t, m.exits(1, "mcp", "call", "slow", "echo", "--timeout", "50ms").err, "The tool was not called")
	Contains(t, m.exits(2, "mcp", "call", "s", "echo", "--timeout", "0").err, "must be a number of seconds")
}

func TestVerboseShowsMaskedTrafficOnStderr(t *testing.T) {
	const secret = "correct-horse-battery"
	m := newMachine(t)
	m.Servers(UserFile, "s", With(Stdio(), `"env": {"API_TOKEN": "`+secret+`"}`))
	got := m.exits(0, "mcp", "call", "s", "say", "text="+secret, "--verbose")
	Equal(t, got.out, secret+"\n")
	Contains(t, got.err, "→ initialize #", "← tools/list #", "→ tools/call #", "← tools/call #", "API_TOKEN")
	Lacks(t, got.err, secret)

	_, remote := m.Listen(testserver.Options{})
	got = m.exits(0, "mcp", "call", remote.URL+"/mcp", "echo", "-v", "-H", "Authorization: Bearer "+secret)
	Contains(t, got.err, "HTTP 200", "sent | Authorization: ", "received | Content-Type: ")
	Lacks(t, got.err, secret)
}

func TestAFailedCallShowsTheServersStderr(t *testing.T) {
	m := newMachine(t)
	call := func(code int, words ...string) string {
		server := []string{"--", "/bin/sh", "-c", `printf 'no table\033[2J\n' >&2; exec "$0" "$1"`}
		args := append([]string{"mcp", "call"}, words...)
		return m.exits(code, append(append(args, server...), testBinary(t), testserver.Word)...).err
	}
	Contains(t, call(1, "fail"), `stderr | no table\x1b[2J`, "The tool failed: it went wrong")
	Contains(t, call(1, "refuse"), "stderr | no table", "not today")
	Equal(t, strings.Count(call(1, "crash"), "no table"), 1)
	Equal(t, call(0, "say", "text=hi"), "")
}

func TestACallWarnsOfItsResultsBreaches(t *testing.T) {
	m := newMachine(t)
	m.withShellTools()
	got := m.exits(0, "mcp", "call", "s", "return", `{"result": {"content": [], "structuredContent": {"n": "x"}}}`)
	Contains(t, got.err, "warning: return: ", "outputSchema")
	Contains(t, got.out, `"x"`)
}

func TestAReadAndAPromptWarnOfTheirBreaches(t *testing.T) {
	m := newMachine(t)
	m.Write("results.json", `{"resources/read": {"contents":[{"text":"a"}]},
		"prompts/get": {"messages":[{"role":"system","content":{"type":"text","text":"b"}}]}}`)
	m.Servers(UserFile, "s", Stdio("-results", m.Path("results.json")))
	read := m.exits(0, "mcp", "read", "s", "test://readme")
	Contains(t, read.err, "warning: test://readme: contents[0].uri is missing")
	Equal(t, read.out, "a\n")
	Contains(t, m.exits(0, "mcp", "prompt", "s", "greet", "name=a").err, "messages[0].role is not")

	term := m.open().sees("Loaded 15")
	term.press(enter, "2").sees("test://readme")
	term.press(enter).sees("invalid result", "contents[0].uri is missing").quit()
}

func TestOutputSavesNewFilesAndOverwritesNone(t *testing.T) {
	m := newMachine(t)
	m.withShellTools()
	m.Write("out/logo.png", "mine")
	m.Write("target", "mine")
	Must(t, os.Symlink(m.Path("target"), m.Path("out/return.wav")))
	const result = `{"result": {"content": [
		{"type": "image", "mimeType": "image/png", "data": "!"},
		{"type": "audio", "mimeType": "audio/wav", "data": "YQ=="},
		{"type": "resource", "resource": {"uri": "file:///../logo.sh", "mimeType": "image/png", "blob": "Yg=="}}]}}`
	got := m.exits(1, "mcp", "call", "s", "return", result, "--output", m.Path("out"))
	Contains(t, got.err, "Saved "+m.Path("out/logo-2.png"), "cannot save return.png", "not valid base64")
	Equal(t, m.Read("out/return-2.wav")+m.Read("out/logo-2.png"), "ab")
	Equal(t, m.Read("target")+m.Read("out/logo.png"), "minemine")
	files, err := filepath.Glob(m.Path("out/*"))
	Must(t, err)
	Equal(t, len(files), 4)
}

func TestAnUnusableOutputFolderCostsNoCall(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.Recorded("record"))
	m.Write("file", "")
	Contains(t, m.exits(1, "mcp", "call", "s", "write", "--output", m.Path("file")).err, "--output")
	Contains(t, m.exits(2, "mcp", "call", "s", "write", "--output", "").err, "needs a path")
	Equal(t, m.Read("record"), "")
}

func TestListFailsWithoutARequiredServer(t *testing.T) {
	m := newMachine(t)
	m.Servers(ProjectFile, "theirs", Stdio())
	Lacks(t, m.exits(0, "mcp", "list").err, "✓")
	got := m.exits(1, "mcp", "list", "--require", "theirs", "--json")
	Contains(t, got.err, "--require theirs", "untrusted")
	Equal(t, gjson.Get(got.out, "servers.0.status").Str, "untrusted")
	Contains(t, m.exits(1, "mcp", "list", "--require", "nope").err, `no server "nope"`)
	Contains(t, m.exits(0, "mcp", "list", "--require", "theirs", "--trust-project-mcp").err, "✓ Loaded 15")
}

func TestAnEmptyAnswerFailsAHeadlessRun(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.withModel(func(request testmodel.Request) reply {
		// It makes the calls that it is told to, and never says a word.
		return reply{Calls: testmodel.Obedient(request).Calls}
	})
	Contains(t, m.exits(1, "-n", "Hello.").err, "the model gave no answer")
	Equal(t, gjson.Get(lastLineOf(m.exits(1, "-n", "Hello.", "--json").out), "type").Str, "error")
	m.exits(1, "-n", "s_fail {}")
	Equal(t, m.ok("-n", "s_echo {}"), "")
}
