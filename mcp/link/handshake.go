package link

import (
	"context"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/mcp/config"
)

// handshake starts the transport and the client, agrees on a protocol revision, and fills in l.Info.
func (l *Link) handshake(ctx context.Context, dialect Dialect) error {
	l.Info.Transport = l.opts.Launch.Transport
	if dialect.SSE {
		l.Info.Transport = config.SSE
	}
	if err := l.openTransport(); err != nil {
		return &SetupError{Cause: err}
	}
	l.client = client.NewClient(wire{link: l}, l.clientOptions(dialect)...)
	l.client.OnConnectionLost(l.life.abort)
	if err := l.client.Start(l.life.ctx); err != nil {
		return err
	}
	result, err := l.initialize(ctx, dialect.Revision)
	if err != nil && l.probe.succeededLate.Load() {
		// The server was only slow to start, and speaks nothing but the new protocol.
		result, err = l.initialize(ctx, dialect.Revision)
	}
	if err != nil {
		return err
	}
	l.Info.Protocol = l.client.ProtocolVersion()
	l.handshakeResult = result
	l.Info.read(gjson.Parse(result))
	return nil
}

func (l *Link) openTransport() error {
	switch {
	case l.opts.Shared != nil:
		// It was opened first, since the holder's answer decides the dialect.
		return nil
	case l.isRemote():
		return l.openRemote()
	}
	return l.openLocal()
}

func (l *Link) clientOptions(dialect Dialect) []client.ClientOption {
	var options []client.ClientOption
	// The handler brings its capability with it, which a strict server of an earlier revision refuses.
	if dialect.Revision == "" || dialect.Revision >= mcpgo.ProtocolVersion20250618 {
		options = append(options, client.WithElicitationHandler(responder{link: l}))
	}
	if l.opts.Launch.Roots {
		options = append(options, client.WithRootsHandler(responder{link: l}))
	}
	// No revision that has the probe has the SSE transport.
	if dialect.SkipProbe || l.usesSSE() {
		options = append(options, client.WithLegacyProtocolOnly())
	}
	return options
}

// initialize returns the raw result of server/discover or of initialize, whichever mcp-go ended with.
func (l *Link) initialize(ctx context.Context, revision string) (string, error) {
	var request mcpgo.InitializeRequest
	request.Params.ClientInfo = mcpgo.Implementation{Name: "patchbay", Version: l.opts.Version}
	request.Params.ProtocolVersion = revision
	if revision == "" {
		// The revisions before 2025-11-25 have no keys here, and servers on older Java SDKs refuse any.
		request.Params.Capabilities.Elicitation = &mcpgo.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	}
	return rawResult(ctx, l.client.Initialize, request)
}
