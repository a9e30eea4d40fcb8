//go:build linux && interop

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

// The name is short, because Chromium makes a socket in the folder that is named after the test.
func TestInteropHeldBrowser(t *testing.T) {
	m := newMachine(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, `<title>Shop</title><h1>Still here</h1>`)
	}))
	t.Cleanup(site.Close)
	// Chromium's sandbox does not start as root, or in most containers.
	args := []string{"--headless", "--isolated", "--no-sandbox", "--executable-path", peer(t, "chromium")}
	program := peer(t, "playwright-mcp")
	m.Servers(UserFile, "web", fmt.Sprintf(`{"command": %q, "args": %s}`, program, jsontext.List(args)))
	m.ok("mcp", "share", "web")
	m.stopSharedAtEnd()

	m.ok("mcp", "call", "web", "browser_navigate", "url="+site.URL)
	Contains(t, m.ok("mcp", "call", "web", "browser_snapshot"), `heading "Still here"`)
	m.ok("mcp", "stop", "web")
	Contains(t, m.ok("mcp", "call", "web", "browser_snapshot"), "about:blank")
}
