package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/ui/markdown"
)

type toolsOptions struct {
	// names holds the name of one server, or none to stand for all.
	names []string
	json  bool
}

func newToolsCommand(a *app) *cobra.Command {
	var opts toolsOptions
	command := &cobra.Command{
		Use:   "tools [SERVER [TOOL]]",
		Short: "List the tools of one server or of all, or explain one tool",
		Example: "  patchbay mcp tools fs\n" +
			"  patchbay mcp tools fs edit_file",
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeTool,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			if len(args) > 1 {
				explain := explainOptions{server: args[0], tool: args[1], json: opts.json, flags: a.flags}
				return runExplain(ctx, a.console, work, explain)
			}
			opts.names = args
			return runTools(ctx, a.console, serversOf(work), opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

func runTools(ctx context.Context, console *console, servers serverSet, opts toolsOptions) error {
	outcome, err := servers.connectOneOrAll(ctx, console, opts.names)
	if err != nil {
		return err
	}
	reports := newToolReports(outcome.working)
	if opts.json {
		err = printJSONList(console, "tools", reports)
	} else {
		err = console.table(toolRows(reports))
	}
	if err != nil {
		return err
	}
	if outcome.someFailed {
		return exitFailure
	}
	return nil
}

type toolReport struct {
	Server       string          `json:"server"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	ReadOnly     bool            `json:"readOnly"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
}

func newToolReports(servers []*workspace.Server) []toolReport {
	var reports []toolReport
	for _, server := range servers {
		for _, definition := range server.Catalog.Enabled {
			reports = append(reports, newToolReport(server, definition))
		}
	}
	return reports
}

func newToolReport(server *workspace.Server, definition tool.Definition) toolReport {
	return toolReport{
		Server:       server.Name,
		Name:         definition.Name,
		Description:  definition.Description,
		ReadOnly:     server.ReadOnly(definition.Name),
		InputSchema:  json.RawMessage(definition.Schema),
		OutputSchema: json.RawMessage(definition.OutputSchema),
		Annotations:  json.RawMessage(definition.Annotations),
	}
}

func toolRows(reports []toolReport) [][]string {
	rows := [][]string{{"SERVER", "TOOL", "EFFECT", "DESCRIPTION"}}
	for _, report := range reports {
		effect := "may write"
		if report.ReadOnly {
			effect = "read-only"
		}
		rows = append(rows, []string{report.Server, report.Name, effect, markdown.Summary(report.Description)})
	}
	return rows
}
