package link

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"patchbay/auth"
	testserver "patchbay/internal/test/server"
)

// dialFaulty connects to a server that works, but leaves each resources/read to fault.
func dialFaulty(t *testing.T, fault http.HandlerFunc) *Link {
	working := testserver.NewHTTP(testserver.Options{})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		message := readMessage(r)
		if message.Get("method").Str == "resources/read" {
			fault(w, r)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(message.Raw))
		working.ServeHTTP(w, r)
	})
	l, _, err := Dial(testContext(t), remoteOptions(url+"/mcp"), Dialect{})
	must(t, err)
	t.Cleanup(l.Close)
	return l
}

func refuse(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

// consequence is what a failed request tells the Hub.
type consequence struct{ broken, mayHaveRun, linkEnded bool }

func TestFailedRequestSaysWhetherItMayHaveRun(t *testing.T) {
	lostSession := consequence{broken: true, linkEnded: true}
	unknown := consequence{broken: true, mayHaveRun: true}
	tests := map[string]struct {
		fault      http.HandlerFunc
		wantEnding string
		want       consequence
	}{
		"404":             {fault: refuse(404, ""), wantEnding: "(HTTP 404 Not Found)", want: lostSession},
		"410":             {fault: refuse(410, "over"), wantEnding: "(HTTP 410 Gone: over)", want: lostSession},
		"another 400":     {fault: refuse(400, "bad\n  input"), wantEnding: "Bad Request: bad input"},
		"a long body":     {fault: refuse(429, strings.Repeat("x", 3000)), wantEnding: "Too Many Requests"},
		"403":             {fault: refuse(403, ""), wantEnding: `"oauth" to log in`},
		"502 with a page": {fault: refuse(502, " <html>"), wantEnding: "Bad Gateway", want: unknown},
		"a hang-up": {
			fault:      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			wantEnding: "EOF",
			want:       unknown,
		},
		"a web page": {
			fault:      func(w http.ResponseWriter, _ *http.Request) { respond(w, "text/html", "<html>") },
			wantEnding: `not an MCP server: check the path in "url"`,
		},
		"a redirect loop": {
			fault:      http.RedirectHandler("/mcp", http.StatusTemporaryRedirect).ServeHTTP,
			wantEnding: "/mcp",
			want:       consequence{linkEnded: true},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			l := dialFaulty(t, test.fault)
			_, err := l.Read(testContext(t), "test://readme")
			mustFail(t, err)
			if !strings.HasSuffix(err.Error(), test.wantEnding) {
				t.Errorf("%q does not end with %q", err, test.wantEnding)
			}
			broken, isBroken := errors.AsType[*BrokenError](err)
			got := consequence{broken: isBroken, mayHaveRun: isBroken && broken.Sent, linkEnded: l.Err() != nil}
			equal(t, got, test.want)
		})
	}
}

func TestLoginFailureEndsTheLinkUnlessOnlyAScopeIsMissing(t *testing.T) {
	tests := map[string]struct {
		err                    error
		wantEnded, wantLasting bool
	}{
		"no login":         {err: &auth.RequiredError{}, wantEnded: true},
		"a missing scope":  {err: &auth.RequiredError{MoreScope: true}},
		"a brief outage":   {err: &auth.OutageError{}, wantEnded: true},
		"a lasting outage": {err: &auth.OutageError{Lasting: true}, wantEnded: true, wantLasting: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			l := newLink(remoteOptions("unused"))
			err := l.handleFailure(&attempt{}, test.err)
			_, lasting := errors.AsType[*SetupError](err)
			equal(t, errors.Is(err, test.err), true)
			equal(t, lasting, test.wantLasting)
			equal(t, l.Err() != nil, test.wantEnded)
		})
	}
}

func TestOnlyADeadServerFailsAHealthCheck(t *testing.T) {
	tests := map[string]struct {
		err  error
		want bool
	}{
		"an answer":      {},
		"an RPC error":   {err: &RPCError{}},
		"a rate limit":   {err: &HTTPError{Status: 429}},
		"a 500":          {err: &BrokenError{Cause: &HTTPError{Status: 500}}},
		"a lost session": {err: &BrokenError{Cause: ErrSessionLost}},
		"a 401":          {err: &HTTPError{Status: 401}, want: true},
		"a dead backend": {err: &BrokenError{Cause: &HTTPError{Status: 502}}, want: true},
		"no answer":      {err: &BrokenError{Cause: errClosed}, want: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { equal(t, provesServerGone(test.err), test.want) })
	}
}

func TestExitErrorLeadsWithTheCause(t *testing.T) {
	tests := map[string]struct {
		stderr []string
		want   string
	}{
		"silence":       {want: "exit 1"},
		"the last line": {stderr: []string{"starting", " no key"}, want: "exit 1: no key"},
		"Node":          {stderr: []string{"TypeError: x", "  at main", "Node.js v24"}, want: "exit 1: TypeError: x"},
		"Node's own error": {
			stderr: []string{"Error [ERR_MODULE_NOT_FOUND]: no zod", "Node.js v24"},
			want:   "exit 1: Error [ERR_MODULE_NOT_FOUND]: no zod",
		},
		"npm": {
			stderr: []string{"npm error code E403", "npm error 403 Forbidden", "npm error A complete log is in /x"},
			want:   "exit 1: npm error 403 Forbidden",
		},
		"an older npm": {
			stderr: []string{"npm ERR! syscall connect", "npm ERR! connect EPERM", "npm ERR!", "npm ERR! A log: /x"},
			want:   "exit 1: npm ERR! connect EPERM",
		},
		"Go": {stderr: []string{"panic: x", "goroutine 1"}, want: "exit 1: panic: x"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			err := &ExitError{Outcome: "exit 1", Stderr: test.stderr}
			headline, _, _ := strings.Cut(err.Error(), "\n")
			equal(t, headline, test.want)
		})
	}
}
