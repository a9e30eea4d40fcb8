//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

func TestFilterIsPreviewedAppliedAndSavedWithNoRestart(t *testing.T) {
	m := newMachine(t)
	m.Write(ProjectFile, "{\n  // ours\n  \"s\": "+m.Recorded("events")+"\n}\n")
	m.ok("trust", "allow", "s")
	before := m.Read(ProjectFile)

	// Enter applies a filter, and leaves the file alone.
	term := m.open().sees("Loaded 15")
	term.press("f", "s_w* typo").sees("2 of 15 tools kept", "s_w* matches s_write", "matches no tool: typo")
	term.press(ctrlT).sees("disabledTools  s_w*", "13 of 15")
	term.press(ctrlR).sees("11 of 15")
	term.press(enter).sees("Loaded 11")
	Equal(t, m.Read(ProjectFile), before)

	// Saving keeps the file's comment, and neither restarts the server nor asks for trust again.
	term.press("f", ctrlU, "echo", tab, " ").sees("disabledTools  *", "0 of 15")
	term.press(ctrlT, " ", down, " ").sees("13 of 15")
	term.press("s").sees("Save this filter?", `"allowedTools"`)
	term.press(enter).sees("Saved", "Loaded 13")
	term.quit()
	Contains(t, m.Read(ProjectFile), "// ours", `"allowedTools": [`)
	Equal(t, len(m.Started("events")), 1)
	Contains(t, m.ok("mcp", "list"), "● ok", "13/15")
}

func TestCallFormValidatesRemembersAndCopiesACommand(t *testing.T) {
	m := newMachine(t).useEditor(`printf '{"text": "edited", "unknown": 1}' > "$2"`)
	m.Servers(UserFile, "s", Stdio())

	// The form checks each field.
	term := m.open().sees("Loaded 15")
	term.tool("echo")
	term.press(enter).sees("text is required")
	term.paste("it's $HOME\n\ttwo")
	term.press(tab, "x", enter).sees("count must be a whole number")
	term.press(backspace, tab, "t", tab, right, right, enter).sees("● done", `"color": "green"`)

	// The result can be copied, and so can a command that gives the same.
	const sent = `{"text":"it's $HOME\n\ttwo","count":1,"loud":true,"color":"green"}`
	Equal(t, term.copied("y"), sent)
	shell := exec.Command("sh", "-c", filepath.Dir(term.cmd.Path)+"/"+term.copied("c"))
	shell.Dir = term.cmd.Dir
	shell.Env = m.Env
	output, err := shell.Output()
	Must(t, err)
	Equal(t, string(output), sent+"\n")

	// The arguments go through the editor, and earlier ones can be recalled.
	term.press("e", ctrlG).sees(`"unknown": 1`, "ctrl+r form")
	term.press(enter).sees("● done", `{"text":"edited"`, "e edit")
	term.press("e", pageUp).sees("it's $HOME␊␉two")
	term.press(enter).sees("● done", "e edit")
	term.back("enter call")
	term.back("STATUS").sees("~", " 3 ", " ms")
	term.quit()
}

func TestCallShowsProgressCancelsAndSaves(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.Recorded("events"))

	// Cancel a slow call.
	term := m.open().sees("Loaded 15")
	term.tool("sleep")
	term.press("60000", enter).sees("1 of 2  half way")
	term.back("You cancelled it")
	m.awaitText("events", "cancelled")
	term.back("enter call")
	term.back("STATUS")

	// Save an image twice.
	term.tool("media")
	term.press(enter).sees("[image, image/png", "9007199254740993")
	term.press("s").sees("Saved s-media.png")
	term.press("s").sees("Saved s-media-2.png")
	Contains(t, m.Read(Project+"/s-media.png"), "\x89PNG")
	term.back("enter call")
	term.back("STATUS")

	// Search a large result.
	term.tool("big")
	term.press("30000000", enter).sees("line 1 of")
	term.press("/", "LINE 400000 ", enter).sees("line 400001 of")
	term.quit()
}

func TestResourcesAndPromptsInThePanelAndAsCommands(t *testing.T) {
	m := newMachine(t)
	handler, remote := m.Listen(testserver.Options{})
	m.Servers(UserFile, "s", Remote(remote.URL+"/mcp"))

	// Follow a resource while it changes.
	term := m.open().sees("Loaded 15")
	term.press(enter, "2").sees("test://readme")
	term.press(enter).sees("version 1")
	term.press("f").sees("following: 0 updates")
	m.ok("mcp", "call", "s", "touch")
	term.sees("version 2", "following: 1 update")
	term.back("test://logo")

	// Complete a template's variable.
	term.press("G", enter, "L").sees("Lagos  Lima").loses("Oslo")
	term.press(ctrlN, ctrlN, enter).sees("contents of test://city/Lima")
	term.back("test://logo")

	// Get a prompt.
	term.press("3").sees("Greets a city.")
	term.press(enter, enter).sees("name is required")
	term.press("Oslo", enter).sees("Say hello to Oslo")
	term.quit()
	Equal(t, handler.Events(), []string{"resources/subscribe test://readme", "touched"})

	// The commands do the same.
	Contains(t, m.ok("mcp", "resources"), "test://readme", "test://city/{name}")
	city := m.ok("mcp", "read", "s", "test://city/{name}", "name=a/b c")
	Equal(t, city, "contents of test://city/a%2Fb%20c, version 2")
	Contains(t, m.ok("mcp", "read", "s", "test://logo"), "\x89PNG")
	Equal(t, gjson.Get(m.ok("mcp", "prompts", "--json"), "prompts.0.[server,name]").Raw, `["s","greet"]`)
	Equal(t, m.ok("mcp", "prompt", "s", "greet", "name=Lima"), "user: Say hello to Lima\n")
	Contains(t, m.ok("mcp", "call", "s", "ask"), "decline")
}

func TestServersQuestionsAreAnsweredInThePanel(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	term := m.open().sees("Loaded 15")
	term.tool("ask")
	term.press(enter).sees("The server s asks", "Who are you?", "enter accept")
	term.press("Ada", enter).sees("● done", `"name": "Ada"`, `"age": 30`)

	// A link that is not for the web cannot be opened.
	term.press("e", "file:///etc/passwd", enter).sees("Please visit this.", "copy link")
	term.press(enter).sees("Only http and https")
	term.press(ctrlX).sees("● done", "decline")
	term.quit()
}

func TestLogsAndTrafficAreMaskedSearchedAndExported(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "TOKEN=very-secret-token")
	_, remote := m.Listen(testserver.Options{})
	m.Servers(UserFile, "s", Remote(remote.URL+"/mcp?k=${TOKEN}"))
	term := m.open().sees("Loaded 15")
	term.tool("log")
	term.press("very-secret-token", enter).sees("● done")
	term.back("enter call")

	// Export the log and the traffic.
	term.press("4").sees("warning   [masked TOKEN]")
	term.press("p").sees("paused")
	term.press("s").sees("s-log.jsonl")
	term.press("5").sees("→ log", "from panel", "HTTP 200")
	term.press("/", "initialize", enter).loses("tools/call")
	term.press("s").sees("s-traffic.jsonl")
	term.quit()

	for _, file := range []string{"/s-log.jsonl", "/s-traffic.jsonl"} {
		Contains(t, m.Read(Project+file), "[masked TOKEN]")
		Lacks(t, m.Read(Project+file), "very-secret-token")
	}
	traffic := m.Read(Project + "/s-traffic.jsonl")
	Equal(t, gjson.Get(traffic, `..#(method=="tools/call").[httpStatus,params.name]`).Raw, `[200,"log"]`)
}
