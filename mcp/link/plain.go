package link

import (
	"context"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// Handshake returns the result of initialize or of server/discover, as JSON.
func (l *Link) Handshake() string { return l.handshakeResult }

// Request sends one request of any method, whatever the server has declared, and returns its raw result.
// Each value of params is JSON.
func (l *Link) Request(ctx context.Context, method mcpgo.MCPMethod, params map[string]string) (string, error) {
	ctx = withMethod(ctx, method)
	for name, value := range params {
		ctx = withParam(ctx, name, value)
	}
	// A request for a list has no params of its own, so it can stand in for any other.
	return rawResult(ctx, l.client.ListPromptsByPage, mcpgo.ListPromptsRequest{})
}
