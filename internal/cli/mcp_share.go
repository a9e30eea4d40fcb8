package cli

import (
	"context"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

func newShareCommand(a *app) *cobra.Command {
	var off bool
	command := &cobra.Command{
		Use:   "share NAME",
		Short: "Let one process of a server serve all your clients",
		Long: "Let one process of a local server serve the panel, the commands, -n and every gateway.\n\n" +
			"It keeps its state between commands, and every client sees what the others do to it.\n" +
			"It gets this shell's PATH and locale; run this again to renew them. Clients whose command,\n" +
			"variables or directory still differ get another process, and `patchbay mcp list` says why.",
		Example: "  patchbay mcp share playwright\n" +
			"  patchbay mcp call playwright browser_navigate url=https://example.com\n" +
			"  patchbay mcp call playwright browser_snapshot",
		Args:              cobra.MatchAll(refuseAdHocSharing, takes(1, 1)),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, args []string) error {
			return runShare(a.console, work, args[0], !off)
		}),
	}
	command.Flags().BoolVar(&off, "off", false, "give each client a process of its own again")
	return command
}

func refuseAdHocSharing(command *cobra.Command, args []string) error {
	if command.ArgsLenAtDash() >= 0 || len(args) > 0 && config.IsURL(args[0]) {
		return config.ErrAdHocNotShared
	}
	return nil
}

func runShare(console *console, work *workspace.Workspace, name string, on bool) error {
	if err := work.Edits.Share(name, on); err != nil {
		return err
	}
	if !on {
		return console.say("%s is not shared: each client starts a process of its own.", name)
	}
	server, err := work.Snapshot().Find(name)
	if err != nil {
		return err
	}
	if !server.Allowed {
		console.warn("warning: %v", server.Unavailable())
	}
	if server.Entry.Sharing.AcrossProjects {
		console.warn("It serves every project, so it gets CLAUDE_PROJECT_DIR only if its \"env\" sets that.")
	}
	return console.say("%s is shared: one process serves all your clients. `patchbay mcp stop %[1]s` ends it.", name)
}
