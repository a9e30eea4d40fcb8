//go:build unix && interop

package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const browserTimeout = 5 * time.Minute

// chatSite serves the bundled page. A request for /release sends a value to release.
func chatSite(t *testing.T, release chan<- struct{}) http.Handler {
	bundle := filepath.Join(t.TempDir(), "page.js")
	bundler := exec.CommandContext(Context(t), peer(t, "esbuild"),
		"testdata/chat-page.jsx", "--bundle", "--jsx=automatic", "--outfile="+bundle)
	if output, err := bundler.CombinedOutput(); err != nil {
		t.Fatalf("esbuild: %v: %s", err, output)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "testdata/chat-page.html")
	})
	mux.HandleFunc("/page.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, bundle) })
	mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { release <- struct{}{} })
	return mux
}

// countWhenReleased answers "count" a word at a time, and waits for release after each. Otherwise it is obedient.
func countWhenReleased(release <-chan struct{}) func(testmodel.Request) reply {
	pause := func(call *http.Request) {
		select {
		case <-release:
		case <-call.Context().Done():
		}
	}
	return func(request testmodel.Request) reply {
		if request.Last().Text == "count" {
			return reply{Text: "One two three", Pause: pause}
		}
		return testmodel.Obedient(request)
	}
}

// Set PAGE_PICTURES to a folder to see what the page looks like at each stage.
func TestInteropReactChatPageInChromium(t *testing.T) {
	m := newMachine(t)
	m.timeLimit = browserTimeout
	release := make(chan struct{}, 1)
	m.withModel(countWhenReleased(release))
	keys := m.keySet()
	m.agent(shellTool("pay", "echo paid | tee -a log", "") + keys.identity())
	m.connectShop()
	pages := chatSite(t, release)
	site := httptest.NewServer(pages)
	t.Cleanup(site.Close)
	strangeSite := httptest.NewServer(pages)
	t.Cleanup(strangeSite.Close)
	server := m.serve("--cors-origin", site.URL)

	ctx, cancel := context.WithTimeout(t.Context(), browserTimeout)
	defer cancel()
	user := exec.CommandContext(ctx, peer(t, "node"), "testdata/chat-page-user.cjs", peer(t, "chromium"),
		site.URL, strangeSite.URL, server.url, keys.token("ada"), keys.token("bob"), os.Getenv("PAGE_PICTURES"))
	user.Env = append([]string{"NODE_PATH=" + os.Getenv("NODE_PATH")}, m.Env...)
	output, _ := user.CombinedOutput()
	Contains(t, string(output), "all passed")
	Lacks(t, string(output), "The page threw")
	// Each of the two users approved one payment, and passed over two.
	Equal(t, m.Read(agentDir+"/log"), "paid\npaid\n")
}
