package gateway

import (
	"context"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	. "patchbay/internal/test/kit"
)

func TestAFloodForAStuckClientIsBoundedAndPushesNothingElseOut(t *testing.T) {
	sent := make(chan string)
	box := newOutbox(func(message mcpgo.JSONRPCNotification) { sent <- message.Method })
	const fitting = 4
	for range 100 {
		box.add(notice{method: "log", textBytes: maxQueuedBytes / fitting})
	}
	box.add(notice{method: "update"})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	box.flush(ended)

	for range fitting {
		Equal(t, <-sent, "log")
	}
	Equal(t, <-sent, "update")
	box.add(notice{method: "log"})
	Equal(t, <-sent, "log")
}
