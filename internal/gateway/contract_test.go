package gateway

// Each test here states one thing that the gateway assumes of mcp-go's server, and that mcp-go does not promise. They
// run that server without the gateway, so after an upgrade a failure names the assumption that no longer holds.

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

// serverWithHook returns a server that is set up as the gateway's is, and that runs a hook before each request.
func serverWithHook(hook func(context.Context, mcpgo.MCPMethod)) *server.MCPServer {
	hooks := &server.Hooks{}
	hooks.AddBeforeAny(func(ctx context.Context, _ any, method mcpgo.MCPMethod, _ any) { hook(ctx, method) })
	return newServer("1", hooks)
}

// testSession is a session of the kind that the stdio transport makes.
type testSession struct {
	*server.InProcessSession
	mcpServer *server.MCPServer
	ctx       context.Context
}

func openTestSession(t *testing.T, mcpServer *server.MCPServer) testSession {
	session := server.NewInProcessSessionWithHandlers("session", nil, nil, nil)
	ctx := mcpServer.WithContext(Context(t), session)
	Must(t, mcpServer.RegisterSession(ctx, session))
	return testSession{InProcessSession: session, mcpServer: mcpServer, ctx: ctx}
}

func (s testSession) handle(frame string) mcpgo.JSONRPCMessage {
	return s.mcpServer.HandleMessage(s.ctx, json.RawMessage(frame))
}

func (s testSession) nextNotification(t *testing.T) mcpgo.JSONRPCNotification {
	select {
	case notification := <-s.ClientNotifications():
		return notification
	case <-s.ctx.Done():
		t.Fatal("no notification came")
		return mcpgo.JSONRPCNotification{}
	}
}

// subscribe starts a subscription, and waits until it has been acknowledged.
func (s testSession) subscribe(t *testing.T, id int, list string) {
	params := `{"notifications":{"` + list + `":true},` + modernMeta + `}`
	go s.handle(requestFrame(id, "subscriptions/listen", params))
	s.nextNotification(t)
}

func TestContractTheFirstHookGetsTheRequestAsItWasSent(t *testing.T) {
	var got json.RawMessage
	hooks := &server.Hooks{}
	hooks.AddOnRequestInitialization(func(_ context.Context, _, message any) error {
		got, _ = message.(json.RawMessage)
		return nil
	})
	frame := requestFrame(1, "tools/call", `{ "name":"x", "arguments":{"z":9007199254740993,"a":1.50} }`)
	openTestSession(t, newServer("1", hooks)).handle(frame)
	Equal(t, string(got), frame)
}

func TestContractARequestCanBeCancelledFromTheFirstHookOn(t *testing.T) {
	var session testSession
	var afterCancel error
	hooks := &server.Hooks{}
	hooks.AddOnRequestInitialization(func(context.Context, any, any) error {
		session.handle(cancelFrame(1))
		return nil
	})
	hooks.AddBeforeAny(func(ctx context.Context, _ any, _ mcpgo.MCPMethod, _ any) { afterCancel = ctx.Err() })
	session = openTestSession(t, newServer("1", hooks))
	session.handle(requestFrame(1, "tools/list", "{}"))
	Equal(t, afterCancel, context.Canceled)
}

func TestContractTheHookRunsForEachRelayedMethodThoughNothingIsRegistered(t *testing.T) {
	paramsByMethod := map[string]string{
		"tools/list":               `{}`,
		"tools/call":               `{"name":"unknown"}`,
		"resources/list":           `{}`,
		"resources/templates/list": `{}`,
		"resources/read":           `{"uri":"unknown://x"}`,
		"prompts/list":             `{}`,
		"prompts/get":              `{"name":"unknown"}`,
		"completion/complete":      `{"ref":{"type":"ref/prompt","name":"x"},"argument":{"name":"a","value":""}}`,
	}
	for method, params := range paramsByMethod {
		t.Run(method, func(t *testing.T) {
			var seen []string
			mcpServer := serverWithHook(func(_ context.Context, got mcpgo.MCPMethod) {
				seen = append(seen, string(got))
			})
			openTestSession(t, mcpServer).handle(requestFrame(1, method, params))
			Equal(t, seen, []string{method})
		})
	}
}

func TestContractHooksGetTheTransportsContextAndTheClientsDetails(t *testing.T) {
	ex := &exchange{}
	var gotExchanges []*exchange
	var gotClients []client
	mcpServer := serverWithHook(func(ctx context.Context, method mcpgo.MCPMethod) {
		if method == mcpgo.MethodToolsList {
			from := clientOf(ctx)
			gotExchanges = append(gotExchanges, exchangeOf(ctx))
			gotClients = append(gotClients, client{name: from.name, showsForms: from.showsForms})
		}
	})

	session := openTestSession(t, mcpServer)
	session.ctx = ex.attach(session.ctx)
	session.handle(requestFrame(1, "initialize", initializeParams))
	session.handle(requestFrame(2, "tools/list", "{}"))

	address := serveTransport(t, mcpServer, func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(ex.attach(r.Context())))
	})
	post := openHTTPSession(t, address)
	post(requestFrame(2, "tools/list", "{}"))

	editor := client{name: "editor", showsForms: true}
	Equal(t, gotClients, []client{editor, editor})
	for _, got := range gotExchanges {
		Equal(t, got == ex, true)
	}
}

func TestContractTheRevisionIsTheRequestsOwnOrElseTheHandshakes(t *testing.T) {
	var version string
	var modern bool
	session := openTestSession(t, serverWithHook(func(ctx context.Context, _ mcpgo.MCPMethod) {
		version = server.RequestProtocolVersion(ctx)
		modern = server.IsModernRequest(ctx)
	}))
	session.handle(requestFrame(1, "tools/list", "{}"))
	Equal(t, version, "")

	session.handle(requestFrame(2, "initialize", initializeParams))
	session.handle(requestFrame(3, "tools/list", "{"+modernMeta+"}"))
	Equal(t, version, "2026-07-28")
	Equal(t, modern, true)

	session.handle(requestFrame(4, "tools/list", "{}"))
	Equal(t, version, "2025-06-18")
	Equal(t, modern, false)
}

func TestContractOnlyTheNotificationsOfASubscriptionCarryMeta(t *testing.T) {
	mcpServer := newServer("1", &server.Hooks{})
	session := openTestSession(t, mcpServer)
	session.handle(requestFrame(1, "initialize", initializeParams))
	mcpServer.SendNotificationToAllClients(mcpgo.MethodNotificationToolsListChanged, nil)
	Equal(t, session.nextNotification(t).Params.Meta == nil, true)

	mcpServer = newServer("1", &server.Hooks{})
	session = openTestSession(t, mcpServer)
	session.subscribe(t, 1, "toolsListChanged")
	mcpServer.SendNotificationToAllClients(mcpgo.MethodNotificationToolsListChanged, nil)
	Equal(t, session.nextNotification(t).Params.Meta == nil, false)
}

func TestContractASessionHoldsOnlyOneSubscription(t *testing.T) {
	mcpServer := newServer("1", &server.Hooks{})
	session := openTestSession(t, mcpServer)
	session.subscribe(t, 1, "toolsListChanged")
	session.subscribe(t, 2, "promptsListChanged")
	mcpServer.SendNotificationToAllClients(mcpgo.MethodNotificationToolsListChanged, nil)
	mcpServer.SendNotificationToAllClients(mcpgo.MethodNotificationPromptsListChanged, nil)
	Equal(t, session.nextNotification(t).Method, mcpgo.MethodNotificationPromptsListChanged)
}

// serveTransport serves mcp-go's HTTP transport behind a wrapper, and returns its URL.
func serveTransport(
	t *testing.T, mcpServer *server.MCPServer, wrap func(http.Handler, http.ResponseWriter, *http.Request),
) string {
	transport := newHTTPTransport(mcpServer, "the-session")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { wrap(transport, w, r) }))
	t.Cleanup(func() {
		web.Close()
		_ = transport.Shutdown(context.Background())
	})
	return web.URL
}

// writeRecorder sends a copy of each write to a channel.
type writeRecorder struct {
	http.ResponseWriter
	writes chan<- string
}

func (r writeRecorder) Write(data []byte) (int, error) {
	r.writes <- string(data)
	return r.ResponseWriter.Write(data)
}

func (r writeRecorder) Flush() {}

// recordWrites returns the writes with which the HTTP transport answers a tools/list. The hook runs during it.
func recordWrites(t *testing.T, hook func(context.Context)) []string {
	mcpServer := serverWithHook(func(ctx context.Context, method mcpgo.MCPMethod) {
		if method == mcpgo.MethodToolsList {
			hook(ctx)
		}
	})
	writes := make(chan string, 100)
	address := serveTransport(t, mcpServer, func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Session-Id") != "" {
			w = writeRecorder{ResponseWriter: w, writes: writes}
			defer close(writes)
		}
		next.ServeHTTP(w, r)
	})
	post := openHTTPSession(t, address)
	post(requestFrame(7, "tools/list", "{}"))
	var all []string
	for write := range writes {
		all = append(all, write)
	}
	return all
}

func TestContractAPlainHTTPReplyIsOneWrite(t *testing.T) {
	writes := recordWrites(t, func(context.Context) {})
	if len(writes) != 1 {
		t.Fatalf("the writes are %q", writes)
	}
	Equal(t, gjson.Valid(writes[0]), true)
	Equal(t, gjson.Get(writes[0], "id").Int(), 7)
}

func TestContractEachEventIsOneWriteAndNotificationsComeBeforeTheReply(t *testing.T) {
	writes := recordWrites(t, func(ctx context.Context) {
		err := server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", nil)
		Equal(t, err, nil)
	})
	var methods []string
	for _, write := range writes {
		message := strings.TrimSuffix(strings.TrimPrefix(write, eventPrefix), eventSuffix)
		Equal(t, write, eventPrefix+message+eventSuffix)
		Equal(t, gjson.Valid(message), true)
		methods = append(methods, gjson.Get(message, "method").Str)
	}
	Equal(t, methods, []string{"notifications/progress", ""})
}

func TestContractTheHTTPTransportRefusesAHostThatIsNotLoopback(t *testing.T) {
	address := serveTransport(t, newServer("1", &server.Hooks{}), http.Handler.ServeHTTP)
	request := newPost(t, address, requestFrame(1, "initialize", initializeParams))
	request.Host = "rebound.example"
	Equal(t, send(t, request).status, http.StatusForbidden)
}

func TestContractAnUnreadableMessageAndANotificationRunNoHook(t *testing.T) {
	hooks := &server.Hooks{}
	hooks.AddOnRequestInitialization(func(context.Context, any, any) error {
		t.Error("the hook ran")
		return nil
	})
	session := openTestSession(t, newServer("1", hooks))
	Equal(t, session.handle(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), nil)
	response := encode(session.handle(`{"jsonrpc":`))
	Equal(t, gjson.Get(response, "error.code").Int(), mcpgo.PARSE_ERROR)
}
