package mcp

import "context"

// Handshake waits until a server works. It returns the server's state, and the result of its handshake as JSON.
func (h *Hub) Handshake(ctx context.Context, name string) (*State, string, error) {
	s, err := h.find(name)
	if err != nil {
		return nil, "", err
	}
	conn, err := s.acquire(ctx)
	if err != nil {
		return nil, "", err
	}
	return conn.state, conn.link.Handshake(), nil
}
