package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
	"patchbay/ui"
	"patchbay/ui/views"
)

func checkScope(scope string) error {
	if scope != string(config.User) && scope != string(config.Project) {
		return usagef("--scope is user or project, not %q", scope)
	}
	return nil
}

func (a *app) addCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add NAME [--scope user|project] (URL | -- COMMAND ARG...)", Short: "Add a server", Args: takes(2, -1),
		Example: "  patchbay mcp add docs https://docs.langchain.com/mcp\n" +
			"  patchbay mcp add db --env 'DATABASE_URL=${DATABASE_URL}' -- my-server --read-only",
	}
	scope := command.Flags().String("scope", string(config.User), "whose file to add it to: user or project")
	env := command.Flags().StringArrayP("env", "e", nil, "a `NAME=value` for a local server; repeat it for more")
	headers := command.Flags().StringArrayP("header", "H", nil, "a `'Name: value'` for a remote server; repeat it for more")
	command.RunE = a.with(func(_ context.Context, w *workspace.Workspace, args []string) error {
		if err := checkScope(*scope); err != nil {
			return err
		}
		if command.ArgsLenAtDash() != 1 && !config.IsURL(args[1]) || args[0] == "" {
			return usagef("give a name, and then an http(s) address, or -- and a command")
		}
		draft, err := config.NewDraft(args[0], w.Anchor(config.Scope(*scope), args[1:]), *env, *headers)
		if err == nil {
			_, err = draft.Entry()
		}
		if err != nil {
			return usageError{err}
		}
		edit := w.Adding(config.Scope(*scope), draft)
		if err := w.Commit(edit); err != nil {
			return err
		}
		if *scope == string(config.Project) {
			a.warn("A project's server starts once you approve it: `patchbay trust allow %s`.", draft.Name)
		}
		if w.Policy().Settings.SwitchedOff(draft.Name) {
			a.warn("That name is switched off. Switch it on with `patchbay mcp enable %s`.", draft.Name)
		}
		return a.say("Added %s to %s.", draft.Name, edit.Label)
	})
	return command
}

func (a *app) removeCommand() *cobra.Command {
	command := &cobra.Command{Use: "remove NAME", Aliases: []string{"rm"}, Short: "Remove a server from its file", Args: takes(1, 1), ValidArgsFunction: a.completeServer}
	scope := command.Flags().String("scope", "", "whose entry to remove, when both have one: user or project")
	command.RunE = a.with(func(_ context.Context, w *workspace.Workspace, args []string) error {
		snapshot := w.Snapshot()
		if err := checkScope(*scope); err != nil && *scope != "" {
			return err
		}
		if _, err := snapshot.Find(args[0]); err != nil {
			return err
		}
		var entries []config.Entry
		for _, file := range snapshot.Files {
			for _, entry := range file.Entries {
				if entry.Name == args[0] && (*scope == "" || *scope == string(entry.Scope)) {
					entries = append(entries, entry)
				}
			}
		}
		if entries == nil {
			return fmt.Errorf("there is no server %q in the %s scope", args[0], *scope)
		}
		entry := entries[len(entries)-1]
		if entries[0].Scope != entry.Scope && entry.Scope != config.Explicit {
			return usagef("both you and the project define %q; say which with --scope", entry.Name)
		}
		if err := w.Commit(w.Removing(entry)); err != nil {
			return err
		}
		return a.say("Removed %s from %s.", entry.Name, w.Sources.Shorten(entry.Path))
	})
	return command
}

func (a *app) switchCommand(verb, position string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME...", Short: "Switch servers " + position, Args: takes(1, -1), ValidArgsFunction: a.completeServer,
		RunE: a.with(func(_ context.Context, w *workspace.Workspace, names []string) error {
			for _, name := range names {
				if err := w.Switch(name, position == "on"); err != nil {
					return err
				}
			}
			return a.say("Switched %s: %s", position, strings.Join(names, ", "))
		}),
	}
}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import [NAME...]", Short: "Copy servers from other MCP clients, after a preview",
		Long: "Copy servers into your own file from Claude Code, Claude Desktop, Cursor, VS Code, Gemini CLI\nand Codex. It shows them first, and asks. With names, it copies those alone.",
	}
	yes := command.Flags().Bool("yes", false, "import without asking")
	command.RunE = a.with(func(ctx context.Context, w *workspace.Workspace, names []string) error {
		candidates, problems := w.Importable()
		for _, problem := range problems {
			a.warn("%v", problem)
		}
		for _, name := range names {
			if !slices.ContainsFunc(candidates, func(c foreign.Candidate) bool { return c.Name == name }) {
				return fmt.Errorf("no other client has a server %q; `patchbay mcp import` lists them", name)
			}
		}
		var drafts []config.Draft
		var rows [][]string
		for _, c := range candidates {
			if len(names) > 0 && !slices.Contains(names, c.Name) {
				continue
			}
			if rows = append(rows, []string{c.Name, c.Client, views.Target(c.Entry.Spec)}); c.Skip != "" {
				rows = append(rows, []string{"  skipped: " + c.Skip})
				continue
			}
			if drafts = append(drafts, c.Draft); c.Notes != nil {
				rows = append(rows, []string{"  " + strings.Join(c.Notes, "; ")})
			}
		}
		if err := a.table(rows); err != nil || drafts == nil {
			a.warn("There is nothing new to import.")
			return err
		}
		if !*yes && !isTerminal(a.In) {
			a.warn("Nothing was changed. Run it again with --yes to import these.")
			return nil
		}
		if !*yes && !strings.HasPrefix(strings.ToLower(a.ask(ctx, a.inputLines(), "Import "+ui.Count(len(drafts), "server")+"? [y/N]")), "y") {
			return errors.New("nothing was imported")
		}
		edit := w.Adding(config.User, drafts...)
		if err := w.Commit(edit); err != nil {
			return err
		}
		return a.say("Imported %s into %s.", ui.Count(len(drafts), "server"), edit.Label)
	})
	return command
}
