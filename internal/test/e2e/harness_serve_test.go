//go:build unix

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

const apiKey = "the-test-api-key"

// approveOneAsk is the body of a run that approves the one call that waits.
const approveOneAsk = `{"command":{"resume":{"decisions":[{"type":"approve"}]}}}`

// api is a caller of a running `patchbay serve`.
type api struct {
	t   testing.TB
	cmd *exec.Cmd
	url string
	// said is what the server wrote on stderr as it started.
	said string
	// log is what it has written there since.
	log *serveLog
	// The caller sends its credential in this header.
	header, credential string
}

// serve serves the agent's folder until the test ends, and returns a caller that has the API key.
func (m machine) serve(args ...string) api {
	m.T.Helper()
	cmd := m.command(append([]string{"serve", "--agent", "agent", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(cmd.Env, "PATCHBAY_API_KEY="+apiKey)
	stderr, err := cmd.StderrPipe()
	Must(m.T, err)
	Must(m.T, cmd.Start())
	a := api{t: m.T, cmd: cmd}.withKey(apiKey)
	m.T.Cleanup(a.kill)

	printed := bufio.NewScanner(stderr)
	for a.url == "" {
		if !printed.Scan() {
			m.T.Fatalf("it did not start: %s", a.said)
		}
		a.said += printed.Text() + "\n"
		_, a.url, _ = strings.Cut(printed.Text(), "Serving agent on ")
	}
	a.log = &serveLog{}
	go a.log.follow(printed)
	return a
}

// serveLog collects the lines that a server logs.
type serveLog struct {
	mu    sync.Mutex
	lines []string
}

func (l *serveLog) follow(printed *bufio.Scanner) {
	for printed.Scan() {
		l.mu.Lock()
		l.lines = append(l.lines, printed.Text())
		l.mu.Unlock()
	}
}

func (l *serveLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

// logged waits for a line of the log that has a message and each of the parts, and returns it.
func (a api) logged(message string, parts ...string) gjson.Result {
	a.t.Helper()
	var found gjson.Result
	Eventually(a.t, "the log to say "+message+" "+strings.Join(parts, " "), func() bool {
		for line := range strings.Lines(a.log.String()) {
			lacks := func(part string) bool { return !strings.Contains(line, part) }
			if gjson.Get(line, "msg").Str == message && !slices.ContainsFunc(parts, lacks) {
				found = gjson.Parse(line)
				return true
			}
		}
		return false
	})
	return found
}

// awaitReadiness waits until /ready gives a status to someone with no credentials.
func (a api) awaitReadiness(status int) {
	a.t.Helper()
	Eventually(a.t, "/ready to be "+http.StatusText(status), func() bool {
		response := a.withKey("").begin("GET /ready", "")
		Equal(a.t, readBody(response), fmt.Sprintf("{\"ok\":%t}\n", response.StatusCode == http.StatusOK))
		return response.StatusCode == status
	})
}

func (a api) kill() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
}

// withKey returns a caller of the same server that sends an API key.
func (a api) withKey(key string) api {
	a.header = "x-api-key"
	a.credential = key
	return a
}

// as returns a caller of the same server that sends a bearer token.
func (a api) as(token string) api {
	a.header = "Authorization"
	a.credential = "Bearer " + token
	return a
}

// begin sends "METHOD /path", and returns once the response's head has come.
func (a api) begin(route, body string) *http.Response {
	a.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	ctx, cancel := context.WithTimeout(a.t.Context(), commandTimeLimit)
	a.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, strings.NewReader(body))
	Must(a.t, err)
	request.Header.Set(a.header, a.credential)
	response, err := http.DefaultClient.Do(request)
	Must(a.t, err)
	return response
}

func readBody(response *http.Response) string {
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// do sends a request that must get status, and returns the body. An error must be JSON with a detail.
func (a api) do(status int, route, body string) gjson.Result {
	a.t.Helper()
	response := a.begin(route, body)
	text := readBody(response)
	if response.StatusCode != status {
		a.t.Errorf("%s: %s, want %d: %s", route, response.Status, status, text)
	}
	if status >= 400 && gjson.Get(text, "detail").Str == "" {
		a.t.Errorf("%s: %q is no JSON error", route, text)
	}
	return gjson.Parse(text)
}

// thread makes a thread, and returns its path.
func (a api) thread() string {
	return "/threads/" + a.do(200, "POST /threads", "{}").Get("thread_id").Str
}

// input is the body of a run with one message from the user.
func input(text string) string {
	return `{"assistant_id":"any","input":{"messages":[{"role":"user","content":` + jsontext.Quote(text) + `}]}}`
}

func lastSaid(values gjson.Result) string { return values.Get("messages|@reverse|0.content").Str }
