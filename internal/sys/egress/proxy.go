package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"patchbay/internal/sys/network"
)

const (
	headerTimeout  = 30 * time.Second
	idleTimeout    = 90 * time.Second
	maxHeaderBytes = 64 << 10
)

// Options say what a process may reach, and how.
type Options struct {
	// Server is the name by which the person knows the process.
	Server string
	Hosts  []string
	// Network is the person's own settings. A proxy named there is trusted with every connection, so it must never come
	// from the server's entry.
	Network network.Config
	// Report takes one line of text for each refusal, and for each failure of the person's proxy. It must not block.
	Report func(string)
}

// proxy is the HTTP proxy of one process.
type proxy struct {
	name     string
	policy   policy
	network  network.Config
	reporter reporter

	// direct and proxied carry plain requests. They are apart so that only the person's proxy is dialled unjudged.
	direct  *network.Transport
	proxied *network.Transport
	server  *http.Server
	// life ends when the proxy closes, and ends the tunnels, which the server no longer knows of.
	life context.Context
	end  context.CancelFunc
}

func newProxy(opts Options, rules policy) *proxy {
	life, end := context.WithCancel(context.Background())
	p := &proxy{
		name:     cmp.Or(opts.Server, "NAME"),
		policy:   rules,
		network:  opts.Network,
		reporter: reporter{send: opts.Report, now: time.Now},
		life:     life,
		end:      end,
	}
	p.direct = &network.Transport{Config: opts.Network.WithoutProxies, Dial: p.dialDirect}
	p.proxied = &network.Transport{Config: func() network.Config { return opts.Network }}
	p.server = &http.Server{
		Handler:           p,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext:       func(net.Listener) context.Context { return life },
		// The default would write over the panel.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	return p
}

// serve returns when the proxy is closed.
func (p *proxy) serve(listener *net.TCPListener) {
	err := p.server.Serve(newLimitedListener(p.life, listener))
	if p.life.Err() == nil {
		p.reporter.report(fmt.Sprintf("the way to the granted hosts has closed: %v. Restart the server", err))
	}
}

func (p *proxy) close() {
	p.end()
	// The sockets are gone whether or not closing them fails.
	_ = p.server.Close()
	p.direct.CloseIdleConnections()
	p.proxied.CloseIdleConnections()
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target, err := targetOf(r)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case r.Method == http.MethodConnect:
		p.tunnel(w, target)
	case strings.EqualFold(r.Method, http.MethodTrace):
		// The person's proxy could answer by repeating the request, with its password in it.
		http.Error(w, "TRACE is not passed on", http.StatusMethodNotAllowed)
	default:
		p.forward(w, r, target)
	}
}

func targetOf(r *http.Request) (Host, error) {
	var defaultPort int
	switch {
	case r.Method == http.MethodConnect || r.URL.Scheme == "https":
		defaultPort = httpsPort
	case r.URL.Scheme == "http":
		defaultPort = httpPort
	default:
		return Host{}, errors.New("this is a proxy; it takes CONNECT, or a whole http or https URL")
	}
	target, err := ParseHost(r.URL.Host)
	if err != nil {
		return Host{}, err
	}
	if !target.isSingle() {
		return Host{}, fmt.Errorf("%s is not one host", target)
	}
	target.port = cmp.Or(target.port, defaultPort)
	return target, nil
}

// forward passes on a request that came without a tunnel.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, target Host) {
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		status, text := p.explain(target, err)
		http.Error(w, text, status)
	}
	address := *r.URL
	address.User = nil
	// The host that was judged is the one that is sent on, however the request spelled it.
	address.Host = authority(address.Scheme, target)
	transport := p.direct
	if p.network.UsesProxy(&address) {
		transport = p.proxied
		if err := p.policy.admitProxied(r.Context(), target); err != nil {
			fail(w, r, err)
			return
		}
	}
	relay := httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL = &address
			request.Out.Host = address.Host
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler:  fail,
		ErrorLog:      p.server.ErrorLog,
	}
	relay.ServeHTTP(w, r)
}

// authority leaves out the scheme's own port, as clients do.
func authority(scheme string, target Host) string {
	port := httpPort
	if scheme == "https" {
		port = httpsPort
	}
	return strings.TrimSuffix(target.String(), ":"+strconv.Itoa(port))
}

func (p *proxy) dialDirect(ctx context.Context, _, address string) (net.Conn, error) {
	target, err := ParseHost(address)
	if err != nil {
		return nil, err
	}
	return p.policy.connect(ctx, target)
}

// explain returns the answer to a request that failed, as one line. It reports what the person can mend.
func (p *proxy) explain(target Host, err error) (status int, text string) {
	if refused, ok := errors.AsType[*refusedError](err); ok {
		text = refused.report(p.name)
		p.reporter.report(text)
		return http.StatusForbidden, text
	}
	text = fmt.Sprintf("cannot reach %s: %v", target, err)
	text = strings.Join(strings.Fields(text), " ")
	if _, ok := errors.AsType[*network.Error](err); ok {
		p.reporter.report(text)
	}
	return http.StatusBadGateway, text
}
