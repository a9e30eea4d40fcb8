package gateway

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

// maxLinks bounds how many of the links in results are remembered.
const maxLinks = 10_000

// route is a resource, a template or a prompt, with the server that has it.
type route struct {
	server string
	tool.Offer
}

// routes is what the latest lists and results have said of who has what.
type routes struct {
	prompts   atomic.Pointer[map[string]route] // by alias
	resources atomic.Pointer[map[string]route] // and templates, by the URI that clients are given

	mu    sync.Mutex
	links map[string]string // a server by URI
}

func lookUp(table *atomic.Pointer[map[string]route], key string) (found route, known bool) {
	if routes := table.Load(); routes != nil {
		found, known = (*routes)[key]
	}
	return found, known
}

// noteLinks remembers where a result's resources are, since a server need not list them.
func (r *routes) noteLinks(server string, result tool.Result) {
	for _, content := range result.Content {
		if content.URI == "" {
			continue
		}
		r.mu.Lock()
		if r.links == nil || len(r.links) >= maxLinks {
			r.links = map[string]string{}
		}
		r.links[content.URI] = server
		r.mu.Unlock()
	}
}

func (r *routes) linked(uri string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.links[uri]
}

// gather asks servers for a list, all at once. One that fails or is slow is left out, and its Traffic says why.
func (g *Gateway) gather(ctx context.Context, servers []*workspace.Server, list func(context.Context, mcp.Caller, string) ([]tool.Offer, error)) []route {
	ctx, cancel := context.WithTimeout(ctx, firstListWait)
	defer cancel()
	found := make([][]route, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() {
			offers, _ := list(ctx, mcp.Caller{Label: clientOf(ctx).name}, server.Name)
			for _, offer := range offers {
				found[i] = append(found[i], route{server.Name, offer})
			}
		})
	}
	asking.Wait()
	return slices.Concat(found...)
}
