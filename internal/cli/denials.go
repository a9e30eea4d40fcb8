package cli

import (
	"patchbay/internal/settings"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/denial"
	"patchbay/mcp/reach"
)

// adviseOnDenials says what the confined servers were refused, with the command that would grant each thing.
func adviseOnDenials(console *console, work *workspace.Workspace) {
	for _, server := range work.Snapshot().Servers {
		adviseOnServer(console, work.Hub, work.Home, server)
	}
}

func adviseOnServer(console *console, hub *mcp.Hub, home settings.Home, server *workspace.Server) {
	evidence := denial.Evidence{
		Complaints: hub.Complaints(server.Name),
		Entry:      server.Entry,
		Home:       home,
		Reason:     server.Reason,
		Dir:        server.Dir,
	}
	for _, refusal := range denial.Find(evidence) {
		grant := refusal.Grant
		console.warn("%s is confined, and may not %s %s. If you expect it to need that, run:",
			server.Name, grant.Verb(), home.Abbreviate(grant.Target))
		console.warn("  %s --add %s", server.Entry.CommandLine("confine"), grantFlags(denial.Join(grant), home))
		for _, hazard := range reach.Hazards(denial.Join(grant), home, server.Entry.Place.Project) {
			console.warn("warning: %s", sanitize.Strict(hazard))
		}
	}
	if denial.MissesNetwork(evidence) {
		console.warn("%s is confined, and has no network. If you expect it to need a host, run:", server.Name)
		console.warn("  %s --add --host HOST", server.Entry.CommandLine("confine"))
	}
}
