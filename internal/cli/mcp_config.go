package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/ui"
)

type configOptions struct {
	json bool
}

func newConfigCommand(a *app) *cobra.Command {
	var opts configOptions
	command := &cobra.Command{
		Use:   "config",
		Short: "Show the config files and every entry, starting nothing",
		Args:  takes(0, 0),
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, _ []string) error {
			return runConfig(a.console, work.Snapshot(), opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

func runConfig(console *console, snapshot *workspace.Snapshot, opts configOptions) error {
	if opts.json {
		return printJSON(console, newConfigReport(snapshot))
	}
	var rows [][]string
	for _, file := range snapshot.Files {
		path := snapshot.Sources.Home.Abbreviate(file.Path)
		heading := fmt.Sprintf("%s (%s): %s", path, file.Scope, describeFile(file))
		rows = append(rows, []string{heading})
		for _, entry := range file.Entries {
			entry.Confinement = snapshot.Policy.Decide(entry).Confinement
			state := entryState(snapshot, entry)
			rows = append(rows, []string{"  " + entry.Name, string(entry.Transport), state, entry.Fingerprint})
			for _, note := range entryNotes(entry, snapshot.Sources.Home) {
				rows = append(rows, []string{"    " + note})
			}
		}
	}
	return console.table(rows)
}

func describeFile(file config.File) string {
	switch {
	case file.Err != nil:
		return "unreadable"
	case !file.Found:
		return "not found"
	}
	return ui.Count(len(file.Entries), "server")
}

// entryState says what a run would do with an entry.
func entryState(snapshot *workspace.Snapshot, entry config.Entry) string {
	if entry.Err != nil {
		return "refused"
	}
	// The snapshot has a server for the name of every entry.
	server, _ := snapshot.Find(entry.Name)
	isInUse := server.Entry.Path == entry.Path
	isUnderReview := server.Review != nil && server.Review.Entry.Path == entry.Path
	switch {
	case isInUse && server.Status == mcp.Connecting:
		return "allowed"
	case isInUse:
		return string(server.Status)
	case isUnderReview:
		return string(workspace.StatusOf(server.Review.Verdict))
	}
	return "replaced"
}

func entryNotes(entry config.Entry, home settings.Home) []string {
	if entry.Err != nil {
		return []string{entry.Err.Error()}
	}
	notes := slices.Clone(entry.Warnings)
	if entry.Sharing.On {
		notes = append(notes, "shared: one process serves all your clients")
	}
	if entry.Confinement.On {
		notes = append(notes, describeConfinement(entry.Confinement.Grants, home))
	}
	if entry.Ignored != nil {
		notes = append(notes, "ignored: "+strings.Join(entry.Ignored, ", "))
	}
	return notes
}

type configReport struct {
	Servers []entryReport `json:"servers"`
	Files   []fileReport  `json:"files"`
}

type entryReport struct {
	Name        string           `json:"name"`
	Transport   config.Transport `json:"transport"`
	Source      string           `json:"source"`
	Scope       config.Scope     `json:"scope"`
	Line        int              `json:"line"`
	Fingerprint string           `json:"fingerprint"`
	State       string           `json:"state"`
	Shared      bool             `json:"shared"`
	Ignored     []string         `json:"ignored"`
	Warnings    []string         `json:"warnings"`
	Error       string           `json:"error"`
	confinementReport
}

type fileReport struct {
	Path  string `json:"path"`
	Found bool   `json:"found"`
	Error string `json:"error"`
}

func newConfigReport(snapshot *workspace.Snapshot) configReport {
	entries := []entryReport{}
	for _, file := range snapshot.Files {
		for _, entry := range file.Entries {
			entries = append(entries, entryReport{
				Name:        entry.Name,
				Transport:   entry.Transport,
				Source:      entry.Path,
				Scope:       entry.Scope,
				Line:        entry.Line,
				Fingerprint: entry.Fingerprint,
				State:       entryState(snapshot, entry),
				Shared:      entry.Sharing.On,
				Ignored:     neverNil(entry.Ignored),
				Warnings:    neverNil(entry.Warnings),
				Error:       errorText(entry.Err),

				confinementReport: newConfinementReport(snapshot.Policy.Decide(entry).Confinement),
			})
		}
	}
	return configReport{Servers: entries, Files: newFileReports(snapshot.Files)}
}

func newFileReports(files []config.File) []fileReport {
	reports := []fileReport{}
	for _, file := range files {
		reports = append(reports, fileReport{Path: file.Path, Found: file.Found, Error: errorText(file.Err)})
	}
	return reports
}
