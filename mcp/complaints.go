package mcp

import "patchbay/mcp/journal"

// Complaints returns what may tell of something that a confined server was refused. It is empty for any other server.
func (h *Hub) Complaints(name string) journal.Complaints {
	s, err := h.find(name)
	if err != nil {
		return journal.Complaints{}
	}
	return s.journal.Complaints()
}
