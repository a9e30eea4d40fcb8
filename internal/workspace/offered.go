package workspace

import (
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

// Offered is a tool that may be called, under the name that the agent and the gateway use.
type Offered struct {
	Alias  string
	Server *Server
	*tool.Definition
}

// Prefix is what goes before the names of the server's tools.
func (s *Server) Prefix() string {
	if s.Entry.Prefix != nil {
		return *s.Entry.Prefix
	}
	return s.Name + "_"
}

// Namer names what the servers offer. No name is one of reserved.
func (s *Snapshot) Namer(reserved []string) tool.Namer {
	namer := tool.Namer{Prefixes: map[string]string{}, Reserved: reserved}
	for _, server := range s.Servers {
		namer.Prefixes[server.Name] = server.Prefix()
	}
	return namer
}

// Offered lists the enabled tools of every server that works.
func (s *Snapshot) Offered(reserved []string) []Offered {
	namer := s.Namer(reserved)
	var offered []Offered
	uses := map[string]int{}
	for _, server := range s.Servers {
		if server.Status != mcp.OK {
			continue
		}
		for i, name := range namer.Names(server.Name, server.Catalog.Enabled) {
			offered = append(offered, Offered{name, server, &server.Catalog.Enabled[i]})
			uses[name]++
		}
	}
	// Only connectors that ask for no prefix can still collide.
	for i, o := range offered {
		if uses[o.Alias] > 1 {
			offered[i].Alias = tool.Alias(o.Server.Name, o.Name, o.Alias)
		}
	}
	return offered
}
