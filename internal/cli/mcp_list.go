package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
	"patchbay/ui"
	"patchbay/ui/views"
)

type listOptions struct {
	json bool
	// require names the servers that must be ok, whatever keeps them from it.
	require []string
}

func newListCommand(a *app) *cobra.Command {
	var opts listOptions
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Connect to every server and report its status",
		Args:    takes(0, 0),
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, _ []string) error {
			return runList(ctx, a.console, serversOf(work), opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	command.Flags().StringArrayVar(&opts.require, "require", nil,
		"fail unless this `server` is ok, even if it is only untrusted or off; repeat it for more")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("require", a.completeServer)
	return command
}

func runList(ctx context.Context, console *console, servers serverSet, opts listOptions) error {
	snapshot, err := servers.connectAll(ctx)
	if err != nil {
		return err
	}
	if opts.json {
		err = printJSON(console, newListReport(snapshot))
	} else {
		err = printServerTable(console, snapshot)
	}
	if err != nil {
		return err
	}
	if err := checkRequired(snapshot, opts.require); err != nil {
		return err
	}
	if hasFailures(snapshot) {
		return exitFailure
	}
	return nil
}

type listReport struct {
	Servers []serverReport `json:"servers"`
	Files   []fileReport   `json:"files"`
}

type serverReport struct {
	Name        string           `json:"name"`
	Status      mcp.Status       `json:"status"`
	Transport   config.Transport `json:"transport"`
	Source      string           `json:"source"`
	Scope       config.Scope     `json:"scope"`
	Shared      bool             `json:"shared"`
	Tools       []string         `json:"tools"`
	HiddenTools []string         `json:"hiddenTools"`
	Warnings    []string         `json:"warnings"`
	Error       string           `json:"error"`
	confinementReport
}

func newListReport(snapshot *workspace.Snapshot) listReport {
	servers := []serverReport{}
	for _, server := range snapshot.Servers {
		servers = append(servers, serverReport{
			Name:        server.Name,
			Status:      server.Status,
			Transport:   server.Transport(),
			Source:      server.Entry.Path,
			Scope:       server.Entry.Scope,
			Shared:      server.Entry.Sharing.On,
			Tools:       tool.Names(server.Catalog.Enabled),
			HiddenTools: server.Catalog.Hidden(),
			Warnings:    serverWarnings(server),
			Error:       server.Reason,

			confinementReport: newConfinementReport(server.Entry.Confinement),
		})
	}
	return listReport{Servers: servers, Files: newFileReports(snapshot.Files)}
}

func printServerTable(console *console, snapshot *workspace.Snapshot) error {
	if len(snapshot.Servers) == 0 {
		if snapshot.Problems == nil {
			console.warn("No servers. Add one with `patchbay mcp add`, " +
				"or see where patchbay looks with `patchbay mcp config`.")
		}
		return nil
	}

	rows := [][]string{{"SERVER", "STATUS", "VIA", "FROM", "DETAIL"}}
	for _, server := range snapshot.Servers {
		rows = append(rows, []string{
			server.Name,
			ui.Line{views.Status(server.Status)}.String(),
			string(server.Transport()),
			string(server.Entry.Scope),
			serverDetail(server) + markConfined(server),
		})
	}
	err := console.table(rows)
	for _, server := range snapshot.Servers {
		warnOfServer(console, server.Name, serverWarnings(server))
	}
	console.warn("%s", snapshot.Banner())
	return err
}

// serverDetail says what a server offers, or else why it does not work and what to do next.
func serverDetail(server *workspace.Server) string {
	switch server.Status {
	case mcp.OK:
		return describeCatalog(server.Catalog) + describeSharing(server)
	case mcp.Unauthenticated:
		return server.Headline() + "; run `" + server.Entry.Advice("login") + "`"
	case mcp.Untrusted:
		return server.Headline() + "; run `patchbay trust allow " + server.Name + "`"
	}
	return server.Headline()
}

func markConfined(server *workspace.Server) string {
	if !server.Entry.Confinement.On {
		return ""
	}
	return "; confined"
}

func describeSharing(server *workspace.Server) string {
	if !server.Entry.Sharing.On {
		return ""
	}
	return fmt.Sprintf("; shared, process %d", server.Info.PID)
}

// describeCatalog returns, for example, "12/14 tools, ~2.1k tokens".
func describeCatalog(catalog *mcp.Catalog) string {
	count := ui.Count(len(catalog.Tools), "tool")
	if len(catalog.Enabled) != len(catalog.Tools) {
		count = fmt.Sprintf("%d/%s", len(catalog.Enabled), count)
	}
	return fmt.Sprintf("%s, %s tokens", count, ui.Tokens(catalog.Tokens))
}

func serverWarnings(server *workspace.Server) []string {
	warnings := neverNil(server.Warnings)
	warnings = append(warnings, server.SharingNotices()...)
	warnings = append(warnings, conform.ToolWarnings(server.Catalog.Enabled)...)
	if len(server.Catalog.Drifts) > 0 {
		changed := ui.Count(len(server.Catalog.Drifts), "tool")
		warnings = append(warnings,
			changed+" changed or appeared since you last accepted its tools; review that in the panel")
	}
	return warnings
}
