package trust

import "patchbay/mcp/shared"

// Delegated returns the grant by which the holder of shared servers starts one for a caller. The decision was the
// caller's: a valid delegation can come only from this user and this build, where only a grant leads to sending one.
//
// Nothing in the launch is expanded again. A server that fails is not started again, since its callers must learn
// that its state is gone.
func Delegated(delegation shared.Delegation) Grant {
	if !delegation.Valid() {
		return Grant{}
	}
	launch := delegation.Launch().Expanded()
	launch.Retry.Off = true
	return Grant{spec: launch.Spec, valid: true, delegated: &launch}
}

// IsDelegated reports whether the grant is another process's decision. That process alone knows which of the
// server's values are secrets, so nothing that the server says may be stored here.
func (g Grant) IsDelegated() bool { return g.delegated != nil }
