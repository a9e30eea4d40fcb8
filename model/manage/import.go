package manage

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/views"
)

// importRow is another client's server, with what the person has chosen for it.
type importRow struct {
	foreign.Candidate
	ticked bool
	// mend says what its relative paths mean. It is nil until the person has chosen.
	mend *foreign.Mend
}

// mendChosen brings the person's choice for the relative paths of one row.
type mendChosen struct {
	row  int
	mend foreign.Mend
}

// Import is the dialog that lists other clients' servers.
type Import struct {
	adder   Adder
	rows    importRows
	browser widget.Browser
	size    ui.Size
}

// NewImport returns the dialog, with every server ticked that can be imported.
func NewImport(adder Adder, candidates []foreign.Candidate) Import {
	d := Import{adder: adder}
	for _, candidate := range candidates {
		candidate.AllowMove()
		d.rows = append(d.rows, importRow{Candidate: candidate, ticked: candidate.Skip == ""})
	}
	d.load()
	return d
}

func (d *Import) load() {
	d.browser.Load(d.rows,
		"No other client's servers were found.",
		"patchbay looked in your files and the project's, for Claude Code, Claude Desktop, Cursor, VS Code, "+
			"Gemini CLI and Codex. Press esc, then a, to add one by hand.")
}

// Entries lists the servers that the dialog shows, so that their masked secrets can be revealed.
func (d Import) Entries() []config.Entry {
	var entries []config.Entry
	for _, row := range d.rows {
		entries = append(entries, row.Entry)
	}
	return entries
}

// Title implements screen.Screen.
func (d Import) Title() string { return "Import servers from other clients" }

// Typing implements screen.Screen.
func (d Import) Typing() bool { return d.browser.Typing() }

// WheelAction implements screen.Scroller.
func (d Import) WheelAction(wheel screen.Wheel) keys.Action { return d.browser.WheelAction(wheel) }

// Keys implements screen.Screen.
func (d Import) Keys() []keys.Shortcut {
	var own []keys.Shortcut
	if i, ok := d.browser.Current(); ok && !d.Typing() {
		row := d.rows[i]
		own = []keys.Shortcut{
			keys.Enter.As("preview").OnlyIf(d.nextScope() != "", "No server is ticked."),
			keys.Toggle.Shown().OnlyIf(row.Skip == "", "It cannot be imported: "+row.Skip),
			keys.Mend.Shown().OnlyIf(len(row.Mends) > 0, "It has no relative path to mend."),
		}
	}
	return slices.Concat(own, d.browser.Keys(), keys.Shown(keys.Back))
}

// Update implements screen.Screen.
func (d Import) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		d.size = msg.Size
	case screen.EditSaved:
		d.markSaved(d.nextScope())
		effects = d.confirmNext()
	case offerAnswered:
		effects = screen.Send(msg.confirm)
	case mendChosen:
		row := d.rows[msg.row]
		row.mend = &msg.mend
		d.replace(msg.row, row)
	case screen.Typed:
		d.browser.Type(msg.Input)
	case keys.Action:
		effects = d.act(msg)
	}
	d.browser.Fit(d.size)
	return d, effects
}

func (d *Import) replace(i int, row importRow) {
	d.rows = slices.Clone(d.rows)
	d.rows[i] = row
	d.load()
}

func (d *Import) act(action keys.Action) screen.Effects {
	taken := d.browser.Act(action)
	if taken {
		return nil
	}
	i, _ := d.browser.Current()
	switch action {
	case keys.Toggle:
		row := d.rows[i]
		row.ticked = !row.ticked
		d.replace(i, row)
		return nil
	case keys.Mend:
		return d.pickMend(i)
	case keys.Enter:
		return d.confirmNext()
	default:
		return screen.Send(screen.Close{})
	}
}

func (d Import) pickMend(i int) screen.Effects {
	var options []widget.Option
	for _, mend := range d.rows[i].Mends {
		options = append(options, widget.Option{Label: mend.Label, Result: mendChosen{row: i, mend: mend}})
	}
	return screen.Send(screen.Open{Dialog: mendPicker(d.rows[i].Entry, options)})
}

// nextScope returns the first scope that has a ticked server, or "" if none has. Each scope's file is confirmed and
// saved by itself.
func (d Import) nextScope() config.Scope {
	for _, scope := range foreign.Scopes() {
		if d.drafts(scope) != nil {
			return scope
		}
	}
	return ""
}

// confirmNext closes the dialog when nothing is left to save.
func (d Import) confirmNext() screen.Effects {
	scope := d.nextScope()
	if scope == "" {
		return screen.Send(screen.Close{})
	}
	planned := planAdding(d.adder, scope, d.drafts(scope))
	planned.movesAll = scope == config.Project
	return planned.begin()
}

func (d *Import) markSaved(scope config.Scope) {
	d.rows = slices.Clone(d.rows)
	for i, row := range d.rows {
		if row.ticked && row.Scope == scope {
			d.rows[i].ticked = false
			d.rows[i].Skip = "it has just been added"
		}
	}
	d.load()
}

// drafts lists the ticked servers of a scope as they will be saved.
func (d Import) drafts(scope config.Scope) []config.Draft {
	var drafts []config.Draft
	for _, row := range d.rows {
		switch {
		case !row.ticked || row.Scope != scope:
		case row.mend != nil:
			drafts = append(drafts, row.mend.Draft)
		default:
			drafts = append(drafts, row.Draft)
		}
	}
	return drafts
}

// View implements screen.Screen.
func (d Import) View() []ui.Line { return d.browser.View() }

// importRows implements widget.Items.
type importRows []importRow

func (r importRows) Len() int         { return len(r) }
func (r importRows) Key(i int) string { return strconv.Itoa(i) }

func (r importRows) Matches(i int, query string) bool {
	return widget.Contains(query, r[i].Name, r[i].Client)
}

func (r importRows) Row(i, width int) ui.Line {
	row := r[i]
	line := append(ui.Line{ui.Checkbox(row.ticked)}, ui.Cell(ui.Strong(row.Name), width/2)...)
	if len(row.Mends) > 0 && row.mend == nil {
		line = append(line, ui.Warn("! "))
	}
	return append(line, ui.Muted(row.Client))
}

func (r importRows) Detail(i int) *ui.Page {
	row := r[i]
	page := &ui.Page{}
	switch {
	case row.Skip != "":
		views.Warning(page, "Not imported: "+row.Skip)
	case row.mend != nil:
		page.Field("mended", ui.Text(row.mend.Label))
	case len(row.Mends) > 0:
		views.Warning(page, "It will not start until you say what its relative path means. Press m to choose.")
	}
	page.Field("for", ui.Text(row.Destination()))
	views.Definition(page, row.Entry.Masked())
	for _, note := range row.Notes {
		page.Field("note", ui.Text(note))
	}
	return page
}
