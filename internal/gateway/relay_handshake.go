package gateway

import (
	"cmp"
	"context"
	"fmt"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool/conform"
)

// discover turns the probe down for an older server, so that the client speaks the revision that the results are in.
func (r *Relay) discover(ctx context.Context, _ *exchange) reply {
	state, handshake, err := r.hub.Handshake(ctx, r.name)
	if err != nil {
		return failureReply(err)
	}
	if !mcpgo.IsModernProtocol(state.Info.Protocol) {
		return errorReply(mcpgo.METHOD_NOT_FOUND, "Method not found")
	}
	return reply{result: handshake}
}

// initialize repeats the server's own handshake. If that was of revision 2026-07-28, it is put in the older form.
func (r *Relay) initialize(ctx context.Context, _ *exchange) reply {
	state, handshake, err := r.hub.Handshake(ctx, r.name)
	if err != nil {
		return failureReply(err)
	}
	if !mcpgo.IsModernProtocol(state.Info.Protocol) {
		return reply{result: handshake}
	}
	identity := gjson.Get(handshake, "_meta."+gjson.Escape(mcpgo.MetaKeyServerInfo)).Raw
	identity = cmp.Or(gjson.Get(handshake, "serverInfo").Raw, identity, `{"name":"","version":""}`)
	capabilities := cmp.Or(gjson.Get(handshake, "capabilities").Raw, "{}")
	const format = `{"protocolVersion":%q,"serverInfo":%s,"capabilities":%s,"instructions":%s}`
	instructions := jsontext.Quote(state.Info.Instructions)
	return reply{result: fmt.Sprintf(format, conform.Strictest, identity, capabilities, instructions)}
}
