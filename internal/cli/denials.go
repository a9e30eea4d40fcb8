package cli

import (
	"patchbay/internal/text/sanitize"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/denial"
	"patchbay/mcp/reach"
)

// adviseOnDenials says what a confined server was refused, with the command that would grant each thing.
func adviseOnDenials(console *console, hub *mcp.Hub, snapshot *workspace.Snapshot, name string) {
	server, err := snapshot.Find(name)
	if err != nil {
		return
	}
	home := snapshot.Sources.Home
	evidence := denial.Evidence{Complaints: hub.Complaints(name), Reason: server.Reason, Dir: server.Dir}
	for _, refusal := range denial.Find(evidence) {
		grant := refusal.Grant
		console.warn("%s is confined, and may not %s %s. If you expect it to need that, run:",
			name, grant.Verb(), home.Abbreviate(grant.Target))
		console.warn("  %s --add %s", server.Entry.CommandLine("confine"), grantFlags(denial.Join(grant), home))
		for _, hazard := range reach.Hazards(denial.Join(grant), home, server.Entry.Place.Project) {
			console.warn("warning: %s", sanitize.Strict(hazard))
		}
	}
}

// adviseOnAllDenials is adviseOnDenials for every server.
func adviseOnAllDenials(console *console, hub *mcp.Hub, snapshot *workspace.Snapshot) {
	for _, server := range snapshot.Servers {
		adviseOnDenials(console, hub, snapshot, server.Name)
	}
}
