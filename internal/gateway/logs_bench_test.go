package gateway

import (
	"io"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/mcp/link"
)

// BenchmarkLogToClient times one message from a client's outbox to its output.
func BenchmarkLogToClient(b *testing.B) {
	for name, size := range map[string]int{"100B": 100, "1MiB": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			out := newFrameWriter(io.Discard)
			box := newOutbox(func(message mcpgo.JSONRPCNotification) { out.send(message) })
			message := link.LogMessage{Level: mcpgo.LoggingLevelInfo, Data: `"` + strings.Repeat("x", size) + `"`}
			for b.Loop() {
				box.add(logNotice(message))
				box.flush(b.Context())
			}
		})
	}
}
