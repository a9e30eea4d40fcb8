package gateway

import (
	"context"
	"encoding/json"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/mcp"
	"patchbay/mcp/link"
)

// setLogLevel answers logging/setLevel. A client gets no logs until it has sent that.
func (g *Gateway) setLogLevel(ctx context.Context, ex *exchange, state *sessionState) error {
	level := mcpgo.LoggingLevel(ex.params["level"].Str)
	if err := checkLogLevel(level); err != nil {
		return err
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	state.stopLogs()
	stop := g.hub.ListenToLogs(ctx, g.logListener(level, state.outbox.add))
	state.stopLogs = state.untilEnd(stop)
	return nil
}

// requestLogLevel returns the level that a request of revision 2026-07-28 asks for, or "" if it wants no logs.
func requestLogLevel(ctx context.Context) mcpgo.LoggingLevel {
	if !server.IsModernRequest(ctx) {
		return ""
	}
	return server.RequestProtocolInfoFromContext(ctx).LogLevel
}

func checkLogLevel(level mcpgo.LoggingLevel) error {
	// Every level that exists passes the lowest.
	if level.ShouldSendTo(mcpgo.LoggingLevelDebug) {
		return nil
	}
	const format = "there is no log level %q; use debug, info, notice, warning, error, critical, alert or emergency"
	return refuse(mcpgo.INVALID_PARAMS, format, level)
}

// logListener hands each message at a level or above to deliver, which must not block.
func (g *Gateway) logListener(level mcpgo.LoggingLevel, deliver func(notice)) *mcp.LogListener {
	take := func(serverName string, message link.LogMessage) {
		if g.relayed != "" {
			if serverName == g.relayed {
				deliver(logNotice(message))
			}
			return
		}
		// The logs of a gateway among the servers may be these same logs again.
		state, err := g.hub.State(serverName)
		if err != nil || state.Info.Name == Name {
			return
		}
		message.Logger = loggerName(serverName, message.Logger)
		deliver(logNotice(message))
	}
	return &mcp.LogListener{Level: level, Take: take}
}

// loggerName starts with the server's name, so that no server's message can pass for another's.
func loggerName(serverName, own string) string {
	if own == "" {
		return serverName
	}
	return serverName + "/" + own
}

func logNotice(message link.LogMessage) notice {
	params := map[string]any{"level": message.Level, "data": json.RawMessage(message.Data)}
	if message.Logger != "" {
		params["logger"] = message.Logger
	}
	return notice{
		method:    string(mcpgo.MethodNotificationMessage),
		params:    params,
		textBytes: len(message.Logger) + len(message.Data),
	}
}
