package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/link"
)

func (g *Gateway) listTools(ctx context.Context, _ *exchange) reply {
	from := clientOf(ctx)
	if from.listsOnce() {
		g.settleWithin(ctx, onlyListTimeout)
	}
	tools := g.catalogs.forList(ctx).tools
	reader := audience{revision: revisionOf(ctx), showsApps: from.showsApps}
	if list, found := tools.listReplies.get(reader); found {
		return list
	}
	items := make([]string, 0, len(tools.all))
	for _, named := range tools.all {
		if named.AppOnly && !reader.showsApps {
			continue
		}
		if item := reader.revision.Tool(named.Raw, named.Alias); item.JSON != "" {
			items = append(items, item.JSON)
		}
	}
	list := listReply("tools", items)
	tools.listReplies.put(reader, list)
	return list
}

func (g *Gateway) callTool(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	caller.Began = time.Now()
	alias := ex.params["name"].Str
	named, arguments, err := g.checkCall(ctx, alias, ex.params["arguments"])
	if err != nil {
		g.recordUnsent(ctx, caller, alias)
		if _, isRefusal := errors.AsType[*refusal](err); isRefusal {
			return failureReply(err)
		}
		return failedCallReply(err)
	}

	owner := named.Server
	caller.Timeout = owner.Entry.CallTimeout
	result, err := g.hub.Call(ctx, caller, owner.Name, named.Name, arguments)
	if _, needsLink := errors.AsType[*mcp.LinkError](err); needsLink {
		return failedCallReply(err)
	}
	if _, fromServer := errors.AsType[*link.RPCError](err); fromServer {
		return failureReply(err)
	}
	if err != nil {
		return failedCallReply(err)
	}
	g.routes.rememberLinks(owner.Name, result)
	return reply{result: relayFrom(ctx, owner.Name).CallResult(result)}
}

// checkCall returns the tool that a call may go to, and its arguments.
func (g *Gateway) checkCall(
	ctx context.Context, alias string, given gjson.Result,
) (*workspace.NamedTool, string, error) {
	arguments, err := readArguments(given)
	if err != nil {
		return nil, "", err
	}
	named, err := g.findTool(ctx, alias)
	if err != nil {
		return nil, "", err
	}
	if named == nil {
		const format = "there is no tool %q, or patchbay's filter leaves it out; `patchbay mcp tools` lists them"
		return nil, "", refuse(mcpgo.INVALID_PARAMS, format, alias)
	}
	if named.AppOnly && !clientOf(ctx).showsApps {
		const format = "the tool %q is only for an MCP App, and this client has not declared that it shows those"
		return nil, "", refuse(mcpgo.INVALID_PARAMS, format, alias)
	}
	return named, arguments, nil
}

// recordUnsent puts a call under the server that its alias seems to belong to, if there is one.
func (g *Gateway) recordUnsent(ctx context.Context, caller mcp.Caller, alias string) {
	owner := ownerByPrefix(g.snapshots.Snapshot().Servers, alias)
	if owner == nil {
		g.hub.RecordUnsent(ctx, caller, "", alias)
		return
	}
	g.hub.RecordUnsent(ctx, caller, owner.Name, strings.TrimPrefix(alias, owner.Prefix()))
}

// readArguments returns a call's arguments as a JSON object. Arguments that are null or missing are an empty one.
func readArguments(arguments gjson.Result) (string, error) {
	switch {
	case arguments.IsObject():
		return arguments.Raw, nil
	case arguments.Type == gjson.Null:
		return "{}", nil
	default:
		return "", refuse(mcpgo.INVALID_PARAMS, "the arguments must be a JSON object")
	}
}

// failedCallReply is a result and not a protocol error, because clients show only results to their model.
func failedCallReply(err error) reply {
	text := jsontext.Quote("patchbay: " + err.Error())
	return reply{result: `{"content":[{"type":"text","text":` + text + `}],"isError":true}`}
}

// findTool returns nil if there is no such tool, and an error if the tool's server does not work.
func (g *Gateway) findTool(ctx context.Context, alias string) (*workspace.NamedTool, error) {
	if current := g.catalogs.current.Load(); current != nil {
		if named, found := current.tools.byAlias[alias]; found {
			return g.liveTool(ctx, named)
		}
	}
	if err := g.awaitOwner(ctx, alias); err != nil {
		return nil, err
	}
	return g.liveTool(ctx, g.catalogs.refresh().tools.byAlias[alias])
}

// liveTool starts the server of a remembered tool, and returns the tool as it is now, or nil if it has gone.
func (g *Gateway) liveTool(ctx context.Context, named *workspace.NamedTool) (*workspace.NamedTool, error) {
	if named == nil || named.Server.Status != mcp.Idle {
		return named, nil
	}
	if err := g.hub.Await(ctx, named.Server.Name); err != nil {
		return nil, err
	}
	return g.catalogs.refresh().tools.byAlias[named.Alias], nil
}

// awaitOwner waits for the server that an alias seems to belong to, or says why that server does not work.
// A client may still hold a list from before the server went down.
func (g *Gateway) awaitOwner(ctx context.Context, alias string) error {
	owner := ownerByPrefix(g.snapshots.Snapshot().Servers, alias)
	if owner == nil {
		return nil
	}
	name := strings.TrimPrefix(alias, owner.Prefix())
	if owner.Status == mcp.Idle && slices.Contains(owner.Catalog.Hidden(), name) {
		// The filter goes by the name, so starting the server would change nothing.
		return nil
	}
	if _, err := g.hub.State(owner.Name); err != nil {
		// The Hub has only the servers that may run.
		return owner.Unavailable()
	}
	return g.hub.Await(ctx, owner.Name)
}

// ownerByPrefix returns the server with the longest prefix that an alias starts with, or nil if there is none.
func ownerByPrefix(servers []*workspace.Server, alias string) *workspace.Server {
	var owner *workspace.Server
	for _, server := range servers {
		if !strings.HasPrefix(alias, server.Prefix()) {
			continue
		}
		if owner == nil || len(server.Prefix()) > len(owner.Prefix()) {
			owner = server
		}
	}
	return owner
}
