// Package gateway serves all of the Hub's servers as one MCP server, over stdio or HTTP.
//
// mcp-go's server does the handshakes, the sessions and the cancellation. Its typed results would rewrite schemas and
// lose error codes, so it is given no tools of its own. A request takes this path instead:
//
//  1. A transport (stdio.go or http.go) makes an exchange for the message, and hands both to mcp-go.
//  2. A hook runs the method's handler (tools.go, resources.go or prompts.go), which works on raw JSON. A handler that
//     needs a server runs as a pendingRequest, which passes progress and questions back to the client.
//  3. The hook leaves the reply in the exchange, and the transport sends it in place of mcp-go's own.
//
// Logs (logs.go) and updates to resources (subscriptions.go) reach a client through an outbox.
//
// A Relay (relay.go) takes the same path with handlers of its own, which serve one server unchanged.
//
// contract_test.go has a test for each thing that this assumes of mcp-go.
package gateway

import (
	"context"
	"encoding/json"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/internal/sys/notify"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

// Name is what the gateway calls itself in a handshake.
const Name = "patchbay-gateway"

const (
	// listTimeout bounds how long a list waits for servers that are still connecting, or that are slow to answer.
	listTimeout = 5 * time.Second
	// onlyListTimeout takes its place for a client that will not ask for the tools again. Codex gives up after 30 s.
	onlyListTimeout = 25 * time.Second
)

// Options is what a Gateway needs from outside.
type Options struct {
	Workspace *workspace.Workspace
	// Reserved holds the names of the agent's own tools, so that a tool has the same name here as in the agent.
	Reserved []string
	Version  string
	// Only names the servers to serve, and is empty for all. The workspace must have started no others.
	Only []string
	// ShowsClient means that panels are told of the client.
	ShowsClient bool
}

// hub is the part of mcp.Hub that the gateway uses.
type hub interface {
	State(name string) (*mcp.State, error)
	Settle(ctx context.Context) error
	Await(ctx context.Context, name string) error
	Ask(ctx context.Context, question tool.Question) tool.Answer
	Call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (tool.Result, error)
	RecordUnsent(ctx context.Context, caller mcp.Caller, server, name string)
	Read(ctx context.Context, caller mcp.Caller, server, uri string) (tool.Result, error)
	Prompt(
		ctx context.Context, caller mcp.Caller, server, name string, arguments map[string]string,
	) (tool.Result, error)
	Complete(
		ctx context.Context, caller mcp.Caller, server string,
		listing tool.Listing, argument string, values map[string]string,
	) (tool.Suggestions, error)
	Subscribe(ctx context.Context, caller mcp.Caller, server, uri string, updated func(string)) (func(), error)
	WakeSubscribed(ctx context.Context)
	ListenToLogs(ctx context.Context, listener *mcp.LogListener) (stop func())
}

// snapshotter is the part of the workspace that the gateway uses.
type snapshotter interface {
	Snapshot() *workspace.Snapshot
}

// Gateway may serve any number of clients, over any number of transports.
type Gateway struct {
	opts      Options
	hub       hub
	snapshots snapshotter
	server    *server.MCPServer
	// lifetime ends when the gateway must stop.
	lifetime context.Context

	catalogs  *catalogKeeper
	resources *gatherer
	prompts   *gatherer
	routes    routes

	instructions *instructionKeeper
	// suspended holds the requests that wait for a client to come back with an answer, by their requestState.
	suspended syncMap[string, *pendingRequest]
	// sessions holds the subscriptions and the log level of each session, by its id.
	sessions syncMap[string, *sessionState]
	// announced holds each notification of a changed list that has ever been sent.
	announced syncMap[string, struct{}]
	// relayed is the name of the one server of a Relay, and "" in any other Gateway.
	relayed string
}

// New returns a Gateway on a workspace that has started. It works until ctx ends.
func New(ctx context.Context, opts Options) *Gateway {
	work := opts.Workspace
	snapshots := limitedSnapshots{all: work, only: opts.Only}
	g := &Gateway{opts: opts, hub: work.Hub, snapshots: snapshots, lifetime: ctx}
	g.instructions = newInstructionKeeper(work)
	g.instructions.snapshots = snapshots
	hooks := g.hooks(g.handlerFor)
	g.addInstructions(hooks)
	if opts.ShowsClient {
		g.addPresence(hooks, work)
	}
	g.server = newServer(opts.Version, hooks)
	g.catalogs = newCatalogKeeper(snapshots, opts.Reserved, g.announce)
	g.catalogs.afterList = work.Hub.CheckRemembered
	g.resources = newGatherer(work.Hub.Resources, func() { g.announce(mcpgo.MethodNotificationResourcesListChanged) })
	g.prompts = newGatherer(work.Hub.Prompts, func() { g.announce(mcpgo.MethodNotificationPromptsListChanged) })
	go g.followChanges(&work.Hub.Changed)
	return g
}

// newServer returns a server that claims tools, prompts, resources, completions and logs, and has none of its own.
func newServer(version string, hooks *server.Hooks) *server.MCPServer {
	const (
		announcesChanges   = true
		takesSubscriptions = true
	)
	return server.NewMCPServer(Name, version,
		server.WithHooks(hooks),
		server.WithCompletions(),
		server.WithLogging(),
		server.WithToolCapabilities(announcesChanges),
		server.WithPromptCapabilities(announcesChanges),
		server.WithResourceCapabilities(takesSubscriptions, announcesChanges),
	)
}

// hooks lets the gateway read each request as it was sent, and answer it before mcp-go does.
func (g *Gateway) hooks(handlerFor func(mcpgo.MCPMethod) handler) *server.Hooks {
	hooks := &server.Hooks{}
	hooks.AddOnRequestInitialization(func(ctx context.Context, _, message any) error {
		ex := exchangeOf(ctx)
		ex.read(message.(json.RawMessage))
		g.keepOrder(ctx, ex)
		ex.onAccepted()
		return nil
	})
	hooks.AddBeforeAny(func(ctx context.Context, _ any, method mcpgo.MCPMethod, _ any) {
		handle := handlerFor(method)
		if handle == nil {
			return
		}
		ex := exchangeOf(ctx)
		outcome := handle(ctx, ex)
		if state, found := g.sessionOf(ctx); found {
			state.flush(ctx)
		}
		ex.answer(ctx, method, outcome)
	})
	hooks.AddBeforeSubscriptionsListen(g.listen)
	g.trackSessions(hooks)
	return hooks
}

// addInstructions puts the servers' instructions in the handshake.
func (g *Gateway) addInstructions(hooks *server.Hooks) {
	hooks.AddAfterInitialize(
		func(ctx context.Context, _ any, _ *mcpgo.InitializeRequest, result *mcpgo.InitializeResult) {
			result.Instructions = g.instructions.forHandshake(ctx)
		})
	hooks.AddAfterDiscover(func(ctx context.Context, _ any, _ *mcpgo.DiscoverRequest, result *mcpgo.DiscoverResult) {
		result.Instructions = g.instructions.forHandshake(ctx)
	})
}

// handler answers one request of a client.
type handler func(context.Context, *exchange) reply

// handlerFor returns nil for a method that mcp-go answers itself.
func (g *Gateway) handlerFor(method mcpgo.MCPMethod) handler {
	switch method {
	case mcpgo.MethodToolsList:
		return g.listTools
	case mcpgo.MethodToolsCall:
		return g.resumable(g.callTool)
	case mcpgo.MethodResourcesList:
		return g.listResources
	case mcpgo.MethodResourcesTemplatesList:
		return g.listTemplates
	case mcpgo.MethodResourcesRead:
		return g.resumable(g.readResource)
	case mcpgo.MethodPromptsList:
		return g.listPrompts
	case mcpgo.MethodPromptsGet:
		return g.resumable(g.getPrompt)
	case mcpgo.MethodCompletionComplete:
		return g.resumable(g.complete)
	default:
		return g.sessionHandlerFor(method)
	}
}

// announce tells every client that a list has changed.
func (g *Gateway) announce(notification string) {
	g.announced.put(notification, struct{}{})
	g.server.SendNotificationToAllClients(notification, nil)
}

// refreshDelay merges a flood of changes, such as those that every call makes, into a few looks at the Hub.
const refreshDelay = 20 * time.Millisecond

// followChanges keeps the catalog up to date until the gateway ends.
func (g *Gateway) followChanges(changes *notify.Signal) {
	g.settleWithin(g.lifetime, listTimeout)
	g.catalogs.allowLists()
	g.onEachChange(changes, func() { g.catalogs.refresh() })
}

// settleWithin waits for the servers that are still connecting.
func (g *Gateway) settleWithin(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// A server that takes longer is announced once it has connected.
	_ = g.hub.Settle(ctx)
}

// onEachChange runs look at once, and then after each change until the gateway ends.
func (g *Gateway) onEachChange(changes *notify.Signal, look func()) {
	for g.lifetime.Err() == nil {
		changed := changes.Next()
		look()
		g.hub.WakeSubscribed(g.lifetime)
		select {
		case <-changed:
			time.Sleep(refreshDelay)
		case <-g.lifetime.Done():
		}
	}
}
