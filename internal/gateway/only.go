package gateway

import "patchbay/internal/workspace"

// limitedSnapshots shows the servers that a gateway is not to serve as switched off.
type limitedSnapshots struct {
	all snapshotter
	// only is empty for all servers.
	only []string
}

// Snapshot returns the present state.
func (s limitedSnapshots) Snapshot() *workspace.Snapshot {
	return s.all.Snapshot().Only(s.only)
}
