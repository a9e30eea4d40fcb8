package gateway

import (
	"cmp"
	"context"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

// appsExtension is the capability of a client that shows MCP Apps.
const appsExtension = "io.modelcontextprotocol/ui"

// client is who sent a request.
type client struct {
	name string
	// session is "" for a request that belongs to no session.
	session string
	// showsForms and opensLinks say which kinds of question the client can put to its person.
	showsForms bool
	opensLinks bool
	// showsApps means that the client knows to keep the tools of an MCP App from its model.
	showsApps bool
}

func clientOf(ctx context.Context) client {
	session := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	c := client{
		name:    cmp.Or(session.GetClientInfo().Name, "gateway"),
		session: session.SessionID(),
	}
	capabilities := session.GetClientCapabilities()
	_, c.showsApps = capabilities.Extensions[appsExtension]
	if modes := capabilities.Elicitation; modes != nil {
		// A client that names no mode can show forms.
		c.showsForms = modes.Form != nil || modes.URL == nil
		c.opensLinks = modes.URL != nil
	}
	return c
}

// listsOnce reports whether the client is known to ignore the notice of changed tools. No capability says so.
func (c client) listsOnce() bool {
	return c.name == "codex-mcp-client"
}

// canAsk reports whether the client can put a question to its person.
func (c client) canAsk(question tool.Question) bool {
	if question.URL != "" {
		return c.opensLinks
	}
	return c.showsForms
}

// revisionOf returns the protocol revision that the reply to a request must fit.
func revisionOf(ctx context.Context) conform.Revision {
	version := server.RequestProtocolVersion(ctx)
	// A script may skip the handshake.
	if version == "" {
		return conform.Strictest
	}
	// A modern revision counts only if the request itself names it, and not if it comes from the session.
	if mcpgo.IsModernProtocol(version) && !server.IsModernRequest(ctx) {
		return conform.Strictest
	}
	return conform.Revision(version)
}

// relayFrom returns what mends one server's results for the client that sent a request.
func relayFrom(ctx context.Context, serverName string) conform.Relay {
	return conform.Relay{Revision: revisionOf(ctx), AliasPrefix: aliasPrefix(serverName)}
}
