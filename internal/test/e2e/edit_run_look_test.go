//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/shellwords"
)

// writeCounter writes the source of a server with one tool, which gives a fixed result. With each result it writes to
// stderr. The file of tools comes last, since a test may be watching that.
func (m machine) writeCounter(required, structured string) {
	m.Write("results.json", `{"tools/call": {"content":[],"structuredContent":`+structured+`}}`)
	server := shellwords.Join([]string{
		testBinary(m.T), testserver.Word, "-tool-file", m.Path("tools.json"), "-results", m.Path("results.json"),
	})
	m.Write("dev.sh", server+` | while read -r line; do
		case $line in *structuredContent*) echo "counted at last" >&2;; esac
		printf '%s\n' "$line"
	done`)
	m.Write("tools.json", `[{"name": "count", "inputSchema": {"type": "object", "required": [`+required+`],
		"properties": {"text": {"type": "string"}, "unit": {"type": "string"}}},
		"outputSchema": {"type": "object", "properties": {"total": {"type": "integer"}}}}]`)
}

func TestOneKeyRestartsAServerAndCallsItAgain(t *testing.T) {
	m := newMachine(t)
	m.writeCounter(`"text"`, `{"total":"three"}`)
	m.Servers(UserFile, "s", `{"command": "sh", "args": [`+jsontext.Quote(m.Path("dev.sh"))+`]}`)
	term := m.openAt(160, 40).sees("Loaded 1")
	term.tool("count")
	term.press("a b c", enter).sees("invalid result", "total: got string, want integer", "counted at last")

	m.Write("dev.sh", `echo "SyntaxError in line 3" >&2; exit 1`)
	term.press("R").sees("the server did not start", "stderr    SyntaxError in line 3")

	m.writeCounter(`"text"`, `{"total":3}`)
	term.press("R").sees("● done · restarted", `"total": 3`).loses("SyntaxError")

	m.writeCounter(`"text", "unit"`, `{"total":5}`)
	term.press("R").sees("The call was not sent", "unit is required", "a b c")
	term.press("letters", enter).sees(`"total": 5`, `{"text":"a b c","unit":"letters"}`)
	term.back("enter call")
	term.quit()
}

func TestAnOpenFormFollowsAWatchedServer(t *testing.T) {
	m := newMachine(t)
	m.writeCounter(`"text"`, `{"total":3}`)
	term := m.open("--watch", m.Path("tools.json"), "--", "sh", m.Path("dev.sh")).sees("Loaded 1", "enter call")
	term.press(enter).sees("› count ─")
	term.press("half a thought").sees("half a thought")
	m.writeCounter(`"text", "unit"`, `{"total":3}`)
	term.sees("definition has changed", "unit *", "half a thought")
	term.back("1 Tools")
	term.quit()
}

func TestCallsAreRecalledInALaterRunWithoutTheirSecrets(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "TOKEN=very-secret-token")
	definition := With(Stdio(), `"env": {"TOKEN": "${TOKEN}"}`)
	m.Servers(UserFile, "s", definition)
	store := m.Home().StatePath("calls.json")

	// A draft outlasts its dialog, and is not stored.
	term := m.open().sees("Loaded 15")
	term.tool("echo")
	term.press("very-secret-").sees("very-secret-")
	term.back("enter call")
	_, err := os.Stat(store)
	Equal(t, os.IsNotExist(err), true)
	term.press(enter).sees("very-secret-")
	term.press("token", tab, "23", enter).sees("● done", "[masked TOKEN]")
	Eventually(t, "the call to be stored", func() bool {
		_, err := os.Stat(store)
		return err == nil
	})
	term.back("enter call")
	term.quit()
	stored, err := os.ReadFile(store)
	Must(t, err)
	Lacks(t, string(stored), "very-secret", "masked")

	term = m.open().sees("Loaded 15")
	term.tool("echo")
	term.sees("Earlier calls").press(pageUp).sees("Left out as secret: text")
	term.press(enter).sees("text is required")
	term.press("plain", enter).sees("● done", `"count": 123`)
	term.back("enter call")
	term.quit()

	// Another file's server of that name has only its own calls.
	m.Servers("other.json", "s", definition)
	term = m.open("--mcp-config", m.Path("other.json")).sees("Loaded 15")
	term.tool("echo")
	term.until("the store to be read", func(screen string) bool {
		term.press(pageUp)
		return strings.Contains(screen, "There is no earlier call")
	})
	term.back("enter call")
	term.quit()
}
