package gateway

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"patchbay/auth"
	"patchbay/mcp/link"
)

const (
	headerTimeout = 10 * time.Second

	// mcp-go puts these around each message on an event stream.
	eventPrefix = "event: message\ndata: "
	eventSuffix = "\n\n"
)

// ServeHTTPOn serves streamable HTTP to whoever has the token, until the Gateway ends.
// Each client gets a Gateway like this one, with servers of its own.
func (g *Gateway) ServeHTTPOn(listener net.Listener, token string) error {
	return g.serveHTTP(listener, token, defaultClientLimits())
}

func (g *Gateway) serveHTTP(listener net.Listener, token string, limits clientLimits) error {
	routing := g.newRouter(limits)
	defer routing.clients.endAll()

	mux := http.NewServeMux()
	mux.Handle(endpoint, guard(token, routing))
	web := &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	stopWatching := context.AfterFunc(g.lifetime, func() { _ = web.Close() })
	defer stopWatching()

	err := web.Serve(listener)
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// newHTTPTransport returns mcp-go's handler for streamable HTTP, for one client.
func newHTTPTransport(mcpServer *server.MCPServer, session oneSession) *server.StreamableHTTPServer {
	return server.NewStreamableHTTPServer(mcpServer,
		server.WithSessionIdManager(session),
		server.WithMaxRequestBodyBytes(link.MaxMessageBytes),
	)
}

// relayHTTP gives each request an exchange, and sends the gateway's reply in place of the transport's.
func (g *Gateway) relayHTTP(transport http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ex := &exchange{onAccepted: func() {}, notify: g.notifyOverHTTP}
		ctx := ex.attach(r.Context())
		transport.ServeHTTP(replySwapper{ResponseWriter: w, exchange: ex}, r.WithContext(ctx))
	}
}

// notifyOverHTTP ignores a failure, because the reply matters more and may still get through.
func (g *Gateway) notifyOverHTTP(ctx context.Context, method string, params map[string]any) {
	_ = g.server.SendNotificationToClient(ctx, method, params)
}

// guard passes on only the requests that carry the token, and that no other site's web page has made.
func guard(token string, next http.Handler) http.HandlerFunc {
	const badToken = "The bearer token is missing or wrong. " +
		"`patchbay gateway --print-config CLIENT --listen ADDRESS` prints an entry with it."
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !auth.IsLoopback(&url.URL{Host: r.Host}):
			http.Error(w, "The gateway serves this machine alone.", http.StatusForbidden)
		case isCrossOrigin(r):
			http.Error(w, "A web page may not use the gateway.", http.StatusForbidden)
		case !carriesToken(r, token):
			w.Header().Set("WWW-Authenticate", `Bearer realm="patchbay"`)
			http.Error(w, badToken, http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func isCrossOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin != "" && origin != "http://"+r.Host
}

func carriesToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given = strings.TrimSpace(given)
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

// replySwapper sends the gateway's reply in place of mcp-go's. It relies on mcp-go to write each message in one piece.
type replySwapper struct {
	http.ResponseWriter
	exchange *exchange
}

// Flush lets mcp-go see that the response can be a stream.
func (s replySwapper) Flush() {
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

// WriteHeader drops the status of a reply that is going to be replaced.
func (s replySwapper) WriteHeader(status int) {
	if s.exchange.frame.Load() != nil {
		status = http.StatusOK
	}
	s.ResponseWriter.WriteHeader(status)
}

// Write replaces a reply. It passes on notifications and questions, which are the messages that have a method.
func (s replySwapper) Write(data []byte) (int, error) {
	message, isEvent := bytes.CutPrefix(data, []byte(eventPrefix))
	frame := s.exchange.frame.Load()
	if frame == nil || gjson.GetBytes(message, "method").Exists() {
		return s.ResponseWriter.Write(data)
	}
	text := *frame
	if isEvent {
		text = eventPrefix + text + eventSuffix
	}
	_, err := io.WriteString(s.ResponseWriter, text)
	return len(data), err
}
