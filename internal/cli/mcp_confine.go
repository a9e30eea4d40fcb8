package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"patchbay/internal/sys/confine"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

type confineOptions struct {
	grants confine.Grants
	// add keeps the grants that the server has.
	add bool
	off bool
}

func newConfineCommand(a *app) *cobra.Command {
	var opts confineOptions
	command := &cobra.Command{
		Use:   "confine NAME",
		Short: "Let a local server reach only what you grant it",
		Long: "Let a local server reach only what you grant it. This needs Linux.\n\n" +
			"It reads the system, its own program and the project, writes only a private folder, and has\n" +
			"no network. The grants that you give replace those that it had, unless you pass --add.",
		Example: "  patchbay mcp confine notes --write ~/notes --host registry.npmjs.org\n" +
			"  patchbay mcp confine notes --add --read ~/papers\n" +
			"  patchbay mcp confine notes --off",
		Args:              cobra.MatchAll(refuseAdHocConfining, takes(1, 1)),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, args []string) error {
			if opts.off {
				return runUnconfine(a.console, work, args[0], opts)
			}
			return runConfine(a.console, work, args[0], opts)
		}),
	}
	addGrantFlags(command, &opts.grants)
	command.Flags().BoolVar(&opts.add, "add", false, "keep the grants that it has, and add these")
	command.Flags().BoolVar(&opts.off, "off", false, "give it all your access again")
	return command
}

func addGrantFlags(command *cobra.Command, grants *confine.Grants) {
	flags := command.Flags()
	flags.StringArrayVar(&grants.Read, "read", nil, "let it read this `path`; repeat it for more")
	flags.StringArrayVar(&grants.Write, "write", nil, "let it read and write this `path`; repeat it for more")
	flags.StringArrayVar(&grants.Hosts, "host", nil,
		"let it connect to this `host`: NAME, NAME:PORT or *.NAME; repeat it for more")
	flags.BoolVar(&grants.Network, "network", false, "let it use the whole network")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("host", cobra.NoFileCompletions)
}

func refuseAdHocConfining(command *cobra.Command, args []string) error {
	switch {
	case command.ArgsLenAtDash() >= 0:
		return config.ErrAdHocNotConfined
	case len(args) > 0 && config.IsURL(args[0]):
		return errors.New("a remote server has no process here to confine")
	}
	return nil
}

func runConfine(console *console, work *workspace.Workspace, name string, opts confineOptions) error {
	before, err := work.Snapshot().Find(name)
	if err != nil {
		return err
	}
	if opts.add {
		err = work.Consent.Widen(name, opts.grants)
	} else {
		err = work.Consent.Confine(name, opts.grants)
	}
	if err != nil {
		return explainUnsupported(name, err)
	}
	snapshot := work.Snapshot()
	server, err := snapshot.Find(name)
	if err != nil {
		return err
	}
	if err := printReach(console, snapshot.Sources, server.Entry); err != nil {
		return err
	}
	if !opts.add {
		mentionWithdrawn(console, snapshot.Sources.Home, before.Entry, server.Entry)
	}
	mentionProposal(console, snapshot.Sources.Home, server.Entry)
	mentionDcode(console, server.Entry)
	if !server.Allowed {
		console.warn("warning: %v", server.Unavailable())
	}
	return nil
}

// explainUnsupported leaves out the advice for a server that is confined already, since nothing has been saved.
func explainUnsupported(name string, err error) error {
	if unsupported, ok := errors.AsType[*confine.UnsupportedError](err); ok {
		return fmt.Errorf("%q cannot be confined here, so nothing has changed: %s", name, unsupported.Reason)
	}
	return err
}

func runUnconfine(console *console, work *workspace.Workspace, name string, opts confineOptions) error {
	if opts.add || !opts.grants.IsZero() {
		return usagef("--off takes no grants, since it gives the server all your access; drop one or the other")
	}
	before, err := work.Snapshot().Find(name)
	if err != nil {
		return err
	}
	if err := work.Consent.Unconfine(name); err != nil {
		return err
	}
	if before.Entry.Remote() {
		return console.say("%s is a remote server, so it is not confined.", name)
	}
	if folder := before.Entry.Confinement.Folder; holdsFiles(folder) {
		console.warn("What it wrote while it was confined stays in %s.", work.Home.Abbreviate(folder))
	}
	return console.say("%s is not confined: it runs with all your access.", name)
}

func holdsFiles(folder string) bool {
	// A folder that cannot be read is not worth a mention.
	files, _ := os.ReadDir(folder)
	return len(files) > 0
}
