//go:build interop

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

// The name is short, since it is part of the path of Chromium's socket.
func TestInteropAPageForEachHTTPClient(t *testing.T) {
	m := newMachine(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		heading := "Shop"
		if r.URL.Path == "/bank" {
			heading = "Bank"
		}
		_, _ = fmt.Fprintf(w, "<h1>%s</h1>", heading)
	}))
	t.Cleanup(site.Close)
	// Chromium's sandbox does not start as root, or in most containers.
	args := []string{"--headless", "--isolated", "--no-sandbox", "--executable-path", peer(t, "chromium")}
	program := peer(t, "playwright-mcp")
	m.Servers(UserFile, "web", fmt.Sprintf(`{"command": %q, "args": %s}`, program, jsontext.List(args)))
	term, entry := m.listening()
	term.loses("connecting")

	shopper := asClient(t, withClientName(entry, "shopper").Raw)
	banker := asClient(t, withClientName(entry, "banker").Raw)
	Call(t, shopper, "gate", "web_browser_navigate", fmt.Sprintf(`{"url":%q}`, site.URL+"/shop"))
	Call(t, banker, "gate", "web_browser_navigate", fmt.Sprintf(`{"url":%q}`, site.URL+"/bank"))
	Contains(t, Call(t, shopper, "gate", "web_browser_snapshot", "{}"), `heading "Shop"`)
	Contains(t, Call(t, banker, "gate", "web_browser_snapshot", "{}"), `heading "Bank"`)

	// A browser that is still open writes to the test's folder while that is being removed.
	Call(t, shopper, "gate", "web_browser_close", "{}")
	Call(t, banker, "gate", "web_browser_close", "{}")
	term.quit()
}
