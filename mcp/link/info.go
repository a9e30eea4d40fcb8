package link

import (
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/mcp/config"
)

// Info is what a server says of itself when it connects, and how it was reached.
type Info struct {
	Name         string
	Version      string
	Protocol     string
	Instructions string
	Transport    config.Transport
	PID          int
	Notices      Notices `json:"-"`

	// These say what the server can do.
	Tools            bool
	Resources        bool
	Prompts          bool
	Subscriptions    bool
	Completions      bool
	Logging          bool
	announcesChanges bool
	// runsTasks is for the tasks of revision 2025-11-25, and hasTaskExtension for those that replaced them.
	runsTasks        bool
	hasTaskExtension bool
}

// read takes the server's identity and capabilities from the result of the handshake.
func (i *Info) read(result gjson.Result) {
	identity := result.Get("serverInfo")
	if !identity.Exists() {
		identity = result.Get("_meta." + gjson.Escape(mcpgo.MetaKeyServerInfo))
	}
	i.Name = identity.Get("name").String()
	i.Version = identity.Get("version").String()
	i.Instructions = result.Get("instructions").Str

	has := func(path string) bool {
		capability := result.Get("capabilities." + path)
		return capability.IsObject() || capability.Bool()
	}
	i.Resources = has("resources")
	i.Prompts = has("prompts")
	i.Logging = has("logging")
	i.Subscriptions = has("resources.subscribe")
	i.Completions = has("completions")
	i.runsTasks = has("tasks.requests.tools.call")
	i.hasTaskExtension = has(`extensions.io\.modelcontextprotocol/tasks`)
	// A server that declares nothing at all usually does have tools.
	i.Tools = has("tools") || (!i.Resources && !i.Prompts)
	announcesLists := has("tools.listChanged") || has("resources.listChanged") || has("prompts.listChanged")
	i.announcesChanges = i.Subscriptions || announcesLists
}

// isModern reports whether the link speaks revision 2026-07-28 or a later one.
func (l *Link) isModern() bool { return mcpgo.IsModernProtocol(l.Info.Protocol) }
