package gateway

import (
	"context"
	"slices"
	"time"

	"patchbay/internal/sys/notify"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

// firstHandshakeTimeout is how long after the start a handshake may wait for servers that no earlier run has seen.
const firstHandshakeTimeout = time.Second

// instructionKeeper gives a handshake the servers' instructions. MCP has no way to send them later, and a client on
// stdio shakes hands before any server has connected. So they mostly come from what the Hub remembers.
type instructionKeeper struct {
	secrets   *redact.Redactor
	snapshots snapshotter
	changes   *notify.Signal
	// waitUntil is when handshakes stop waiting.
	waitUntil time.Time
}

func newInstructionKeeper(work *workspace.Workspace) *instructionKeeper {
	return &instructionKeeper{
		secrets:   work.Secrets,
		snapshots: work,
		changes:   &work.Hub.Changed,
		waitUntil: time.Now().Add(firstHandshakeTimeout),
	}
}

// forHandshake returns the instructions of all servers, as one text.
func (k *instructionKeeper) forHandshake(ctx context.Context) string {
	k.awaitNewServers(ctx)
	var all []tool.Instructions
	for _, server := range k.snapshots.Snapshot().Servers {
		text := k.secrets.String(instructionsOf(server))
		all = append(all, tool.Instructions{Server: server.Name, Text: text})
	}
	return tool.DescribeInstructions(all)
}

// awaitNewServers gives the servers that no earlier run has seen a moment to connect.
func (k *instructionKeeper) awaitNewServers(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, k.waitUntil)
	defer cancel()
	isAwaited := func(server *workspace.Server) bool { return server.Status == mcp.Connecting && server.Earlier == nil }
	// A server that takes longer has its instructions in the next run's handshake.
	_ = k.changes.Until(ctx, func() bool { return !slices.ContainsFunc(k.snapshots.Snapshot().Servers, isAwaited) })
}

// instructionsOf returns "" unless the gateway offers a model some tool of the server's, or is about to.
func instructionsOf(server *workspace.Server) string {
	offered := mcp.Earlier{Info: server.Info, Catalog: server.Catalog}
	if server.Status == mcp.Connecting && server.Earlier != nil {
		offered = *server.Earlier
	} else if !server.Status.Offers() {
		return ""
	}
	isForModel := func(definition tool.Definition) bool { return !definition.AppOnly }
	if offered.Info.Name == Name || !slices.ContainsFunc(offered.Catalog.Enabled, isForModel) {
		return ""
	}
	return offered.Info.Instructions
}
