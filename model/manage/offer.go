package manage

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
)

// Mover plans to move credentials to the store. Moves may block.
type Mover interface {
	Moves(workspace.Edit) []config.Move
	Moving(workspace.Edit, []config.Move) workspace.Edit
}

// adding is an edit that adds servers, on its way to the person's confirmation.
type adding struct {
	mover Mover
	edit  workspace.Edit
	// what names the servers.
	what string
	// movesAll means that even a value which only looks like a secret must move.
	movesAll bool
}

// offerAnswered brings the edit that the person has chosen. The screen that gets it asks for the confirmation, so
// that it is the one to learn of the save.
type offerAnswered struct {
	confirm screen.ConfirmEdit
}

// begin offers to move the credentials, or goes straight to the diff if there are none.
func (a adding) begin() screen.Effects {
	return screen.Run(func() tea.Msg {
		moves := a.mover.Moves(a.edit)
		if len(moves) == 0 {
			return a.confirmation(nil)
		}
		dialog := offer{adding: a, moves: moves}
		for i := range moves {
			moves[i].Required = moves[i].Required || a.movesAll
			dialog.ticked = append(dialog.ticked, moves[i].IsAdvised())
		}
		dialog.list.SetCount(len(moves))
		return screen.Open{Dialog: dialog}
	})
}

func (a adding) confirmation(moves []config.Move) screen.ConfirmEdit {
	done := "Added " + a.what + "."
	if len(moves) > 0 {
		done = "Added " + a.what + ", and stored " + ui.Count(len(moves), "secret") + ". See `patchbay secret list`."
	}
	edit := a.mover.Moving(a.edit, moves)
	return screen.ConfirmEdit{Edit: edit, Title: "Add " + a.what + "?", Verb: "add", Done: done}
}

// offer is the dialog in which the person chooses the credentials to move. It never shows their values.
type offer struct {
	adding adding
	moves  []config.Move
	ticked []bool
	// destination says where a secret goes.
	destination string
	list        ui.List
	size        ui.Size
}

// Title implements screen.Screen.
func (o offer) Title() string { return "Move credentials to your secrets?" }

// Typing implements screen.Screen.
func (o offer) Typing() bool { return false }

// Keys implements screen.Screen.
func (o offer) Keys() []keys.Shortcut {
	isOptional := !o.moves[o.list.Cursor()].Required
	return append([]keys.Shortcut{
		keys.Enter.As("preview"),
		keys.Toggle.Shown().OnlyIf(isOptional, "A project's file is shared, so it takes no credential."),
		keys.Back.Shown(),
	}, keys.Moves(false)...)
}

// Update implements screen.Screen.
func (o offer) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Refresh:
		o.destination = msg.Snapshot.SecretDestination()
	case screen.Resize:
		o.size = msg.Size
	case keys.Action:
		effects = o.act(msg)
	}
	room := o.size.Shorter(len(o.header()))
	room.Height = max(1, min(room.Height, len(o.moves)))
	o.list.Fit(room)
	return o, effects
}

func (o *offer) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		return screen.Send(screen.Close{Result: offerAnswered{confirm: o.adding.confirmation(o.chosen())}})
	case keys.Toggle:
		o.ticked = slices.Clone(o.ticked)
		o.ticked[o.list.Cursor()] = !o.ticked[o.list.Cursor()]
	default:
		o.list.Move(action.Move())
	}
	return nil
}

func (o offer) chosen() []config.Move {
	var chosen []config.Move
	for i, move := range o.moves {
		if o.ticked[i] {
			chosen = append(chosen, move)
		}
	}
	return chosen
}

func (o offer) header() []ui.Line {
	var page ui.Page
	page.Text(themes.Muted, "Each one that is ticked is "+o.destination+". The file gets its name. "+
		workspace.SealedNotice)
	return append(page.Indented(o.size.Width), nil)
}

// View implements screen.Screen.
func (o offer) View() []ui.Line { return append(o.header(), o.list.View(o.row)...) }

func (o offer) row(i, width int) ui.Line {
	move := o.moves[i]
	outcome := ui.Warn(" stays in the file")
	if o.ticked[i] {
		outcome = ui.Accent(" → " + move.Reference())
	}
	line := ui.Line{ui.Checkbox(o.ticked[i]), ui.Strong(move.Server), ui.Text(" " + ui.Brief(move.Field)), outcome}
	if move.Guessed {
		line = append(line, ui.Muted(" (may be no secret)"))
	}
	return line.TruncateRow(width)
}
