package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
)

// Hub calls the tools of MCP servers.
type Hub interface {
	Call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (tool.Result, error)
	RecordUnsent(ctx context.Context, caller mcp.Caller, server, name string)
	AwaitTools(ctx context.Context, server string)
	State(name string) (*mcp.State, error)
}

// Servers lists the servers of a snapshot that the model may know of, in the order of their names.
// No tool gets one of the reserved names.
func Servers(snapshot *workspace.Snapshot, hub Hub, reserved []string) []Server {
	toolsOf := map[string][]Tool{}
	for _, named := range snapshot.NamedTools(reserved) {
		if !named.AppOnly {
			toolsOf[named.Server.Name] = append(toolsOf[named.Server.Name], fromMCP(hub, named))
		}
	}
	var servers []Server
	for _, source := range snapshot.Servers {
		if !isShownToModel(source) {
			continue
		}
		server := Server{Name: source.Name, Transport: string(source.Transport()), Tools: toolsOf[source.Name]}
		if !source.Status.Offers() {
			server.Down = string(source.Status)
		}
		if len(server.Tools) > 0 {
			server.Instructions = source.Info.Instructions
		}
		for _, name := range source.Catalog.Hidden() {
			server.Filtered = append(server.Filtered, source.Prefix()+name)
		}
		servers = append(servers, server)
	}
	slices.SortFunc(servers, func(a, b Server) int { return strings.Compare(a.Name, b.Name) })
	return servers
}

// isShownToModel is false for a server that was not allowed to start, since a repository may have chosen its name.
func isShownToModel(server *workspace.Server) bool {
	switch server.Status {
	case mcp.OK, mcp.Idle, mcp.Connecting, mcp.Failed, mcp.Unauthenticated:
		return config.ValidName(server.Name)
	}
	return false
}

func fromMCP(hub Hub, named workspace.NamedTool) Tool {
	server := named.Server
	drift, drifted := server.Catalog.Drifts[named.Name]
	converted := Tool{
		Tool:       llm.Tool{Name: named.Alias, Description: named.Description, Schema: named.Schema},
		Server:     server.Name,
		Bare:       named.Name,
		ReadOnly:   server.CountsAsReadOnly(*named.Definition),
		Idempotent: !drifted && gjson.Get(named.Annotations, "idempotentHint").Type == gjson.True,
		Identity: func() string {
			return jsontext.Digest(server.Entry.Path + server.Entry.Fingerprint + jsontext.Canonical(named.Raw))
		},
		Run: func(ctx context.Context, call Call) Result {
			result := callServer(ctx, hub, named, call)
			hub.AwaitTools(ctx, server.Name)
			state, err := hub.State(server.Name)
			result.Relisted = err == nil && state.Catalog != server.Catalog
			return result
		},
		RecordUnsent: func(ctx context.Context) { hub.RecordUnsent(ctx, mcp.Caller{}, server.Name, named.Name) },
	}
	if drifted {
		converted.Drift = &drift
	}
	return converted
}

func callServer(ctx context.Context, hub Hub, named workspace.NamedTool, call Call) Result {
	server := named.Server
	caller := mcp.Caller{Label: "agent", Tag: call.ID, Timeout: server.Entry.CallTimeout, Progress: call.Progress}
	result, err := hub.Call(ctx, caller, server.Name, named.Name, call.Arguments)
	if err != nil {
		return serverFailure(ctx, server.Name, err)
	}
	return FromResult(result)
}

// FromResult turns what a server gave into text and images. Bytes never become text.
func FromResult(result tool.Result) Result {
	converted := Result{Text: result.String(), Failed: result.IsError}
	for _, content := range result.Content {
		if !content.Binary() {
			continue
		}
		data, _ := content.Bytes() // Bad base64 gives no usable image.
		if image, usable := llm.NewImage(data); usable {
			converted.Images = append(converted.Images, image)
		}
	}
	return converted
}
