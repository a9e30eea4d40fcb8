// Package doctor checks a person's set-up, and says how to mend each fault. It starts no server.
package doctor

import (
	"context"
	"fmt"

	"patchbay/internal/agent/folder"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

// Level is how much a finding matters.
type Level string

// These are the levels. Only a Fault keeps something that the person has set up from working.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// Finding is the outcome of one check.
type Finding struct {
	Area    string `json:"area"`
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Text    string `json:"text"`
}

// Hub says how local servers would be started.
type Hub interface {
	// Program returns the path of the program that a server would run.
	Program(launch config.Launch) (string, error)
	// SpareParent returns where servers get their folders when the home cannot be written.
	SpareParent(project string) (string, error)
}

// Logins says which logins are missing, and where new ones would be kept.
type Logins interface {
	Lacking() []string
	TryKeyring(ctx context.Context) (present bool, err error)
}

// Setup is what there is to check.
type Setup struct {
	Snapshot *workspace.Snapshot
	// Launch expands the definition of a server, without starting it.
	Launch  func(name string) (config.Launch, error)
	Hub     Hub
	Logins  Logins
	Secrets *redact.Redactor
	// Model is the one that the agent would use, or "".
	Model string
	// Store is the file in which threads are kept.
	Store string
	// Folder is empty, and not nil, for the built-in agent.
	Folder *folder.Folder
}

// Examine runs every check, area by area.
func Examine(ctx context.Context, setup Setup) []Finding {
	var all []Finding
	add := func(area string, findings ...Finding) {
		for _, finding := range findings {
			finding.Area = area
			all = append(all, finding)
		}
	}
	add("Files", setup.checkFiles()...)
	add("Network", setup.checkNetwork()...)
	add("Servers", setup.checkServers()...)
	add("Credentials", setup.checkCredentials()...)
	add("Logins", setup.checkKeyring(ctx))
	add("Agent", setup.checkAgent(ctx)...)

	// Masking comes last, since the checks learn of secrets as they go.
	for i := range all {
		all[i].Text = setup.Secrets.String(all[i].Text)
	}
	return all
}

// CountFaults returns how many of the findings are faults.
func CountFaults(findings []Finding) int {
	faults := 0
	for _, finding := range findings {
		if finding.Level == Fault {
			faults++
		}
	}
	return faults
}

func newFinding(level Level, subject, format string, args ...any) Finding {
	return Finding{Subject: subject, Level: level, Text: fmt.Sprintf(format, args...)}
}
