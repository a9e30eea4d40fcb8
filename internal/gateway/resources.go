package gateway

import (
	"context"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

// aliasScheme starts a URI that names its server, such as patchbay://SERVER/URI.
const aliasScheme = "patchbay://"

func aliasPrefix(serverName string) string {
	return aliasScheme + serverName + "/"
}

// resourceList is the servers' resources and templates as clients see them.
type resourceList struct {
	// Each item of resources and of templates is JSON.
	resources []string
	templates []string
	// byURI holds both kinds, by the URI that clients are given.
	byURI map[string]route
}

func (g *Gateway) listResources(ctx context.Context, _ *exchange) reply {
	return listReply("resources", g.refreshResources(ctx).resources)
}

func (g *Gateway) listTemplates(ctx context.Context, _ *exchange) reply {
	return listReply("resourceTemplates", g.refreshResources(ctx).templates)
}

// refreshResources asks every server for its resources and templates.
func (g *Gateway) refreshResources(ctx context.Context) resourceList {
	servers := g.catalogs.forList(ctx).resourceServers
	list := mergeResources(g.resources.gather(ctx, clientOf(ctx), servers))
	g.routes.setResources(list.byURI)
	return list
}

// mergeResources makes one list out of those of all the servers.
func mergeResources(all []route) resourceList {
	shared := sharedURIs(all)
	list := resourceList{byURI: make(map[string]route, len(all))}
	for _, resource := range all {
		uri := resource.URI
		if shared[uri] || needsAlias(resource.Listing) {
			uri = aliasPrefix(resource.server) + uri
		}
		item := conform.Resource(resource.Listing, uri)
		if item.JSON == "" {
			continue
		}
		if resource.Template {
			list.templates = append(list.templates, item.JSON)
		} else {
			list.resources = append(list.resources, item.JSON)
		}
		list.byURI[uri] = resource
	}
	return list
}

// sharedURIs returns the set of URIs that more than one server lists.
func sharedURIs(all []route) map[string]bool {
	firstOwners := map[string]string{}
	shared := map[string]bool{}
	for _, resource := range all {
		owner, seen := firstOwners[resource.URI]
		if !seen {
			firstOwners[resource.URI] = resource.server
		} else if owner != resource.server {
			shared[resource.URI] = true
		}
	}
	return shared
}

// needsAlias reports whether a URI cannot be listed as it is, even though only one server has it.
func needsAlias(listing tool.Listing) bool {
	// A server must not be able to list what reads as another server's resource.
	if strings.HasPrefix(listing.URI, aliasScheme) {
		return true
	}
	// Clients refuse a resource whose URI is not valid.
	return !listing.Template && !conform.IsURI(listing.URI)
}

func (g *Gateway) readResource(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	resource, err := g.findResource(ctx, ex.params["uri"].Str)
	if err != nil {
		return failureReply(err)
	}
	result, err := g.hub.Read(ctx, caller, resource.server, resource.URI)
	if err != nil {
		return failureReply(err)
	}
	return reply{result: relayFrom(ctx, resource.server).ReadResult(result.Raw, resource.URI)}
}

// findResource returns the server that has a URI, with that server's own spelling of it.
// It refuses if it is not clear which server that is.
func (g *Gateway) findResource(ctx context.Context, uri string) (route, error) {
	if g.relayed != "" {
		return route{server: g.relayed, Listing: tool.Listing{URI: uri}}, nil
	}
	if strings.HasPrefix(uri, aliasScheme) {
		return g.resolveAlias(ctx, uri)
	}
	owners := g.findOwners(ctx, uri)
	switch len(owners) {
	case 0:
		const format = "no server lists the resource %q; to ask one anyway, read %s"
		return route{}, refuse(notFoundCode(ctx), format, uri, aliasPrefix("SERVER")+uri)
	case 1:
		return route{server: owners[0], Listing: tool.Listing{URI: uri}}, nil
	default:
		const format = "the servers %s each have %q; read %s"
		return route{}, refuse(mcpgo.INVALID_PARAMS, format, strings.Join(owners, ", "), uri, aliasPrefix("SERVER")+uri)
	}
}

// resolveAlias takes apart a URI that names its server.
func (g *Gateway) resolveAlias(ctx context.Context, alias string) (route, error) {
	serverName, uri, _ := strings.Cut(strings.TrimPrefix(alias, aliasScheme), "/")
	state, err := g.hub.State(serverName)
	if err != nil || state.Info.Name == Name {
		const format = "there is no resource %q: the gateway has no server %q"
		return route{}, refuse(notFoundCode(ctx), format, alias, serverName)
	}
	return route{server: serverName, Listing: tool.Listing{URI: uri}}, nil
}

// findOwners returns the names of the servers that may have a URI. It asks them again if none is known to have it.
func (g *Gateway) findOwners(ctx context.Context, uri string) []string {
	if owners := g.routes.owners(uri); len(owners) > 0 {
		return owners
	}
	g.refreshResources(ctx)
	if owners := g.routes.owners(uri); len(owners) > 0 {
		return owners
	}
	// A server need not list all that it has, so the only one with resources is worth asking.
	if servers := g.catalogs.current.Load().resourceServers; len(servers) == 1 {
		return []string{servers[0].Name}
	}
	return nil
}

// notFoundCode returns the error code for a missing resource, which changed in revision 2026-07-28.
func notFoundCode(ctx context.Context) int {
	if server.IsModernRequest(ctx) {
		return mcpgo.INVALID_PARAMS
	}
	return mcpgo.RESOURCE_NOT_FOUND
}
