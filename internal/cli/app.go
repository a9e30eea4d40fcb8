package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/auth"
	"patchbay/internal/agent/assembly"
	"patchbay/internal/agent/folder"
	"patchbay/internal/agent/threads"
	"patchbay/internal/settings"
	"patchbay/internal/sys/editor"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

// app is one run of the program. It builds what a command needs, when the command asks for it.
type app struct {
	environ    []string
	console    *console
	secrets    *redact.Redactor
	editors    *editor.Launcher
	flags      globalFlags
	adHocFlags adHocFlags
	// adHoc is the server that the command line gives by its address or its command, or nil.
	adHoc *config.Entry
	// accepted is set once the command line has been parsed and checked.
	accepted bool
	// folder is the one that --agent names. It is nil without that flag, and until loadFolder has run.
	folder *folder.Folder
	// samples takes the place of the person's files in the demo, and is nil elsewhere.
	samples *config.Sources
}

// newApp opens nothing. An editor that is still open is ended with ctx.
func newApp(ctx context.Context, system System) *app {
	secrets := &redact.Redactor{}
	return &app{
		environ: system.Environ,
		console: newConsole(system, secrets),
		secrets: secrets,
		editors: &editor.Launcher{Context: ctx, Shell: envvars.Parse(system.Environ)},
	}
}

// shell returns the environment in a map of the caller's own.
func (a *app) shell() envvars.Map {
	return envvars.Parse(a.environ)
}

// loadFolder reads the folder that --agent names, if there is one and it has not been read yet.
func (a *app) loadFolder() error {
	if a.folder != nil || a.flags.agentDir == "" {
		return nil
	}
	loaded, err := folder.Load(a.flags.agentDir)
	if err != nil {
		return err
	}
	a.folder = loaded
	return nil
}

// requireFolder is loadFolder for a command that cannot work without --agent.
func (a *app) requireFolder() error {
	if a.flags.agentDir == "" {
		return usagef("name the agent's folder with --agent DIR")
	}
	return a.loadFolder()
}

// home locates the person's files, with the keyring that their secrets are sealed under.
func (a *app) home() (settings.Home, error) {
	home, err := settings.Locate(a.environ)
	if err != nil {
		return settings.Home{}, err
	}
	return home.WithSecrets(seal.SystemKeyring(home.Shell), a.secrets), nil
}

// sources says where this run looks for servers.
func (a *app) sources() (config.Sources, error) {
	home, err := a.home()
	if err != nil {
		return config.Sources{}, err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return config.Sources{}, fmt.Errorf("cannot tell the working directory: %w", err)
	}
	if err := a.loadFolder(); err != nil {
		return config.Sources{}, err
	}
	sources := config.NewSources(home, workDir, a.flags.configPath, a.flags.noMCP)
	if a.folder != nil {
		sources.Agent = true
		sources.Connectors = a.folder.Connectors
	}
	return sources, nil
}

// openWorkspace reads the person's files. The options need only what differs between commands.
func (a *app) openWorkspace(opts workspace.Options) (*workspace.Workspace, error) {
	opts.Secrets = a.secrets
	opts.Version = version()
	if a.samples != nil {
		// The demo's logins stay out of the person's keyring.
		opts.Sources = *a.samples
		return workspace.Open(opts)
	}
	sources, err := a.sources()
	if err != nil {
		return nil, err
	}
	opts.Sources = sources
	opts.AdHoc = a.adHoc
	opts.TrustProject = a.flags.trustProject
	opts.Logins = auth.Options{
		Keyring:        seal.SystemKeyring(sources.Home.Shell),
		SlackClientID:  slackClientID,
		GitHubClientID: gitHubClientID,
	}
	return workspace.Open(opts)
}

// runFunc is the type of a cobra.Command's RunE.
type runFunc = func(command *cobra.Command, args []string) error

// withWorkspace makes the RunE of a command that works on the person's servers. It warns of faults in their files
// first, and stops the servers afterwards.
func (a *app) withWorkspace(run func(ctx context.Context, work *workspace.Workspace, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		work, err := a.openWorkspace(workspace.Options{})
		if err != nil {
			return err
		}
		defer work.Close()
		warnOfFiles(a.console, work.Snapshot())
		err = run(command.Context(), work, args)
		if err != nil {
			adviseOnDenials(a.console, work)
		}
		return err
	}
}

// withHome makes the RunE of a command that needs only to know where the person's files are.
func (a *app) withHome(run func(ctx context.Context, home settings.Home, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		home, err := a.home()
		if err != nil {
			return err
		}
		return run(command.Context(), home, args)
	}
}

// storeFunc is the body of a command that works on the thread store.
type storeFunc func(ctx context.Context, home settings.Home, store *threads.Store, args []string) error

// withStore makes the RunE of a command that works on the thread store. The location is the value of --store.
func (a *app) withStore(location *string, run storeFunc) runFunc {
	return a.withHome(func(ctx context.Context, home settings.Home, args []string) error {
		if err := checkStoreExists(*location); err != nil {
			return err
		}
		store, err := threads.Open(ctx, cmp.Or(*location, assembly.DefaultStore(home)))
		if err != nil {
			return err
		}
		defer store.Close()
		return run(ctx, home, store, args)
	})
}

// checkStoreExists keeps a mistyped path from making a new, empty store.
func checkStoreExists(location string) error {
	mayBeAddress := strings.ContainsAny(location, ":=")
	if location == "" || mayBeAddress {
		return nil
	}
	if _, err := os.Stat(location); err != nil {
		return fmt.Errorf("there is no thread store at %s", location)
	}
	return nil
}

// completeServer offers the servers' names for a command's first argument. It starts nothing.
func (a *app) completeServer(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	work, err := a.openWorkspace(workspace.Options{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer work.Close()
	var names []string
	for _, server := range work.Snapshot().Servers {
		if config.ValidName(server.Name) {
			names = append(names, server.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
