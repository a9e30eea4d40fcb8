package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/trust"
)

// SealedNotice is part of every offer to store a server's secret.
const SealedNotice = "dcode cannot read a sealed secret."

// SecretDestination says where a new secret goes. It does not open the keyring, so it names both places.
func (s *Snapshot) SecretDestination() string {
	home := s.Sources.Home
	inFile := "kept in " + home.Abbreviate(home.EnvFile()) + ", which only you can read"
	if s.Policy.Settings.TokensInFiles {
		return inFile
	}
	return "sealed under your keyring or, if there is none, " + inFile
}

// OwnEntries lists the valid entries that are the person's to change, whether or not another hides them.
func (s *Snapshot) OwnEntries() []config.Entry {
	var entries []config.Entry
	for _, file := range s.Files {
		for _, entry := range file.Entries {
			isEditable := slices.Contains([]config.Scope{config.User, config.Project, config.Explicit}, entry.Scope)
			server, err := s.Find(entry.Name)
			isManaged := err == nil && server.Rule == trust.Managed && server.Entry.Path == entry.Path
			if entry.Err == nil && isEditable && !isManaged {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Moves lists the credentials that could move to the store from the servers that an edit adds. It may open the keyring.
func (e *Edits) Moves(edit Edit) []config.Move {
	added, isAddition := edit.change.(addition)
	if !isAddition {
		return nil
	}
	moves := e.planMoves(added.drafts)
	for i, move := range moves {
		moves[i].Required = added.scope == config.Project && !move.Guessed
	}
	return moves
}

// MovesOf lists the credentials that could move to the store from an entry. It may open the keyring.
func (e *Edits) MovesOf(entry config.Entry) []config.Move {
	return e.planMoves([]config.Draft{{Name: entry.Name, Definition: entry.Raw}})
}

func (e *Edits) planMoves(drafts []config.Draft) []config.Move {
	names := variableNames{env: e.w.Home.ReadEnv(), inUse: map[string]bool{}, planned: map[string]string{}}
	for _, file := range e.w.Snapshot().Files {
		for _, entry := range file.Entries {
			names.noteUses(entry.Spec)
		}
	}
	for _, draft := range drafts {
		entry, _ := draft.Entry() // A draft that is not valid has no credentials, and is refused later.
		names.noteUses(entry.Spec)
	}
	var moves []config.Move
	for _, draft := range drafts {
		for _, credential := range draft.Credentials() {
			if !credential.ByHand {
				variable := names.choose(credential.VariableFor(draft.Name), credential.Value)
				moves = append(moves, config.Move{Credential: credential, Server: draft.Name, Variable: variable})
			}
		}
	}
	return moves
}

// variableNames chooses names for credentials.
type variableNames struct {
	env settings.Env
	// inUse holds the names that entries read or set. A value under one of them would reach another server.
	inUse map[string]bool
	// planned holds the value of each name that has been chosen.
	planned map[string]string
}

func (n variableNames) noteUses(spec config.Spec) {
	for _, reference := range spec.References() {
		n.inUse[envvars.FoldName(reference.Variable)] = true
	}
	for _, pair := range spec.Env {
		n.inUse[envvars.FoldName(pair.Name)] = true
	}
}

// choose adds a number to a name that is taken.
func (n variableNames) choose(wanted, value string) string {
	name := wanted
	for number := 2; !n.suits(name, value); number++ {
		name = fmt.Sprintf("%s_%d", wanted, number)
	}
	n.planned[name] = value
	return name
}

func (n variableNames) suits(name, value string) bool {
	if planned, found := n.planned[name]; found {
		return planned == value
	}
	if slices.Contains(n.env.SecretNames(), name) && n.env.Has(name) {
		// An earlier attempt may have stored it, and then failed to write the file.
		return resolvesTo(n.env, name, value)
	}
	return !n.env.Has(name) && !n.inUse[name]
}

func resolvesTo(env settings.Env, name, value string) bool {
	found, _, err := env.Resolve(name)
	return err == nil && found == value
}

// Moving plans an edit that Adding or Saving has planned, with credentials stored first and references in their place.
func (e *Edits) Moving(edit Edit, moves []config.Move) Edit {
	added, isAddition := edit.change.(addition)
	if !isAddition || len(moves) == 0 {
		return edit
	}
	moved := addition{scope: added.scope}
	for _, draft := range added.drafts {
		moved.drafts = append(moved.drafts, draft.Moved(moves))
	}
	edit.change = moved
	return e.storingFirst(edit, moves)
}

// MovingFrom plans to store the credentials of an entry, and then to put references in their place.
func (e *Edits) MovingFrom(entry config.Entry, moves []config.Move) Edit {
	return e.storingFirst(e.editOf(entry, moving{entry: entry, moves: moves}), moves)
}

type moving struct {
	entry config.Entry
	moves []config.Move
}

func (m moving) apply(text config.Text) (config.Text, error) { return text.Move(m.entry, m.moves) }

func (e *Edits) storingFirst(edit Edit, moves []config.Move) Edit {
	planned := edit
	edit.prepare = func() error {
		// An edit that would be refused leaves no secret behind.
		if _, err := e.Preview(planned); err != nil {
			return err
		}
		for _, move := range moves {
			if err := e.store(move); err != nil {
				return fmt.Errorf("%s is unchanged, since %s was not stored: %w", planned.Label, move.Variable, err)
			}
		}
		return nil
	}
	return edit
}

// store never replaces another value, and makes sure that the reference gives the credential back.
func (e *Edits) store(move config.Move) error {
	home := e.w.Home
	env := home.ReadEnv()
	if env.Has(move.Variable) && !resolvesTo(env, move.Variable, move.Value) {
		return fmt.Errorf("%s has been given another value meanwhile. Try again", move.Variable)
	}
	if _, err := home.SetSecret(context.Background(), move.Variable, move.Value); err != nil {
		return err
	}
	if !resolvesTo(home.ReadEnv(), move.Variable, move.Value) {
		return fmt.Errorf("%s does not read back as it was written", move.Reference())
	}
	return nil
}

// ReportMoves says where the credentials have gone, or returns "" if there are none.
func (e *Edits) ReportMoves(moves []config.Move) string {
	stored, _ := e.w.Home.Secrets() // They have just been read back, and only the report would be lost.
	var reports []string
	for _, secret := range stored {
		if slices.ContainsFunc(moves, func(move config.Move) bool { return move.Variable == secret.Name }) {
			reports = append(reports, secret.Report())
		}
	}
	return strings.Join(reports, "\n")
}

// NeedsVariable reports whether the server is allowed, and has failed for want of a variable.
func (s *Server) NeedsVariable() bool { return s.Allowed && s.Status == mcp.Failed && s.LacksVariable }
