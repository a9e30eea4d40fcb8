package link

import (
	"context"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// LogMessage is one message of a server's protocol log.
type LogMessage struct {
	Level  mcpgo.LoggingLevel
	Logger string
	// Data is JSON.
	Data string
}

// AskForDebugLogs lowers the level of the server's protocol log, which starts at info, for as long as the link lasts.
func (l *Link) AskForDebugLogs(ctx context.Context) {
	if !l.Info.Logging {
		return
	}
	var request mcpgo.SetLevelRequest
	request.Params.Level = mcpgo.LoggingLevelDebug
	// If this fails there are only fewer log lines.
	_ = l.client.SetLevel(ctx, request)
}
