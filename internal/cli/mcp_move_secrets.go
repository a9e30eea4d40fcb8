package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/ui"
)

type moveOptions struct {
	// names is empty for all the servers.
	names []string
	yes   bool
}

func newMoveSecretsCommand(a *app) *cobra.Command {
	var opts moveOptions
	command := &cobra.Command{
		Use:   "move-secrets [NAME...]",
		Short: "Move the credentials in your files to your secrets",
		Long: "Store each credential that is written out in your files as a secret, and leave ${NAME} in its place.\n" +
			"It asks about each one. With names, it looks at those servers alone.",
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.names = args
			return runMoveSecrets(ctx, a.console, work.Edits, work.Snapshot(), opts)
		}),
	}
	command.Flags().BoolVar(&opts.yes, "yes", false, "move the evident credentials without asking")
	return command
}

func runMoveSecrets(
	ctx context.Context, console *console, edits *workspace.Edits, snapshot *workspace.Snapshot, opts moveOptions,
) error {
	for _, name := range opts.names {
		if _, err := snapshot.Find(name); err != nil {
			return err
		}
	}
	offer := newMoveOffer(console, snapshot, opts.yes)
	found := 0
	for _, entry := range snapshot.OwnEntries() {
		if len(opts.names) > 0 && !slices.Contains(opts.names, entry.Name) {
			continue
		}
		found += len(entry.Credentials())
		if err := moveFromEntry(ctx, offer, edits, entry); err != nil {
			return err
		}
	}
	switch {
	case found == 0:
		return console.say("No credential is written out in those entries.")
	case !offer.asks && !opts.yes:
		console.warn("Nothing was changed. Run it again with --yes to move the evident ones.")
	}
	return nil
}

func moveFromEntry(ctx context.Context, offer *moveOffer, edits *workspace.Edits, entry config.Entry) error {
	console := offer.console
	moves := edits.MovesOf(entry)
	chosen, err := offer.choose(ctx, moves)
	if err != nil {
		return err
	}
	for _, credential := range entry.Credentials() {
		isChosen := func(move config.Move) bool { return move.Credential == credential }
		switch {
		case credential.ByHand:
			console.warn("%s of %s cannot be moved. %s.", credential.Field, entry.Name, config.ByHandAdvice)
		case !offer.asks && !slices.ContainsFunc(chosen, isChosen):
			console.warn("%s of %s %s.", credential.Field, entry.Name, credential.Finding())
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	edit := edits.MovingFrom(entry, chosen)
	if err := edits.Commit(edit); err != nil {
		return err
	}
	console.warn("%s", edits.ReportMoves(chosen))
	if entry.Scope == config.Project {
		console.warn("Others who use this file must set the same names. Replace any credential that was committed.")
	}
	return console.say("Moved %s of %s out of %s.", ui.Count(len(chosen), "credential"), entry.Name, edit.Label)
}

func addMoveFlag(command *cobra.Command, value *bool) {
	command.Flags().BoolVar(value, "move-secrets", false,
		"store the credentials as secrets and leave ${NAME} in the file, without asking")
}

// moveOffer finds out which credentials the person wants moved.
type moveOffer struct {
	console     *console
	destination string
	// accepted means that a flag has given the answer.
	accepted bool
	// asks means that a person gives it.
	asks bool
	// explained means that they have been told what a move does.
	explained bool
	// prompt is nil until the first question, so that stdin is left alone if there is none.
	prompt *prompter
}

func newMoveOffer(console *console, snapshot *workspace.Snapshot, accepted bool) *moveOffer {
	return &moveOffer{
		console:     console,
		destination: snapshot.SecretDestination(),
		accepted:    accepted,
		asks:        !accepted && console.stdinIsTerminal(),
	}
}

// prompter returns the command's only one.
func (o *moveOffer) prompter() prompter {
	if o.prompt == nil {
		o.prompt = new(newPrompter(o.console))
	}
	return *o.prompt
}

// chooseFor returns the moves to make for an edit that adds servers. In a script it looks for none without the flag.
func (o *moveOffer) chooseFor(ctx context.Context, edits *workspace.Edits, edit workspace.Edit) ([]config.Move, error) {
	if !o.accepted && !o.asks {
		return nil, nil
	}
	return o.choose(ctx, edits.Moves(edit))
}

// choose returns the moves to make. It fails if the run ends during a question.
func (o *moveOffer) choose(ctx context.Context, moves []config.Move) ([]config.Move, error) {
	var chosen []config.Move
	for _, move := range moves {
		wanted := o.accepted && move.IsAdvised()
		if o.asks {
			wanted = o.ask(ctx, move)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if wanted {
			chosen = append(chosen, move)
		}
	}
	return chosen, nil
}

func (o *moveOffer) ask(ctx context.Context, move config.Move) bool {
	if !o.explained {
		const format = "A credential can move to your secrets, where it is %s. %s"
		o.console.warn(format, o.destination, workspace.SealedNotice)
		o.explained = true
	}
	finding := move.Field + " of " + move.Server + " " + move.Finding()
	if move.Required {
		finding += ", which a project's file does not take"
	}
	answer := o.prompter().ask(ctx, finding+". Move it, and leave "+move.Reference()+"? [y/N]")
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}
