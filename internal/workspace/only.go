package workspace

import (
	"slices"

	"patchbay/mcp"
)

// Only returns the snapshot with every server but the named ones switched off. With no names it changes nothing.
// The others stay in the list, because the names of tools depend on which servers there are.
func (s *Snapshot) Only(names []string) *Snapshot {
	if len(names) == 0 {
		return s
	}
	limited := *s
	limited.Servers = slices.Clone(s.Servers)
	for i, server := range s.Servers {
		if slices.Contains(names, server.Name) {
			continue
		}
		state := emptyState(server.Entry, mcp.Disabled)
		state.Reason = "this gateway's --only leaves it out"
		limited.Servers[i] = &Server{State: state, Entry: server.Entry, Rule: server.Rule, leftOut: true}
	}
	return &limited
}

// CheckNames returns an error for the first of the names that no server has.
func (s *Snapshot) CheckNames(names []string) error {
	for _, name := range names {
		if _, err := s.Find(name); err != nil {
			return err
		}
	}
	return nil
}
