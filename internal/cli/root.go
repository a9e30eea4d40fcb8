package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand(a *app) *cobra.Command {
	var opts rootOptions
	root := &cobra.Command{
		Use:   "patchbay",
		Short: "A terminal control panel for MCP servers",
		Long: "patchbay is a terminal control panel for MCP servers.\n\n" +
			"With no command it opens the panel on your .mcp.json files.",
		Version:                    version(),
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: suggestionDistance,
		Args:                       opts.takeArgs,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := a.flags.check(command); err != nil {
				return err
			}
			a.accepted = true
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := opts.complete(command); err != nil {
				return usageError{err}
			}
			if opts.headless {
				return runHeadless(command.Context(), a, opts)
			}
			return runPanel(command.Context(), a, opts)
		},
	}
	opts.register(root)
	a.flags.register(root)
	root.AddCommand(topCommands(a)...)
	return a.acceptAdHocAlone(root)
}

func topCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newMCPCommand(a),
		newDemoCommand(a),
		newThreadsCommand(a),
		newAgentCommand(a),
		newMemoryCommand(a),
		newSandboxCommand(a),
		newServeCommand(a),
		newTrustCommand(a),
		newSecretCommand(a),
		newGatewayCommand(a),
		newActivityCommand(a),
		newDoctorCommand(a),
		newHolderCommand(a),
	}
}

func newMCPCommand(a *app) *cobra.Command {
	return newGroup("mcp", "List, call and manage MCP servers",
		a.acceptAdHocAlone(newListCommand(a)),
		newConfigCommand(a),
		a.acceptAdHoc(newToolsCommand(a)),
		a.acceptAdHoc(newCallCommand(a)),
		a.acceptAdHoc(newCheckCommand(a)),
		a.acceptAdHoc(newResourcesCommand(a)),
		a.acceptAdHoc(newReadCommand(a)),
		a.acceptAdHoc(newPromptsCommand(a)),
		a.acceptAdHoc(newPromptCommand(a)),
		newAddCommand(a),
		newRemoveCommand(a),
		newEnableCommand(a),
		newDisableCommand(a),
		newShareCommand(a),
		newConfineCommand(a),
		newImportCommand(a),
		newMoveSecretsCommand(a),
		newStopCommand(a),
		a.acceptAdHoc(newLoginCommand(a)),
		a.acceptAdHoc(newLogoutCommand(a)),
	)
}

// globalFlags holds the flags that every command takes.
type globalFlags struct {
	configPath   string
	noMCP        bool
	trustProject bool
	agentDir     string
}

func (g *globalFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.configPath, "mcp-config", "", "also load the servers in this `file`, above all others")
	flags.BoolVar(&g.noMCP, "no-mcp", false, "load no servers")
	flags.BoolVar(&g.trustProject, "trust-project-mcp", false,
		"start this project's servers without asking, for this run")
	flags.StringVar(&g.agentDir, "agent", "",
		"use the agent in this `folder`, with its connectors in place of your servers")
}

func (g *globalFlags) check(command *cobra.Command) error {
	flags := command.Flags()
	if g.noMCP && flags.Changed("mcp-config") {
		return errors.New("--no-mcp and --mcp-config contradict each other; drop one")
	}
	// An empty path, as from a shell variable that is not set, must not quietly stand for the default.
	for _, name := range []string{"mcp-config", "agent", "store"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s needs a path", name)
		}
	}
	return nil
}
