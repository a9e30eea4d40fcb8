//go:build interop && linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

// The name is short since Chromium puts a socket in the folder that is named after it.
func TestInteropSharedPage(t *testing.T) {
	m := newMachine(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><h1>Still here</h1></html>")
	}))
	t.Cleanup(site.Close)
	// Chromium's sandbox does not start as root, or in most containers.
	args := []string{"--headless", "--isolated", "--no-sandbox", "--executable-path", peer(t, "chromium")}
	program := peer(t, "playwright-mcp")
	m.Servers(UserFile, "web", fmt.Sprintf(`{"command": %q, "args": %s}`, program, jsontext.List(args)))
	m.share("web")

	m.ok("mcp", "call", "web", "browser_navigate", "url="+site.URL)
	Contains(t, m.ok("mcp", "call", "web", "browser_snapshot"), "Still here")
	fromEditor := m.command("gateway")
	fromEditor.Env = []string{"HOME=" + m.Path("home"), "PATH=/usr/bin:/bin"}
	Contains(t, textOf(dialRPC(t, fromEditor, "{}").call("web_browser_snapshot", "{}")), "Still here")
}
