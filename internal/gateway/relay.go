package gateway

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/mcp"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
)

// relayTimeout is so long that it never applies. A relay's client keeps its own time, and cancels what takes too long.
const relayTimeout = 24 * time.Hour

// Relay serves one server of a Hub as if it were that server. It renames and mends nothing.
type Relay struct {
	gateway *Gateway
	hub     *mcp.Hub
	name    string

	mu sync.Mutex
	// announced is the state of the server that the clients were last told of. It is nil until the server works.
	announced *mcp.State
}

// NewRelay returns a Relay for the Hub's server of that name. It works until ctx ends.
func NewRelay(ctx context.Context, hub *mcp.Hub, name string) *Relay {
	r := &Relay{gateway: &Gateway{hub: hub, lifetime: ctx, relayed: name}, hub: hub, name: name}
	hooks := r.gateway.hooks(r.handlerFor)
	r.gateway.server = newServer("", hooks)
	go r.followChanges()
	return r
}

// Serve serves one client, of any number at once, and writes each message to out in one piece. It returns when in or
// ctx ends, or when a write fails, and cancels whatever the client was still waiting for.
func (r *Relay) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := newStdioConn(r.gateway.server, out)
	ctx, closeSession := conn.openSession(ctx)
	defer closeSession()

	finished := make(chan error, 1)
	go func() { finished <- conn.readMessages(ctx, in) }()
	select {
	case err := <-finished:
		return err
	case <-conn.out.failed:
	case <-ctx.Done():
	case <-r.gateway.lifetime.Done():
	}
	return conn.out.failure()
}

// handlerFor returns nil for a method that mcp-go answers itself.
func (r *Relay) handlerFor(method mcpgo.MCPMethod) handler {
	switch method {
	case mcpgo.MethodInitialize:
		return r.initialize
	case mcpgo.MethodServerDiscover:
		return r.discover
	case mcpgo.MethodToolsList:
		return r.listTools
	case mcpgo.MethodToolsCall:
		return r.forward(r.callTool)
	case mcpgo.MethodResourcesList:
		return r.forward(r.listResources)
	case mcpgo.MethodResourcesTemplatesList:
		return r.forward(r.listTemplates)
	case mcpgo.MethodResourcesRead:
		return r.forward(r.readResource)
	case mcpgo.MethodPromptsList:
		return r.forward(r.listPrompts)
	case mcpgo.MethodPromptsGet:
		return r.forward(r.getPrompt)
	case mcpgo.MethodCompletionComplete:
		return r.forward(r.complete)
	default:
		return r.gateway.sessionHandlerFor(method)
	}
}

// forward leaves timeouts and the links in errors to the client.
func (r *Relay) forward(send forwarder) handler {
	return r.gateway.resumable(func(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
		caller.Timeout = relayTimeout
		caller.ReadsLinkErrors = true
		return send(ctx, ex, caller)
	})
}

// unchangedReply is a server's result or error, as the server sent it.
func unchangedReply(result string, err error) reply {
	if fromServer, ok := errors.AsType[*link.RPCError](err); ok && fromServer.Raw != "" {
		return reply{failure: fromServer.Raw}
	}
	if err != nil {
		return failureReply(err)
	}
	return reply{result: result}
}

func (r *Relay) listTools(ctx context.Context, _ *exchange) reply {
	state, _, err := r.hub.Handshake(ctx, r.name)
	if err != nil {
		return failureReply(err)
	}
	r.announceChanges()
	items := make([]string, len(state.Catalog.Enabled))
	for i, definition := range state.Catalog.Enabled {
		items[i] = definition.Raw
	}
	return listReply("tools", items)
}

func (r *Relay) callTool(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	arguments, err := readArguments(ex.params["arguments"])
	if err != nil {
		return failureReply(err)
	}
	before, _ := r.hub.State(r.name)
	result, err := r.hub.Call(ctx, caller, r.name, ex.params["name"].Str, arguments)
	if err == nil && before != nil && !mcpgo.IsModernProtocol(before.Info.Protocol) {
		r.announceBeforeReply(ctx, ex, before)
	}
	return unchangedReply(result.Raw, err)
}

// announceBeforeReply keeps the order of an older server, whose notice of changed tools comes before the result of the
// call that changed them. A client relies on that to have the new tools at its next step.
func (r *Relay) announceBeforeReply(ctx context.Context, ex *exchange, before *mcp.State) {
	r.hub.AwaitTools(ctx, r.name)
	after, err := r.hub.State(r.name)
	if err == nil && after.Status == mcp.OK && toolsDiffer(before, after) {
		ex.notify(ctx, mcpgo.MethodNotificationToolsListChanged, nil)
	}
}

func (r *Relay) listResources(ctx context.Context, _ *exchange, caller mcp.Caller) reply {
	listings, err := r.hub.Resources(ctx, caller, r.name)
	listings = slices.DeleteFunc(listings, func(listing tool.Listing) bool { return listing.Template })
	return listingsReply("resources", listings, err)
}

func (r *Relay) listTemplates(ctx context.Context, _ *exchange, caller mcp.Caller) reply {
	listings, err := r.hub.Resources(ctx, caller, r.name)
	listings = slices.DeleteFunc(listings, func(listing tool.Listing) bool { return !listing.Template })
	return listingsReply("resourceTemplates", listings, err)
}

func (r *Relay) listPrompts(ctx context.Context, _ *exchange, caller mcp.Caller) reply {
	listings, err := r.hub.Prompts(ctx, caller, r.name)
	return listingsReply("prompts", listings, err)
}

func listingsReply(key string, listings []tool.Listing, err error) reply {
	items := make([]string, len(listings))
	for i, listing := range listings {
		items[i] = listing.Raw
	}
	return unchangedReply(listReply(key, items).result, err)
}

func (r *Relay) readResource(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	result, err := r.hub.Read(ctx, caller, r.name, ex.params["uri"].Str)
	return unchangedReply(result.Raw, err)
}

func (r *Relay) getPrompt(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	arguments := stringValues(ex.params["arguments"])
	result, err := r.hub.Prompt(ctx, caller, r.name, ex.params["name"].Str, arguments)
	return unchangedReply(result.Raw, err)
}

func (r *Relay) complete(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	reference := ex.params["ref"]
	target := tool.Listing{
		Name:     reference.Get("name").Str,
		URI:      reference.Get("uri").Str,
		Template: !isPromptReference(reference),
	}
	name, values := argumentToComplete(ex)
	suggestions, err := r.hub.Complete(ctx, caller, r.name, target, name, values)
	return unchangedReply(suggestions.Raw, err)
}

// followChanges announces the changes to the server's lists until the Relay ends.
func (r *Relay) followChanges() {
	r.gateway.onEachChange(&r.hub.Changed, r.announceChanges)
}

func (r *Relay) announceChanges() {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest, err := r.hub.State(r.name)
	if err != nil || latest.Status != mcp.OK {
		return
	}
	old := r.announced
	r.announced = latest
	if old == nil {
		return
	}
	if toolsDiffer(old, latest) {
		r.gateway.announce(mcpgo.MethodNotificationToolsListChanged)
	}
	if old.Connection == latest.Connection && old.ListingsVersion == latest.ListingsVersion {
		return
	}
	if latest.Info.Resources {
		r.gateway.announce(mcpgo.MethodNotificationResourcesListChanged)
	}
	if latest.Info.Prompts {
		r.gateway.announce(mcpgo.MethodNotificationPromptsListChanged)
	}
}

func toolsDiffer(a, b *mcp.State) bool {
	isSame := func(a, b tool.Definition) bool { return a.Raw == b.Raw }
	return a.Catalog != b.Catalog && !slices.EqualFunc(a.Catalog.Enabled, b.Catalog.Enabled, isSame)
}
