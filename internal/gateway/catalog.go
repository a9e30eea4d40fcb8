package gateway

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/internal/workspace"
	"patchbay/mcp/tool/conform"
)

// catalog is what the gateway serves at one moment. It is replaced, never changed.
type catalog struct {
	snapshot *workspace.Snapshot
	// resourceServers and promptServers are the servers that work and that have those things.
	resourceServers []*workspace.Server
	promptServers   []*workspace.Server
	tools           *toolIndex
}

// toolIndex holds the tools of a catalog. It is costly to build, so catalogs share it while the tools stay the same.
type toolIndex struct {
	all     []workspace.NamedTool
	byAlias map[string]*workspace.NamedTool
	// listReplies keeps the reply to tools/list for each kind of client that has asked for it.
	listReplies syncMap[audience, reply]
}

// audience is all that a client's list of tools depends on.
type audience struct {
	revision  conform.Revision
	showsApps bool
}

// newCatalog describes a snapshot. The previous catalog is nil at the start.
func newCatalog(snapshot *workspace.Snapshot, reserved []string, previous *catalog) *catalog {
	c := &catalog{snapshot: snapshot}
	for _, server := range snapshot.Servers {
		if !isServed(server) {
			continue
		}
		if server.Info.Resources {
			c.resourceServers = append(c.resourceServers, server)
		}
		if server.Info.Prompts {
			c.promptServers = append(c.promptServers, server)
		}
	}
	if previous != nil && slices.EqualFunc(previous.snapshot.Servers, snapshot.Servers, haveSameTools) {
		c.tools = previous.tools
	} else {
		c.tools = indexTools(snapshot, reserved)
	}
	return c
}

// isServed leaves out a server that does not work. It also leaves out any gateway, this one or another, because the
// tools of a gateway are these same tools again.
func isServed(server *workspace.Server) bool {
	return server.Status.Offers() && server.Info.Name != Name
}

func indexTools(snapshot *workspace.Snapshot, reserved []string) *toolIndex {
	all := slices.DeleteFunc(snapshot.NamedTools(reserved), func(named workspace.NamedTool) bool {
		return !isServed(named.Server)
	})
	byAlias := make(map[string]*workspace.NamedTool, len(all))
	for i := range all {
		byAlias[all[i].Alias] = &all[i]
	}
	return &toolIndex{all: all, byAlias: byAlias}
}

// changesSince returns a notification for each list that differs from that of an older catalog.
func (c *catalog) changesSince(old *catalog) []string {
	var notifications []string
	if c.tools != old.tools && !slices.EqualFunc(old.tools.all, c.tools.all, isSameTool) {
		notifications = append(notifications, mcpgo.MethodNotificationToolsListChanged)
	}
	if !slices.EqualFunc(old.resourceServers, c.resourceServers, haveSameListings) {
		notifications = append(notifications, mcpgo.MethodNotificationResourcesListChanged)
	}
	if !slices.EqualFunc(old.promptServers, c.promptServers, haveSameListings) {
		notifications = append(notifications, mcpgo.MethodNotificationPromptsListChanged)
	}
	return notifications
}

func haveSameTools(a, b *workspace.Server) bool {
	if a.Name != b.Name || a.Status != b.Status {
		return false
	}
	return !a.Status.Offers() || a.Catalog == b.Catalog
}

func isSameTool(a, b workspace.NamedTool) bool {
	return a.Alias == b.Alias && a.Raw == b.Raw
}

func haveSameListings(a, b *workspace.Server) bool {
	return a.Connection == b.Connection && a.ListingsVersion == b.ListingsVersion
}

// catalogKeeper holds the current catalog, and tells the clients when their lists have changed.
type catalogKeeper struct {
	snapshots snapshotter
	reserved  []string
	announce  func(notification string)
	// afterList is called whenever a client is about to get a list. It must not block.
	afterList func()
	// listsAllowed is closed once the servers have had their time to connect.
	listsAllowed chan struct{}
	// current is nil until the first refresh. A call reads it without waiting for mu.
	current atomic.Pointer[catalog]

	mu sync.Mutex
	// listed is false until a client asks for a list. Until then nobody has one that could go stale.
	listed bool
}

func newCatalogKeeper(snapshots snapshotter, reserved []string, announce func(string)) *catalogKeeper {
	return &catalogKeeper{
		snapshots:    snapshots,
		reserved:     reserved,
		announce:     announce,
		afterList:    func() {},
		listsAllowed: make(chan struct{}),
	}
}

func (k *catalogKeeper) allowLists() {
	close(k.listsAllowed)
}

// forList returns the catalog to answer a list from. Just after the start it waits for the servers to connect.
func (k *catalogKeeper) forList(ctx context.Context) *catalog {
	select {
	case <-k.listsAllowed:
	case <-ctx.Done():
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	latest := k.replace()
	k.listed = true
	k.afterList()
	return latest
}

// refresh brings the catalog up to date, and returns it.
func (k *catalogKeeper) refresh() *catalog {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.replace()
}

// replace makes a new catalog the current one, and announces what has changed. The caller holds mu.
func (k *catalogKeeper) replace() *catalog {
	old := k.current.Load()
	latest := newCatalog(k.snapshots.Snapshot(), k.reserved, old)
	k.current.Store(latest)
	if k.listed {
		for _, notification := range latest.changesSince(old) {
			k.announce(notification)
		}
	}
	return latest
}
