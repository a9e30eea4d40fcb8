package trust

import "patchbay/mcp/config"

// Unshared returns the grant for a process of the caller's own. It runs the same definition.
func (g Grant) Unshared() Grant {
	g.spec.Sharing = config.Sharing{}
	return g
}
