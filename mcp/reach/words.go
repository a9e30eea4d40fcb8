// Package reach works out what a confined server needs, and says what it could get at.
//
// Runtime finds the program and the runtime, which a server reads without a grant. Propose guesses the grants that an
// entry needs, for the person to accept. Hazards names the grants that undo confinement, and Describe puts grants into
// words. None of them runs anything.
package reach

import (
	"strings"

	"patchbay/internal/settings"
	"patchbay/mcp/config"
)

// Line is one kind of access, and how far it goes.
type Line struct{ Label, Text string }

// String returns the line as a command prints it.
func (l Line) String() string { return l.Label + ": " + l.Text }

// Describe says what a confined server reads, writes and connects to. It does not look at the disk.
func Describe(confinement config.Confinement, home settings.Home) []Line {
	grants := confinement.Grants
	reads := []string{"the system", "its own program"}
	if confinement.Project != "" {
		reads = append(reads, "the project")
	}
	reads = append(reads, abbreviated(grants.Read, home)...)
	writes := "only its private folder"
	if len(grants.Write) > 0 {
		writes = inWords(append([]string{"its private folder"}, abbreviated(grants.Write, home)...))
	}
	network := "none"
	if grants.Network {
		network = "all of it, with the services on this machine"
	} else if len(grants.Hosts) > 0 {
		network = "only " + inWords(grants.Hosts)
	}
	return []Line{
		{Label: "Reads", Text: inWords(reads)},
		{Label: "Writes", Text: writes},
		{Label: "Network", Text: network},
	}
}

func abbreviated(paths []string, home settings.Home) []string {
	var short []string
	for _, path := range paths {
		short = append(short, home.Abbreviate(path))
	}
	return short
}

// inWords joins one or more items as in "a, b and c".
func inWords(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
