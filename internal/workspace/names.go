package workspace

import (
	"patchbay/mcp/tool"
)

// NamedTool is a tool that may be called, with the name that the agent and the gateway use for it.
type NamedTool struct {
	Alias  string
	Server *Server
	*tool.Definition
}

// Prefix returns what goes before the names of the server's tools.
func (s *Server) Prefix() string {
	if s.Entry.Prefix != nil {
		return *s.Entry.Prefix
	}
	return s.Name + "_"
}

// Namer returns what names the servers' tools and prompts. It never gives one of the reserved names.
func (s *Snapshot) Namer(reserved []string) tool.Namer {
	namer := tool.Namer{Prefixes: map[string]string{}, Reserved: reserved}
	for _, server := range s.Servers {
		namer.Prefixes[server.Name] = server.Prefix()
	}
	return namer
}

// NamedTools lists the enabled tools of every server that works.
func (s *Snapshot) NamedTools(reserved []string) []NamedTool {
	namer := s.Namer(reserved)
	var tools []NamedTool
	uses := map[string]int{}
	for _, server := range s.Servers {
		if !server.Status.Offers() {
			continue
		}
		for i, name := range namer.Names(server.Name, server.Catalog.Enabled) {
			tools = append(tools, NamedTool{Alias: name, Server: server, Definition: &server.Catalog.Enabled[i]})
			uses[name]++
		}
	}
	// Connectors that ask for no prefix can still collide.
	for i, named := range tools {
		if uses[named.Alias] > 1 {
			tools[i].Alias = tool.Alias(named.Server.Name, named.Name, named.Alias)
		}
	}
	return tools
}
