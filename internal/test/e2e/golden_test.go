//go:build unix

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestEveryScreenOfTheDemo(t *testing.T) {
	atBothSizes(t, func(m machine, open func(...string) *terminal) {
		// Start the demo from the first screen, and trust its project's server.
		term := open().shows("first-run")
		term.press("i").shows("import")
		term.back("no MCP servers")
		term.press("D")
		term.sees(promptReady, "1 failed", "Loaded 7").shows("trust-prompt")
		term.press("p", enter).sees("Loaded 8")
		term.press("t").shows("trust")
		term.back("STATUS").sees(" MB").shows("overview")

		// Open each dialog of the Overview.
		term.press("?").shows("help")
		term.back("STATUS")
		term.press("/", "add").shows("find")
		term.back("STATUS")
		term.press("a").shows("add")
		term.press(up, right, enter).shows("add-diff")
		term.back("Save for")
		term.back("STATUS")
		term.press("f", "re* l*").shows("filter")
		term.back("STATUS")

		// Visit each pane of a server.
		term.press(enter).shows("tools")
		term.press("G", enter, "tart").shows("call")
		term.press(enter).sees("● done").shows("result")
		term.back("enter call")
		term.press("2").sees("notes://index").shows("resources")
		term.press(down, enter).sees("groceries").shows("template")
		term.back("enter open")
		term.press("3").sees("summarise").shows("prompts")
		term.press("4").shows("logs")
		term.press("5", "/", "search_notes", enter).shows("traffic")
		term.press("6").shows("config")

		// Answer a server's question.
		term.press("1", "g", down, down, enter, "release", enter).sees("enter accept").shows("question")
		term.press(enter).sees(`Deleted "release"`)
		term.back("enter call")

		// Look at the failed server, and log in to the remote one.
		term.press(tab, tab).shows("failed")
		term.press(shiftTab, enter).sees("Open this link").shows("login-link")
		term.press(tab).sees("Enter this code").shows("login-code")
		Approve(m.T, term.copied("y"), url.Values{"code": {term.copied("c")}})
		term.sees("Loaded 10")
		term.quit()

		// The demo leaves nothing behind.
		leftovers, _ := filepath.Glob(m.Path("patchbay-demo-*"))
		Equal(m.T, leftovers, nil)
		entries, err := os.ReadDir(m.Path("home"))
		Must(m.T, err)
		Equal(m.T, len(entries), 1)
	})
}
