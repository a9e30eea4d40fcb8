package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
	"patchbay/ui"
	"patchbay/ui/views"
)

type importOptions struct {
	// names is empty for all the servers.
	names       []string
	yes         bool
	paths       string
	moveSecrets bool
}

func newImportCommand(a *app) *cobra.Command {
	var opts importOptions
	command := &cobra.Command{
		Use:   "import [NAME...]",
		Short: "Copy servers from other MCP clients, after a preview",
		Long: "Copy servers from Claude Code, Claude Desktop, Cursor, VS Code, Gemini CLI and Codex. Each stays\n" +
			"yours or the project's, as it was. It shows them first, and asks. With names, it copies those alone.",
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.names = args
			return runImport(ctx, a.console, work.Edits, work, opts)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&opts.yes, "yes", false, "import without asking")
	flags.StringVar(&opts.paths, "paths", "",
		"`where` relative paths start: project (whichever patchbay runs in) or here (always this folder)")
	addMoveFlag(command, &opts.moveSecrets)
	return command
}

func runImport(
	ctx context.Context, console *console, edits *workspace.Edits, servers snapshotter, opts importOptions,
) error {
	kind := config.MendKind(opts.paths)
	if kind != "" && kind != config.InProject && kind != config.InFolder {
		return usagef("--paths is project or here, not %q", kind)
	}
	candidates, err := findCandidates(console, edits, opts.names)
	if err != nil {
		return err
	}
	offer := newMoveOffer(console, servers.Snapshot(), opts.moveSecrets)
	offer.asks = offer.asks && !opts.yes
	for i := range candidates {
		applyMend(&candidates[i], kind)
		if offer.asks || offer.accepted {
			candidates[i].AllowMove()
		}
	}
	if err := console.table(candidateRows(candidates)); err != nil {
		return err
	}

	candidates = slices.DeleteFunc(candidates, func(candidate foreign.Candidate) bool { return candidate.Skip != "" })
	if len(candidates) == 0 {
		console.warn("There is nothing new to import.")
		return nil
	}
	if !opts.yes {
		if !console.stdinIsTerminal() {
			console.warn("Nothing was changed. Run it again with --yes to import these.")
			return nil
		}
		if err := confirmImport(ctx, offer.prompter(), candidates); err != nil {
			return err
		}
	}
	return saveImported(ctx, offer, edits, servers, candidates)
}

// findCandidates lists the other clients' servers that have one of the names, or all of them if there is no name.
func findCandidates(console *console, edits *workspace.Edits, names []string) ([]foreign.Candidate, error) {
	candidates, problems := edits.Importable()
	for _, problem := range problems {
		console.warn("%v", problem)
	}
	if len(names) == 0 {
		return candidates, nil
	}
	for _, name := range names {
		hasName := func(candidate foreign.Candidate) bool { return candidate.Name == name }
		if !slices.ContainsFunc(candidates, hasName) {
			return nil, fmt.Errorf("no other client has a server %q; `patchbay mcp import` lists them", name)
		}
	}
	isUnwanted := func(candidate foreign.Candidate) bool { return !slices.Contains(names, candidate.Name) }
	return slices.DeleteFunc(candidates, isUnwanted), nil
}

// applyMend settles where a candidate's relative paths start. It does nothing if the candidate has no such mend.
func applyMend(candidate *foreign.Candidate, kind config.MendKind) {
	for _, mend := range candidate.Mends {
		if mend.Kind == kind {
			candidate.Draft = mend.Draft
			candidate.Notes = append(candidate.Notes, "relative path: "+mend.Label)
			candidate.Mends = nil
			return
		}
	}
}

func candidateRows(candidates []foreign.Candidate) [][]string {
	var rows [][]string
	for _, candidate := range candidates {
		target := views.Target(candidate.Entry.Spec)
		rows = append(rows, []string{candidate.Name, candidate.Client, candidate.Destination(), target})
		for _, note := range candidateNotes(candidate) {
			rows = append(rows, []string{"  " + note})
		}
	}
	return rows
}

func candidateNotes(candidate foreign.Candidate) []string {
	if candidate.Skip != "" && candidate.NeedsMove {
		return []string{"skipped: " + candidate.Skip + ", or pass --move-secrets"}
	}
	if candidate.Skip != "" {
		return []string{"skipped: " + candidate.Skip}
	}
	var notes []string
	if candidate.Notes != nil {
		notes = append(notes, strings.Join(candidate.Notes, "; "))
	}
	if candidate.Mends != nil {
		notes = append(notes, "has a relative path, and starts only once you say from where:")
	}
	for _, mend := range candidate.Mends {
		// The flag --paths has no value for this kind.
		if mend.Kind != config.InOwnDir {
			notes = append(notes, fmt.Sprintf("  --paths %-8s %s", mend.Kind, mend.Label))
		}
	}
	return notes
}

// confirmImport asks where the relative paths of each candidate start, and then whether to import them all.
func confirmImport(ctx context.Context, prompt prompter, candidates []foreign.Candidate) error {
	for i, candidate := range candidates {
		if candidate.Mends != nil {
			kind := askForMend(ctx, prompt, candidate)
			applyMend(&candidates[i], kind)
		}
	}
	answer := prompt.ask(ctx, "Import "+ui.Count(len(candidates), "server")+"? [y/N]")
	if !strings.HasPrefix(strings.ToLower(answer), "y") {
		return errors.New("nothing was imported")
	}
	return nil
}

// askForMend returns "" if the person leaves the choice for later.
func askForMend(ctx context.Context, prompt prompter, candidate foreign.Candidate) config.MendKind {
	prompt.console.warn("Where do the relative paths of %s start?", candidate.Name)
	for i, mend := range candidate.Mends {
		prompt.console.warn("  %d  %s", i+1, mend.Label)
	}
	for {
		answer := prompt.ask(ctx, "Type a number, or press enter to decide later.")
		answer = strings.TrimSpace(answer)
		if answer == "" {
			return ""
		}
		number, err := strconv.Atoi(answer)
		if err == nil && number >= 1 && number <= len(candidate.Mends) {
			return candidate.Mends[number-1].Kind
		}
	}
}

// importBatch is the servers that go to one file, with the credentials that move out of them.
type importBatch struct {
	scope  config.Scope
	drafts []config.Draft
	moves  []config.Move
}

// planBatch asks about the credentials of a scope's candidates. It leaves out a server that keeps one which must move.
func planBatch(
	ctx context.Context, offer *moveOffer, edits *workspace.Edits, scope config.Scope, candidates []foreign.Candidate,
) (importBatch, error) {
	batch := importBatch{scope: scope}
	for _, candidate := range candidates {
		if candidate.Scope == scope {
			batch.drafts = append(batch.drafts, candidate.Draft)
		}
	}
	if !offer.asks && !offer.accepted {
		return batch, nil
	}
	moves := edits.Moves(edits.Adding(scope, batch.drafts...))
	for i := range moves {
		// The other client's file may be kept out of git, so even a value that only looks like a secret must move.
		moves[i].Required = scope == config.Project
	}
	chosen, err := offer.choose(ctx, moves)
	if err != nil {
		return importBatch{}, err
	}
	batch.moves = slices.Clone(chosen)
	for _, move := range moves {
		if move.Required && !slices.Contains(chosen, move) {
			offer.console.warn("Skipped %s, since %s would be written out.", move.Server, move.Field)
			batch.drop(move.Server)
		}
	}
	return batch, nil
}

func (b *importBatch) drop(server string) {
	b.drafts = slices.DeleteFunc(b.drafts, func(draft config.Draft) bool { return draft.Name == server })
	b.moves = slices.DeleteFunc(b.moves, func(move config.Move) bool { return move.Server == server })
}

// saveImported makes one edit for each file that gets servers.
func saveImported(
	ctx context.Context, offer *moveOffer, edits *workspace.Edits, servers snapshotter, candidates []foreign.Candidate,
) error {
	for _, scope := range foreign.Scopes() {
		batch, err := planBatch(ctx, offer, edits, scope, candidates)
		if err != nil {
			return err
		}
		if err := batch.save(offer.console, edits, servers); err != nil {
			return err
		}
	}
	return nil
}

func (b importBatch) save(console *console, edits *workspace.Edits, servers snapshotter) error {
	if len(b.drafts) == 0 {
		return nil
	}
	edit := edits.Adding(b.scope, b.drafts...)
	if err := commitWithNotes(console, edits, edit, b.moves); err != nil {
		return err
	}
	warnOfAmbiguous(console, servers.Snapshot(), b.drafts...)
	if err := console.say("Imported %s into %s.", ui.Count(len(b.drafts), "server"), edit.Label); err != nil {
		return err
	}
	if b.scope == config.Project {
		console.warn("A project's server starts once you approve it: `patchbay trust allow NAME`.")
	}
	return nil
}
