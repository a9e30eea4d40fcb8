package workspace

// ForClient returns the workspace as one client of the gateway has it: the same files, policy and person, with a branch
// of the Hub. It is only for calls and snapshots. Close its Hub when the client has gone; all else belongs to w.
// The branch has only the named servers, or all if none is named.
func (w *Workspace) ForClient(only ...string) *Workspace {
	return &Workspace{
		Hub:       w.Hub.Branch(only...),
		Questions: w.Questions,
		Sources:   w.Sources,
		Home:      w.Home,
		Secrets:   w.Secrets,
		trunk:     w,
	}
}
