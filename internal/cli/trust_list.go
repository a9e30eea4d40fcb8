package cli

import (
	"context"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/trust"
)

type trustListOptions struct {
	json bool
}

func newTrustListCommand(a *app) *cobra.Command {
	var opts trustListOptions
	command := &cobra.Command{
		Use:   "list",
		Short: "List the approvals and denials of every project",
		Args:  takes(0, 0),
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, _ []string) error {
			return runTrustList(a.console, work.Snapshot(), opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

func runTrustList(console *console, snapshot *workspace.Snapshot, opts trustListOptions) error {
	if snapshot.Policy.Settings.Err != nil {
		// The fault was printed when the files were read.
		return exitFailure
	}
	for _, note := range snapshot.Policy.Notes() {
		console.warn("%s", note)
	}
	if opts.json {
		return printJSON(console, newTrustReport(snapshot))
	}
	return console.table(trustRows(snapshot))
}

func trustRows(snapshot *workspace.Snapshot) [][]string {
	home := snapshot.Sources.Home
	rows := [][]string{{"NAME", "DECISION", "BY", "PROJECT"}}
	for _, permission := range snapshot.Policy.Permissions() {
		project := home.Abbreviate(permission.ProjectRoot)
		if permission.Denial {
			project = "every project"
		}
		rows = append(rows, []string{permission.Name, permission.Verb(), permission.Source.String(), project})
		if permission.Confined && !permission.Grants.IsZero() {
			rows = append(rows, []string{"  " + grantFlags(*permission.Grants, home)})
		}
	}
	for _, name := range waitingServers(snapshot) {
		rows = append(rows, []string{name, "waiting", "", home.Abbreviate(snapshot.Sources.Project)})
	}
	return rows
}

// waitingServers names this project's servers that the person has yet to allow or deny.
func waitingServers(snapshot *workspace.Snapshot) []string {
	var names []string
	for _, server := range snapshot.Servers {
		if server.Review != nil && server.Review.Rule != trust.Denied {
			names = append(names, server.Name)
		}
	}
	return names
}

type trustReport struct {
	Approvals []approvalReport     `json:"approvals"`
	Denials   []denialReport       `json:"denials"`
	Waiting   []string             `json:"waiting"`
	Tools     []trust.ToolApproval `json:"tools"`
}

type approvalReport struct {
	Name         string `json:"name"`
	ProjectRoot  string `json:"projectRoot"`
	Fingerprint  string `json:"fingerprint"`
	GitCommonDir bool   `json:"gitCommonDir"`
	Source       string `json:"source"`
	confinementReport
}

type denialReport struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

func reportOnPermission(permission trust.Permission) confinementReport {
	if !permission.Confined {
		return confinementReport{}
	}
	return newConfinementReport(config.Confinement{On: true, Grants: *permission.Grants})
}

func newTrustReport(snapshot *workspace.Snapshot) trustReport {
	report := trustReport{
		Approvals: []approvalReport{},
		Denials:   []denialReport{},
		Waiting:   neverNil(waitingServers(snapshot)),
		Tools:     []trust.ToolApproval{},
	}
	for _, permission := range snapshot.Policy.Permissions() {
		switch {
		case permission.Denial:
			denial := denialReport{Name: permission.Name, Source: permission.Source.String()}
			report.Denials = append(report.Denials, denial)
		case permission.Tool:
			report.Tools = append(report.Tools, trust.ToolApproval{
				Project:  permission.ProjectRoot,
				Tool:     permission.Name,
				Identity: permission.Fingerprint,
			})
		default:
			report.Approvals = append(report.Approvals, approvalReport{
				Name:              permission.Name,
				ProjectRoot:       permission.ProjectRoot,
				Fingerprint:       permission.Fingerprint,
				GitCommonDir:      permission.GitCommonDir,
				Source:            permission.Source.String(),
				confinementReport: reportOnPermission(permission),
			})
		}
	}
	return report
}
