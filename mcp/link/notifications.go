package link

import (
	"cmp"
	"encoding/json"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/journal"
)

// handleNotification runs on the transport's reader, so nothing in it may wait on the server.
func (l *Link) handleNotification(notification mcpgo.JSONRPCNotification) {
	// The params came from JSON, so they always encode.
	raw, _ := json.Marshal(notification.Params)
	params := gjson.ParseBytes(raw)
	method := mcpgo.MCPMethod(notification.Method)
	if method == mcpgo.MethodNotificationMessage {
		l.logMessage(params)
		return
	}
	l.opts.Journal.Record(journal.Message{Incoming: true, Method: notification.Method, Params: params.Raw})
	switch method {
	case mcpgo.MethodNotificationToolsListChanged:
		l.opts.Changed(Change{Tools: true})
	case mcpgo.MethodNotificationResourcesListChanged, mcpgo.MethodNotificationPromptsListChanged:
		l.opts.Changed(Change{Listings: true})
	case mcpgo.MethodNotificationResourceUpdated:
		l.opts.Changed(Change{Resource: params.Get("uri").Str})
	case mcpgo.MethodNotificationProgress:
		l.progress.deliver(topic{token: params.Get("progressToken").String()}, params)
	case mcpgo.MethodNotificationTasksStatus:
		l.progress.deliver(topic{taskID: params.Get("taskId").Str}, params)
	case mcpgo.MethodNotificationCancelled:
		l.incoming.withdraw(params.Get("requestId").Raw)
	}
}

func (l *Link) logMessage(params gjson.Result) {
	level := cmp.Or(params.Get("level").Str, "info")
	text := jsontext.Plain(params.Get("data"))
	for line := range strings.Lines(text) {
		l.opts.Journal.Print(level, line)
	}
	if l.opts.Logged != nil {
		data := cmp.Or(params.Get("data").Raw, "null")
		l.opts.Logged(LogMessage{Level: mcpgo.LoggingLevel(level), Logger: params.Get("logger").Str, Data: data})
	}
}
