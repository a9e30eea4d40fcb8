package egress

import (
	"bufio"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/network"
)

const waitLimit = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func settingsOf(pairs ...string) network.Config {
	return network.Read(network.Source{Name: "the shell", Vars: envvars.Parse(pairs)})
}

func listen(t testing.TB) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serveOnce hands the first connection to a function, and returns the address.
func serveOnce(t testing.TB, handle func(net.Conn)) string {
	listener := listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			handle(conn)
		}
	}()
	return listener.Addr().String()
}

func describeRequest(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "origin saw %s %s login=%q", r.Host, r.RequestURI, r.Header.Get("Proxy-Authorization"))
}

func newOrigin(t testing.TB) string {
	origin := httptest.NewServer(http.HandlerFunc(describeRequest))
	t.Cleanup(origin.Close)
	return origin.Listener.Addr().String()
}

// servedProxy is a proxy on loopback.
type servedProxy struct {
	t       testing.TB
	proxy   *proxy
	address string
	reports chan string
}

func serveProxy(t testing.TB, rules policy, own network.Config) servedProxy {
	reports := make(chan string, 2*maxReports)
	p := newProxy(Options{Server: "s", Network: own, Report: func(text string) { reports <- text }}, rules)
	started := time.Now()
	p.reporter.now = func() time.Time { return started }
	listener := listen(t)
	go p.serve(listener)
	t.Cleanup(p.close)
	return servedProxy{t: t, proxy: p, address: listener.Addr().String(), reports: reports}
}

func (s servedProxy) send(text string) *net.TCPConn {
	conn, err := net.Dial("tcp", s.address)
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	must(s.t, conn.SetDeadline(time.Now().Add(waitLimit)))
	_, err = io.WriteString(conn, text)
	must(s.t, err)
	return conn.(*net.TCPConn)
}

// ask sends a request that starts with a method and a target, and returns all that comes back.
func (s servedProxy) ask(start string) string {
	const rest = " HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: own\r\nConnection: close\r\n\r\n"
	return readAll(s.t, s.send(start+rest))
}

func readAll(t testing.TB, from io.Reader) string {
	all, err := io.ReadAll(from)
	must(t, err)
	return string(all)
}

func TestHowEachRequestIsAnswered(t *testing.T) {
	fake := &fakeNetwork{answer: publicAddress, origin: newOrigin(t)}
	served := serveProxy(t, fake.policy(t, "a.test"), network.Config{})
	tests := map[string]string{
		"GET http://A.test./p%2Fq?a=1;b": `origin saw a.test /p%2Fq?a=1;b login=""`,
		"GET http://a.test:443/":         "origin saw a.test:443 /",
		"GET http://a.test@b.test/":      "refused b.test:80, which is not granted",
		"GET http://a.test:81/":          "patchbay mcp confine s --add --host a.test:81\n",
		"CONNECT b.test:443":             "HTTP/1.1 403 Forbidden: refused b.test:443, which is not granted. To grant",
		"CONNECT " + publicAddress:       "403 Forbidden",
		"CONNECT *.a.test:443":           "400 Bad Request",
		"GET /":                          "this is a proxy",
		"GET ftp://a.test/":              "this is a proxy",
		"TRACE http://a.test/":           "405 Method Not Allowed",
	}
	for request, want := range tests {
		contains(t, served.ask(request), want)
	}
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	origin := serveOnce(t, func(conn net.Conn) {
		question, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "heard %s", question)
	})
	fake := &fakeNetwork{answer: publicAddress, origin: origin}
	conn := serveProxy(t, fake.policy(t, "a.test"), network.Config{}).send("CONNECT a.test:443 HTTP/1.1\r\n\r\nearly")
	must(t, conn.CloseWrite())
	contains(t, readAll(t, conn), "HTTP/1.1 200 ", "\r\n\r\nheard early")
}

func TestClosingTheProxyEndsItsTunnels(t *testing.T) {
	origin := serveOnce(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	fake := &fakeNetwork{answer: publicAddress, origin: origin}
	served := serveProxy(t, fake.policy(t, "a.test"), network.Config{})
	answer := bufio.NewReader(served.send("CONNECT a.test:443 HTTP/1.1\r\n\r\n"))
	status, err := answer.ReadString('\n')
	must(t, err)
	contains(t, status, "200")
	served.proxy.close()
	readAll(t, answer)
}

func TestRefusalsAreReportedOnceAndBounded(t *testing.T) {
	fake := &fakeNetwork{answer: "10.0.0.1"}
	served := serveProxy(t, fake.policy(t, "a.test"), network.Config{})
	grants := map[string]string{"b.test:443": "b.test", "b.test:81": "b.test:81", "a.test:443": "10.0.0.1:443"}
	for target, want := range grants {
		served.ask("CONNECT " + target)
		served.ask("CONNECT " + target)
		if refusal, _ := ParseRefusal(<-served.reports); refusal.Grant != want || len(served.reports) > 0 {
			t.Errorf("%s asks for %q, with %d more reports", target, refusal.Grant, len(served.reports))
		}
	}
	for i := range 2 * maxReports {
		served.ask(fmt.Sprintf("CONNECT host%d.test:443", i))
	}
	if got := len(grants) + len(served.reports); got != maxReports+1 {
		t.Errorf("got %d reports", got)
	}
}

func TestARefusalIsReportedAgainLater(t *testing.T) {
	now := time.Now()
	count := 0
	r := reporter{send: func(string) { count++ }, now: func() time.Time { return now }}
	r.report("refused")
	now = now.Add(2 * reportPeriod)
	r.report("refused")
	if count != 2 {
		t.Errorf("got %d reports", count)
	}
}

func TestOnlyARefusalOfOneHostIsRead(t *testing.T) {
	for _, report := range []string{"", "cannot reach --host a.test", "refused --host *.a.test", "refused --host a:*"} {
		if refusal, ok := ParseRefusal(report); ok {
			t.Errorf("%q asks for %q", report, refusal.Grant)
		}
	}
}

func TestThePersonsProxyGetsItsLoginAndTheServerDoesNot(t *testing.T) {
	login := base64.StdEncoding.EncodeToString([]byte("me:hunter2"))
	theirs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+login || strings.HasPrefix(r.Host, "closed.") {
			http.Error(w, r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
			return
		}
		w.Header().Set("Connection", "close")
		fmt.Fprintf(w, "their proxy saw %s", r.RequestURI)
	}))
	defer theirs.Close()
	own := settingsOf("ALL_PROXY=http://me:hunter2@"+theirs.Listener.Addr().String(), "NO_PROXY=near.a.test")
	served := serveProxy(t, (&fakeNetwork{}).policy(t, "*.a.test"), own)
	tests := map[string]string{
		"GET http://far.a.test/x":    "their proxy saw http://far.a.test/x",
		"CONNECT far.a.test:443":     "their proxy saw far.a.test:443",
		"GET http://closed.a.test/":  "Put the right login in ALL_PROXY",
		"CONNECT closed.a.test:443":  "Put the right login in ALL_PROXY",
		"GET http://near.a.test/":    "no such host",
		"CONNECT near.a.test:443":    "no such host",
		"GET http://elsewhere.test/": "403 Forbidden",
		"CONNECT elsewhere.test:443": "403 Forbidden",
	}
	for request, want := range tests {
		answer := served.ask(request)
		contains(t, answer, want)
		lacks(t, answer, "hunter2", login)
	}
	private := serveProxy(t, (&fakeNetwork{answer: publicAddress + " 10.0.0.1"}).policy(t, "*.a.test"), own)
	contains(t, private.ask("CONNECT far.a.test:443"), "leads to 10.0.0.1")
	contains(t, private.ask("GET http://far.a.test/"), "leads to 10.0.0.1")
}

func TestAMalformedProxyIsNotGoneAround(t *testing.T) {
	fake := &fakeNetwork{answer: publicAddress}
	served := serveProxy(t, fake.policy(t, "a.test"), settingsOf("ALL_PROXY=ftp://proxy.invalid"))
	contains(t, served.ask("CONNECT a.test:443"), "502 Bad Gateway", "ALL_PROXY")
	contains(t, served.ask("GET http://a.test/"), "502 Bad Gateway", "ALL_PROXY")
	contains(t, <-served.reports, "cannot reach a.test:443")
}

func TestATunnelGoesThroughASOCKSProxy(t *testing.T) {
	theirs := serveOnce(t, func(conn net.Conn) {
		message := make([]byte, 512)
		_, _ = conn.Read(message)
		_, _ = conn.Write([]byte{5, 0})
		length, _ := conn.Read(message)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		_, _ = conn.Write(message[:length])
	})
	served := serveProxy(t, (&fakeNetwork{}).policy(t, "a.test"), settingsOf("HTTPS_PROXY=socks5://"+theirs))
	contains(t, served.ask("CONNECT a.test:443"), "HTTP/1.1 200 ", "a.test\x01\xbb")
}

func TestThePersonsAuthoritiesApply(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		describeRequest(w, r)
	}))
	defer secure.Close()
	file := filepath.Join(t.TempDir(), "authority.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	must(t, os.WriteFile(file, authority, 0o600))
	trusted := "NODE_EXTRA_CA_CERTS=" + file
	fake := &fakeNetwork{answer: publicAddress, origin: secure.Listener.Addr().String()}
	rules := fake.policy(t, "example.com")
	const whole = "GET https://example.com/"
	contains(t, serveProxy(t, rules, settingsOf()).ask(whole), "not trusted here")
	contains(t, serveProxy(t, rules, settingsOf(trusted)).ask(whole), "origin saw example.com /")
	const tunnel = "CONNECT example.com:443"
	asProxy := "HTTPS_PROXY=" + secure.URL
	contains(t, serveProxy(t, rules, settingsOf(asProxy)).ask(tunnel), "not trusted here")
	contains(t, serveProxy(t, rules, settingsOf(asProxy, trusted)).ask(tunnel), "origin saw example.com:443")
}

func TestTheVariablesNameOnlyOurProxy(t *testing.T) {
	const theirs = "HTTPS_PROXY=http://me:hunter2@proxy.invalid"
	environ := []string{theirs, "COPY_" + theirs, "no_proxy=*", "No_Proxy=*", "NPM_CONFIG_NOPROXY=*", "KEPT=1"}
	got := strings.Join(proxyEnviron(environ, settingsOf(theirs)), "\n") + "\n"
	contains(t, got, "KEPT=1", "\nNO_PROXY=\n", "\nNODE_USE_ENV_PROXY=1\n", "\nhttps_proxy="+proxyURL(),
		"\nHTTP_PROXY="+proxyURL(), "\nnpm_config_https_proxy="+proxyURL(), "COPY_HTTPS_PROXY="+proxyURL())
	lacks(t, got, "hunter2", "*")
}

func BenchmarkTunnel(b *testing.B) {
	origin := serveOnce(b, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	fake := &fakeNetwork{answer: publicAddress, origin: origin}
	conn := serveProxy(b, fake.policy(b, "a.test"), network.Config{}).send("CONNECT a.test:443 HTTP/1.1\r\n\r\n")
	block := make([]byte, 1<<20)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		_, err := conn.Write(block)
		must(b, err)
	}
}
