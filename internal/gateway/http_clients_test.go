package gateway

import (
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

// listening is a gateway over HTTP, in front of one local server named "a".
type listening struct {
	*World
	t    *testing.T
	work *workspace.Workspace
	url  string
}

func listenWithLimits(t *testing.T, limits clientLimits) listening {
	world := NewWorld(t)
	world.Servers(UserFile, "a", world.Recorded("a"))
	work := world.Start(workspace.Options{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	g := New(t.Context(), Options{Workspace: work})
	go func() { _ = g.serveHTTP(listener, testToken, limits) }()
	return listening{World: world, t: t, work: work, url: URL(listener.Addr().String())}
}

func (l listening) handshake() httpReply {
	return send(l.t, newPost(l.t, l.url, requestFrame(0, "initialize", initializeParams)))
}

func (l listening) session() string {
	reply := l.handshake()
	Equal(l.t, reply.status, http.StatusOK)
	return reply.header.Get("Mcp-Session-Id")
}

func (l listening) request(method, session, frame string) *http.Request {
	request := newPost(l.t, l.url, frame)
	request.Method = method
	request.Header.Set("Mcp-Session-Id", session)
	return request
}

func (l listening) whoami(session string) httpReply {
	return send(l.t, l.request(http.MethodPost, session, requestFrame(1, "tools/call", `{"name":"a_whoami"}`)))
}

func (l listening) callWithoutSession(query, params string) *http.Request {
	request := newPost(l.t, l.url+query, requestFrame(1, "tools/call", params))
	request.Header.Set("Mcp-Protocol-Version", "2026-07-28")
	request.Header.Set("Mcp-Method", "tools/call")
	request.Header.Set("Mcp-Name", gjson.Get(params, "name").Str)
	return request
}

func (l listening) whoamiWithoutSession(query string) httpReply {
	return send(l.t, l.callWithoutSession(query, `{"name":"a_whoami",`+modernMeta+`}`))
}

func (l listening) pid(reply httpReply) int {
	l.t.Helper()
	pid := gjson.Get(gjson.Get(reply.body, "result.content.0.text").Str, "pid").Int()
	if pid == 0 {
		l.t.Fatalf("no process answered: %d %s", reply.status, reply.body)
	}
	return int(pid)
}

// runs reports whether some client's Hub is connected to a process.
func (l listening) runs(pid int) bool {
	for _, branch := range l.work.Hub.Branches() {
		state, err := branch.State("a")
		if err == nil && state.Status == mcp.OK && state.Info.PID == pid {
			return true
		}
	}
	return false
}

func TestEachHTTPClientHasItsOwnProcess(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	first, second := l.session(), l.session()
	clients := []func() httpReply{
		func() httpReply { return l.whoami(first) },
		func() httpReply { return l.whoami(second) },
		func() httpReply { return l.whoamiWithoutSession("?client=one") },
		func() httpReply { return l.whoamiWithoutSession("?client=two") },
		func() httpReply { return l.whoamiWithoutSession("?client=" + first) },
	}
	panels, err := l.work.Hub.State("a")
	Must(t, err)
	pids := map[int]bool{panels.Info.PID: true}
	for _, call := range clients {
		pid := l.pid(call())
		Equal(t, l.pid(call()), pid)
		pids[pid] = true
	}
	Equal(t, len(pids), len(clients)+1)
}

func TestARequestOfNoKnownClientStartsNothing(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	longName := "?client=" + strings.Repeat("x", maxNameBytes+1)
	cases := []struct {
		name   string
		reply  httpReply
		status int
		advice string
	}{
		{name: "no name", reply: l.whoamiWithoutSession(""), status: http.StatusBadRequest, advice: "?client=NAME"},
		{name: "a long name", reply: l.whoamiWithoutSession(longName), status: http.StatusBadRequest, advice: "200"},
		{name: "no session", reply: l.whoami(""), status: http.StatusBadRequest, advice: "initialize"},
		{name: "an old session", reply: l.whoami("gone"), status: http.StatusNotFound, advice: "initialize"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			Equal(t, c.reply.status, c.status)
			Contains(t, gjson.Get(c.reply.body, "error.message").Str, c.advice)
		})
	}
	Equal(t, len(l.work.Hub.Branches()), 0)
}

func TestAClientWithNoSessionIsAskedWhileItHasAnotherCall(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	const sleep = `{"name":"a_sleep","arguments":{"ms":60000},"_meta":{"progressToken":1,`
	params := sleep + strings.TrimPrefix(modernMeta, `"_meta":{`) + `}`
	sleeping, err := http.DefaultClient.Do(l.callWithoutSession("?client=one", params))
	Must(t, err)
	defer sleeping.Body.Close()
	asking := l.callWithoutSession("?client=one", `{"name":"a_ask",`+modernMeta+`}`)
	Contains(t, send(t, asking).body, "input_required")
}

func TestEndingASessionStopsOnlyItsServers(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	leaves, stays := l.session(), l.session()
	l.pid(l.whoami(leaves))
	kept := l.pid(l.whoami(stays))

	Equal(t, send(t, l.request(http.MethodDelete, leaves, "")).status, http.StatusOK)
	Eventually(t, "its Hub to close", func() bool { return len(l.work.Hub.Branches()) == 1 })
	Equal(t, l.whoami(leaves).status, http.StatusNotFound)
	Equal(t, l.pid(l.whoami(stays)), kept)
}

func TestAQuietClientLosesItsServersAndKeepsItsSession(t *testing.T) {
	l := listenWithLimits(t, clientLimits{awake: 5, known: 5, idle: 50 * time.Millisecond})
	streaming := l.session()
	stream, err := http.DefaultClient.Do(l.request(http.MethodGet, streaming, ""))
	Must(t, err)
	defer stream.Body.Close()
	kept := l.pid(l.whoami(streaming))

	quiet := l.session()
	lost := l.pid(l.whoami(quiet))
	Eventually(t, "its server to stop", func() bool { return !l.runs(lost) })
	afterRest := l.whoami(quiet)
	Equal(t, l.pid(afterRest) == lost, false)
	Contains(t, afterRest.body, "while this client was idle, and has started afresh")
	untouched := l.whoami(streaming)
	Equal(t, l.pid(untouched), kept)
	Lacks(t, untouched.body, "afresh")
}

// callAndHangUp is a client that leaves as the TypeScript SDK's does. It returns the process that it has called.
func (l listening) callAndHangUp() int {
	session := l.session()
	stream, err := http.DefaultClient.Do(l.request(http.MethodGet, session, ""))
	Must(l.t, err)
	defer stream.Body.Close()
	return l.pid(l.whoami(session))
}

func TestAClientThatClosesItsStreamSoonLosesItsServers(t *testing.T) {
	l := listenWithLimits(t, clientLimits{awake: 5, known: 5, idle: time.Hour, gone: time.Millisecond})
	withoutStream := l.pid(l.whoami(l.session()))
	left := l.callAndHangUp()
	Eventually(t, "its server to stop", func() bool { return !l.runs(left) })
	Equal(t, l.runs(withoutStream), true)
}

func TestAClientThatHasClosedItsStreamMakesRoom(t *testing.T) {
	l := listenWithLimits(t, clientLimits{awake: 1, known: 5, idle: time.Hour, gone: time.Hour})
	left := l.callAndHangUp()
	Eventually(t, "room for another", func() bool { return l.handshake().status == http.StatusOK })
	Equal(t, l.runs(left), false)
}

func TestOneClientTooManyIsRefusedAndNoProcessIsStoppedForIt(t *testing.T) {
	l := listenWithLimits(t, clientLimits{awake: 1, known: 5, idle: time.Hour})
	first := l.session()
	pid := l.pid(l.whoami(first))

	refused := l.handshake()
	Equal(t, refused.status, http.StatusServiceUnavailable)
	Contains(t, refused.body, "its limit", "60 minutes")
	Equal(t, l.pid(l.whoami(first)), pid)

	send(t, l.request(http.MethodDelete, first, ""))
	l.pid(l.whoami(l.session()))
}

func TestClientsWithNoProcessMakeRoomAndTheOldestIsForgotten(t *testing.T) {
	l := listenWithLimits(t, clientLimits{awake: 1, known: 2, idle: time.Hour})
	l.Servers(UserFile)
	l.work.Reload()
	oldest, older, newest := l.session(), l.session(), l.session()
	statuses := map[string]int{oldest: http.StatusNotFound, older: http.StatusOK, newest: http.StatusOK}
	for session, want := range statuses {
		Equal(t, send(t, l.request(http.MethodPost, session, requestFrame(1, "ping", "{}"))).status, want)
	}
}

func TestAClientsServersFollowTheWorkspace(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	session := l.session()
	first := l.pid(l.whoami(session))

	l.work.Hub.Reconnect("a")
	second := l.pid(l.whoami(session))
	Equal(t, second == first, false)

	l.Servers(UserFile, "a", With(l.Recorded("a"), `"disabledTools": ["whoami"]`))
	l.work.Reload()
	Contains(t, l.whoami(session).body, "filter")
	Equal(t, l.runs(second), true)

	l.Servers(UserFile)
	l.work.Reload()
	Equal(t, l.runs(second), false)
}

func TestAGatewayAmongItsOwnServersOpensNoChainOfClients(t *testing.T) {
	l := listenWithLimits(t, defaultClientLimits())
	l.Servers(UserFile, "self", With(Remote(l.url), `"headers": {"Authorization": "Bearer `+testToken+`"}`))
	l.work.Reload()
	UntilStatus(t, l.work, "self", mcp.OK)

	branches := l.work.Hub.Branches()
	Equal(t, len(branches), 1)
	Fails(t, branches[0].Await(Context(t), "self"), errLoop.Error())
}
