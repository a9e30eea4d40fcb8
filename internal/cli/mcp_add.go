package cli

import (
	"context"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

type addOptions struct {
	name string
	// target is an address, or a command and its arguments.
	target []string
	// isCommand means that -- stood between the name and the target.
	isCommand   bool
	scope       string
	env         []string
	headers     []string
	moveSecrets bool
}

func newAddCommand(a *app) *cobra.Command {
	var opts addOptions
	command := &cobra.Command{
		Use:   "add NAME [--scope user|project] (URL | -- COMMAND ARG...)",
		Short: "Add a server",
		Example: "  patchbay mcp add docs https://docs.langchain.com/mcp\n" +
			"  patchbay mcp add db --env 'DATABASE_URL=${DATABASE_URL}' -- my-server --read-only",
		Args: takes(2, unlimited),
	}
	command.RunE = a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
		opts.name = args[0]
		opts.target = args[1:]
		opts.isCommand = command.ArgsLenAtDash() == 1
		return runAdd(ctx, a.console, work.Edits, work, opts)
	})
	flags := command.Flags()
	flags.StringVar(&opts.scope, "scope", string(config.User), "whose file to add it to: user or project")
	flags.StringArrayVarP(&opts.env, "env", "e", nil, "a `NAME=value` for a local server; repeat it for more")
	flags.StringArrayVarP(&opts.headers, "header", "H", nil,
		"a `'Name: value'` for a remote server; repeat it for more")
	addMoveFlag(command, &opts.moveSecrets)
	adviseOnUnknownFlag(command, "If it is the server's, put -- before the server's command")
	return command
}

func runAdd(ctx context.Context, console *console, edits *workspace.Edits, servers snapshotter, opts addOptions) error {
	scope, err := parseScope(opts.scope)
	if err != nil {
		return err
	}
	hasTarget := opts.isCommand || config.IsURL(opts.target[0])
	if opts.name == "" || !hasTarget {
		return usagef("give a name, and then an http(s) address, or -- and a command")
	}
	draft, err := config.NewDraft(opts.name, edits.Anchor(scope, opts.target), opts.env, opts.headers)
	if err != nil {
		return usageError{err}
	}
	if _, err := draft.Entry(); err != nil {
		return usageError{err}
	}

	edit := edits.Adding(scope, draft)
	moves, err := newMoveOffer(console, servers.Snapshot(), opts.moveSecrets).chooseFor(ctx, edits, edit)
	if err != nil {
		return err
	}
	if err := commitWithNotes(console, edits, edit, moves); err != nil {
		return err
	}

	snapshot := servers.Snapshot()
	if scope == config.Project {
		console.warn("A project's server starts once you approve it: `patchbay trust allow %s`.", draft.Name)
	}
	if snapshot.Policy.Settings.SwitchedOff(draft.Name) {
		console.warn("That name is switched off. Switch it on with `patchbay mcp enable %s`.", draft.Name)
	}
	warnOfAmbiguous(console, snapshot, draft)
	return console.say("Added %s to %s.", draft.Name, edit.Label)
}

// commitWithNotes makes an edit with its moves, and then says where it means something else to dcode.
func commitWithNotes(console *console, edits *workspace.Edits, edit workspace.Edit, moves []config.Move) error {
	edit = edits.Moving(edit, moves)
	notes := edits.Notes(edit)
	if err := edits.Commit(edit); err != nil {
		return err
	}
	if len(moves) > 0 {
		console.warn("%s", edits.ReportMoves(moves))
	}
	for _, note := range notes {
		console.warn("%s", note)
	}
	return nil
}

func parseScope(text string) (config.Scope, error) {
	scope := config.Scope(text)
	if scope != config.User && scope != config.Project {
		return "", usagef("--scope is user or project, not %q", text)
	}
	return scope, nil
}

// warnOfAmbiguous says which of the servers that were just saved will not start as they are.
func warnOfAmbiguous(console *console, snapshot *workspace.Snapshot, drafts ...config.Draft) {
	for _, draft := range drafts {
		server, err := snapshot.Find(draft.Name)
		if err == nil && server.Entry.Ambiguous != nil {
			console.warn("%s does not start yet: %v.", draft.Name, server.Entry.Ambiguity())
		}
	}
}
