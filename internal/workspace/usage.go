package workspace

import "patchbay/mcp/activity"

// Usage counts a server's recorded calls, by all clients. A server of the person's own is the same one in every
// project, and so is its filter. A project's server shares nothing with another project's of that name.
func (e *Edits) Usage(server *Server) (activity.Usage, error) {
	return activity.NewStore(e.w.Home).Usage(server.Entry.Origin(), server.Name)
}

// RecordsActivity reports whether calls are being recorded.
func (e *Edits) RecordsActivity() bool { return e.w.Policy().Settings.RecordsActivity() }
