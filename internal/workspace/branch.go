package workspace

// ForClient returns the workspace as one client of the gateway has it: the same files, policy and person, with a branch
// of the Hub. It is only for calls and snapshots. Close its Hub when the client has gone; all else belongs to w.
func (w *Workspace) ForClient() *Workspace {
	return &Workspace{
		Hub:       w.Hub.Branch(),
		Questions: w.Questions,
		Sources:   w.Sources,
		Home:      w.Home,
		Secrets:   w.Secrets,
		trunk:     w,
	}
}
