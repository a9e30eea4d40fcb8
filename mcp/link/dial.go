package link

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/mcp/config"
	"patchbay/mcp/journal"
)

// Dialect is what it took to reach a server, where finding that out again would be costly.
type Dialect struct {
	// SkipProbe is for servers that ignore server/discover, or die on it.
	SkipProbe bool `json:"skipProbe,omitempty"`
	// SSE is for servers that are configured as HTTP and speak the older transport.
	SSE bool `json:"sse,omitempty"`
}

// probe is what became of the server/discover request.
type probe struct {
	sent     atomic.Bool
	answered atomic.Bool // with a result or an error, however late
	late     atomic.Bool // with a result, after mcp-go gave up on it
	expired  atomic.Bool
}

// Dial connects, first in the dialect that worked last time. It returns the one that worked now.
func Dial(ctx context.Context, opts Options, remembered Dialect) (*Link, Dialect, error) {
	remembered.SSE = remembered.SSE && !opts.Launch.NoFallback
	l, err := open(ctx, opts, remembered)
	if err == nil {
		return l, l.dialect(remembered), nil
	}
	tried := []Dialect{remembered}
	for ctx.Err() == nil {
		next := l.nextDialect(tried[len(tried)-1], err)
		if slices.Contains(tried, next) {
			break
		}
		tried = append(tried, next)
		opts.Journal.Print(journal.Patchbay, "trying again "+next.describe())
		var failure error
		if l, failure = open(ctx, opts, next); failure == nil {
			return l, l.dialect(next), nil
		}
		// When the fallback fails too, the first answer says more about what is wrong.
		if !next.SSE || fromAuth(failure) {
			err = failure
		}
	}
	return nil, remembered, err
}

func (d Dialect) describe() string {
	switch {
	case d.SSE:
		return "over SSE"
	case d.SkipProbe:
		return "without the version probe, which some older servers die on"
	}
	return "with the version probe"
}

func (l *Link) dialect(used Dialect) Dialect {
	used.SkipProbe = used.SkipProbe || l.probe.sent.Load() && !l.probe.answered.Load()
	return used
}

// nextDialect picks what to try after a failure. Returning used gives up.
func (l *Link) nextDialect(used Dialect, err error) Dialect {
	_, hopeless := errors.AsType[*SetupError](err)
	refusal, refused := errors.AsType[*HTTPError](err)
	switch {
	case hopeless || fromAuth(err):
		return used
	case used != Dialect{}:
		return Dialect{}
	case refused && l.opts.Launch.Transport == config.HTTP && !l.opts.Launch.NoFallback &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, refusal.Status):
		return Dialect{SSE: true}
	case l.probe.sent.Load() && !refused:
		return Dialect{SkipProbe: true}
	}
	return used
}

// open returns the link even when it fails, closed, so that the caller can see how far it got.
func open(ctx context.Context, opts Options, dialect Dialect) (*Link, error) {
	l := newLink(opts)
	stop := context.AfterFunc(ctx, func() { l.abort(context.Cause(ctx)) })
	err := l.handshake(ctx, dialect)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		l.Close()
		return l, err
	}
	if opts.Live {
		l.watch()
	}
	return l, nil
}

func (l *Link) handshake(ctx context.Context, dialect Dialect) (err error) {
	l.Info.Transport = l.opts.Launch.Transport
	if dialect.SSE {
		l.Info.Transport = config.SSE
	}
	if l.opts.Launch.Remote() {
		err = l.openRemote()
	} else {
		err = l.openLocal()
	}
	if err != nil {
		return &SetupError{err}
	}
	options := []client.ClientOption{client.WithElicitationHandler(responder{l})}
	if l.opts.Launch.Roots {
		options = append(options, client.WithRootsHandler(responder{l}))
	}
	// No revision that has the probe has the SSE transport.
	if dialect.SkipProbe || l.Info.Transport == config.SSE {
		options = append(options, client.WithLegacyProtocolOnly())
	}
	l.client = client.NewClient(wire{l}, options...)
	l.client.OnConnectionLost(l.abort)
	if err := l.client.Start(l.life); err != nil {
		return err
	}

	var request mcpgo.InitializeRequest
	request.Params.ClientInfo = mcpgo.Implementation{Name: "patchbay", Version: l.opts.Version}
	request.Params.Capabilities.Elicitation = &mcpgo.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	initialize := func(ctx context.Context) error {
		_, err := l.client.Initialize(ctx, request)
		return err
	}
	raw, err := l.do(ctx, initialize)
	if err != nil && l.probe.late.Load() {
		// It was only slow to start, and speaks nothing but the new protocol.
		raw, err = l.do(ctx, initialize)
	}
	l.Info.read(gjson.Parse(raw), l.client.ProtocolVersion())
	return err
}

func (i *Info) read(result gjson.Result, protocol string) {
	identity := result.Get("serverInfo")
	if !identity.Exists() {
		identity = result.Get("_meta." + gjson.Escape(mcpgo.MetaKeyServerInfo))
	}
	i.Name, i.Version = identity.Get("name").String(), identity.Get("version").String()
	i.Protocol, i.Instructions = protocol, result.Get("instructions").Str
	has := func(path string) bool {
		capability := result.Get("capabilities." + path)
		return capability.IsObject() || capability.Bool()
	}
	i.Resources, i.Prompts, i.Logging = has("resources"), has("prompts"), has("logging")
	i.Subscriptions, i.Completions = has("resources.subscribe"), has("completions")
	// A server that declares nothing at all usually does have tools.
	i.Tools = has("tools") || !i.Resources && !i.Prompts
	i.announcesChanges = i.Subscriptions || has("tools.listChanged") || has("resources.listChanged") || has("prompts.listChanged")
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
