//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/internal/cli/demo/issuer"
	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	testserver "patchbay/internal/test/server"
)

// behindFront gives the machine the server "s". Its requests go to front, which may pass them on.
func (m machine) behindFront(front func(http.ResponseWriter, *http.Request, http.Handler)) *testserver.HTTP {
	backend := testserver.NewHTTP(testserver.Options{})
	handler := func(w http.ResponseWriter, r *http.Request) { front(w, r, backend) }
	server := httptest.NewServer(http.HandlerFunc(handler))
	m.T.Cleanup(func() { Unplug(server) })
	m.Servers(UserFile, "s", Remote(server.URL+"/mcp"))
	return backend
}

// carriesCall reports whether a request calls a tool, and leaves its body to be read again.
func carriesCall(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	return strings.Contains(string(body), `"tools/call"`)
}

func TestALoadBalancersCookieIsSentBackAndMasked(t *testing.T) {
	const value = "node-7f3a9c51e2"
	m := newMachine(t)
	m.behindFront(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Cookie") != "lb="+value {
			http.Error(w, "this is another node", http.StatusBadRequest)
			return
		}
		w.Header().Set("Set-Cookie", "lb="+value)
		backend.ServeHTTP(w, r)
	})
	m.Env = append(m.Env, "DEEPAGENTS_CODE_DEBUG=1")
	run := m.exits(0, "mcp", "call", "s", "say", "text=from "+value)
	Contains(t, run.out, "from ")
	Lacks(t, m.debugLog(run), value)
}

func TestACallOnAForgottenSessionRunsOnceOnANewOne(t *testing.T) {
	for _, status := range []int{400, 401, 403, 404, 409, 410} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			m := newMachine(t)
			var forgotten atomic.Pointer[string]
			backend := m.behindFront(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
				session := r.Header.Get("Mcp-Session-Id")
				if carriesCall(r) {
					forgotten.CompareAndSwap(nil, &session)
				}
				if gone := forgotten.Load(); gone != nil && *gone == session {
					http.Error(w, "unknown session", status)
					return
				}
				backend.ServeHTTP(w, r)
			})
			m.ok("mcp", "call", "s", "write", "text=once")
			Equal(t, strings.Count(strings.Join(backend.Events(), " "), "write:once"), 1)
		})
	}
}

func TestThePanelShowsAServerThatRefusesEverything(t *testing.T) {
	m := newMachine(t)
	var closed atomic.Bool
	backend := m.behindFront(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if closed.Load() {
			http.Error(w, "the plan has ended", http.StatusPaymentRequired)
			return
		}
		backend.ServeHTTP(w, r)
	})
	term := m.openAt(160, 36).sees("write")
	// The panel may notice by itself, and then has no tool left to open.
	term.tool("whoami")
	closed.Store(true)
	backend.ForgetSessions()
	term.press(enter).sees("the plan has ended")
	term.back("error")
}

func TestRetryAfterIsHonouredOrReported(t *testing.T) {
	limited := func(seconds string) (machine, *atomic.Int64) {
		m := machineFor(t)
		var calls atomic.Int64
		m.behindFront(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
			if carriesCall(r) {
				calls.Add(1)
				if calls.Load() == 1 {
					w.Header().Set("Retry-After", seconds)
					http.Error(w, "slow down", http.StatusTooManyRequests)
					return
				}
			}
			backend.ServeHTTP(w, r)
		})
		return m, &calls
	}
	t.Parallel()
	m, calls := limited("0.1")
	Contains(t, m.ok("mcp", "call", "s", "say", "text=hello"), "hello")
	Equal(t, calls.Load(), 2)

	m, calls = limited("600")
	Contains(t, m.exits(1, "mcp", "call", "s", "say", "text=hello").err, "slow down", "not to be called again before")
	Equal(t, calls.Load(), 1)
}

// inOffice serves a handler as https://office.test, which only the proxy and the authority in .env lead to.
func (m machine) inOffice(handler http.Handler) *Proxy {
	certificate := NewCertificate(m.T, time.Hour, "office.test")
	proxy := NewProxy(m.T, certificate.Serve(m.T, handler))
	m.Write("home/ca.pem", certificate.Cert)
	m.Write(DotEnv, "all_proxy="+strings.Replace(proxy.URL, "//", "//me:proxy-secret@", 1)+"\n"+
		"NODE_EXTRA_CA_CERTS=~/ca.pem\n")
	return proxy
}

func TestAddressesThatAProxyBentStayOnHTTPS(t *testing.T) {
	m := newMachine(t)
	backend := testserver.NewHTTP(testserver.Options{})
	routes := http.NewServeMux()
	routes.Handle("/mcp", http.RedirectHandler("http://office.test/team/mcp", http.StatusTemporaryRedirect))
	routes.Handle("/stuck", http.RedirectHandler("http://office.test/stuck", http.StatusTemporaryRedirect))
	routes.Handle("/team/", http.StripPrefix("/team", backend))
	proxy := m.inOffice(routes)
	m.Servers(UserFile,
		"moved", Remote("https://office.test/mcp"),
		"stream", Remote("https://office.test/team/sse"),
		"stuck", Remote("https://office.test/stuck"))

	Contains(t, m.ok("mcp", "call", "moved", "say", "text=hello"), "hello")
	Contains(t, m.ok("mcp", "call", "stream", "say", "text=hello"), "hello")
	refused := m.exits(1, "mcp", "call", "stuck", "say").err
	Contains(t, refused, "http://office.test/stuck", "X-Forwarded")
	Lacks(t, refused, `put it in "url"`)
	Equal(t, slices.Compact(proxy.Hosts()), []string{"office.test:443"})
}

func TestLocalServersAndTheDoctorGetTheNetworkOfDotEnv(t *testing.T) {
	m := newMachine(t)
	proxy := m.inOffice(http.NotFoundHandler())
	m.Write(Project+"/.env", "HTTPS_PROXY=http://project.test\n")
	m.Servers(UserFile, "local", Stdio())

	environment := m.ok("mcp", "call", "local", "whoami")
	Contains(t, environment, "all_proxy=http://me:", "NODE_EXTRA_CA_CERTS="+m.Path("home/ca.pem"))
	Lacks(t, environment, "project.test")

	report := m.ok("doctor")
	Contains(t, report, proxy.URL+", from ~/.deepagents/.env", "NODE_EXTRA_CA_CERTS")
	Lacks(t, report, "proxy-secret", "project.test")
	m.Write("home/ca.pem", "")
	Contains(t, m.exits(1, "doctor").out, "holds no PEM certificate")
}

func TestAModelIsReachedThroughTheNetworkOfDotEnv(t *testing.T) {
	m := newMachine(t)
	m.inOffice(&testmodel.Model{Script: testmodel.Sequence(reply{Text: "from the office"})})
	m.Write(Settings, "[models]\ndefault = 'local:test'\n"+
		"[models.providers.local]\nbase_url = 'https://office.test/v1'\n")
	run := m.agent("")
	Contains(t, run(0, "hello").out, "from the office")
	m.Write("home/ca.pem", NewCertificate(t, time.Hour).Cert)
	Contains(t, run(1, "hello").err, "is not trusted here", "NODE_EXTRA_CA_CERTS")
}

func TestAnIssuerIsReachedThroughTheNetworkOfDotEnv(t *testing.T) {
	m := newMachine(t)
	var asked atomic.Bool
	guarded := issuer.New(testserver.NewHTTP(testserver.Options{}))
	m.inOffice(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/.well-known/") {
			asked.Store(true)
		}
		guarded.ServeHTTP(w, r)
	}))
	m.Servers(UserFile, "s", With(Remote("https://office.test/mcp"), `"auth": "oauth"`))
	m.pipe("", "mcp", "login", "s")
	Equal(t, asked.Load(), true)
}

func TestServeFetchesKeysThroughTheNetworkOfDotEnv(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	keys := m.keySet()
	keys.url = "https://office.test"
	m.inOffice(keys)
	m.agent(keys.identity())
	m.serve().as(keys.token("ada")).thread()
	Equal(t, keys.fetchCount(), 1)
}
