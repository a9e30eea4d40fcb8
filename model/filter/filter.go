// Package filter is the dialog that previews a server's tool filter, keystroke by keystroke.
package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// Backend is what the dialog needs. Its methods may block.
type Backend interface {
	screen.Committer
	ApplyFilter(*workspace.Server, config.Filter)
	Filtering(*workspace.Server, config.Filter) workspace.Edit
}

// Dialog is the dialog. It works on the tools as they were when it opened.
type Dialog struct {
	screen.Base
	host      screen.Host
	backend   Backend
	server    *workspace.Server
	names     []string
	nameWidth int

	allowing bool // the list is allowedTools, not disabledTools
	entries  []string
	input    *ui.Input
	inList   bool
	list     ui.List

	rulings      []config.Ruling
	unmatched    []string
	kept, tokens int
}

// New returns the dialog.
func New(host screen.Host, backend Backend, server *workspace.Server) *Dialog {
	catalog := server.Catalog
	d := &Dialog{host: host, backend: backend, server: server, names: tool.Names(catalog.Tools), input: ui.NewInput("", "names or patterns, such as read_* list_*")}
	for _, name := range d.names {
		d.nameWidth = max(d.nameWidth, len(name))
	}
	switch current := catalog.Filter; {
	case len(current.Exclude) == 0:
		d.set(true, current.Include)
	case len(current.Include) == 0:
		d.set(false, current.Exclude)
	default: // another client's two lists
		d.keepOnly(func(i int) bool { return catalog.Rulings[i].Kept })
	}
	return d
}

// Title implements screen.Dialog.
func (d *Dialog) Title() string { return "Filter the tools of " + d.server.Name }

func (d *Dialog) filter() config.Filter {
	if d.allowing {
		return config.Filter{Include: d.entries}
	}
	return config.Filter{Exclude: d.entries}
}

// A space or a comma inside a tool's name shows as one of these, since both separate entries.
const spaceMark, commaMark = "␠", "‚"

func (d *Dialog) set(allowing bool, entries []string) {
	shown, mark := make([]string, len(entries)), strings.NewReplacer(" ", spaceMark, ",", commaMark)
	for i, entry := range entries {
		shown[i] = mark.Replace(entry)
	}
	d.allowing, d.entries = allowing, entries
	d.input.Set(strings.Join(shown, " "))
	d.preview()
}

// allow never leaves the list of allowed tools empty, which would allow them all.
func (d *Dialog) allow(entries []string) {
	if len(entries) == 0 {
		d.set(false, []string{"*"})
	} else {
		d.set(true, entries)
	}
}

func (d *Dialog) keepOnly(chosen func(i int) bool) {
	d.allow(config.Literals(d.server.Name, d.names, chosen))
}

func (d *Dialog) preview() {
	d.rulings, d.unmatched = d.filter().Apply(d.server.Name, d.names)
	d.kept, d.tokens = 0, 0
	for i, ruling := range d.rulings {
		if ruling.Kept {
			d.kept, d.tokens = d.kept+1, d.tokens+d.server.Catalog.Tools[i].Tokens()
		}
	}
}

// Typing implements screen.Screen.
func (d *Dialog) Typing() bool { return !d.inList }

// Type implements screen.Screen.
func (d *Dialog) Type(msg tea.Msg) tea.Cmd {
	if d.input.Update(msg) {
		d.entries = strings.FieldsFunc(d.input.Value(), func(r rune) bool { return r == ',' || r == '"' || unicode.IsSpace(r) })
		for i, entry := range d.entries {
			d.entries[i] = strings.ReplaceAll(strings.ReplaceAll(entry, spaceMark, " "), commaMark, ",")
		}
		d.preview()
	}
	return nil
}

// Keys implements screen.Screen.
func (d *Dialog) Keys() []keys.Offer {
	offers := []keys.Offer{keys.As(keys.NextField, "tick tools")}
	if d.inList {
		offers = []keys.Offer{{Action: keys.Toggle}, keys.As(keys.NextField, "patterns")}
	}
	return slices.Concat(offers, []keys.Offer{keys.As(keys.Enter, "apply"), {Action: keys.Save}, {Action: keys.Back}},
		keys.Quiet(keys.FilterMode, keys.ReadOnly, keys.PreviousField), keys.Moves(d.Typing()))
}

// Act implements screen.Screen.
func (d *Dialog) Act(action keys.Action) tea.Cmd {
	switch filter := d.filter(); action {
	case keys.Back:
		d.host.Close(d)
	case keys.Enter:
		d.host.Close(d)
		return screen.Attempt(d.host, fmt.Sprintf("%s keeps %d of %d tools for this run.", d.server.Name, d.kept, len(d.names)), func() error {
			d.backend.ApplyFilter(d.server, filter)
			return nil
		})
	case keys.Save:
		return screen.Confirm(d.host, d.backend, screen.Review{
			Edit: d.backend.Filtering(d.server, filter), Title: "Save this filter?", Verb: "save", Done: "Saved the filter of " + d.server.Name + ".", Parent: d,
		})
	case keys.NextField, keys.PreviousField:
		d.inList = !d.inList
	case keys.FilterMode:
		d.set(!d.allowing, d.entries)
	case keys.ReadOnly:
		d.keepOnly(func(i int) bool { return d.server.CountsAsReadOnly(d.server.Catalog.Tools[i]) })
	case keys.Toggle:
		d.toggle()
	default:
		if d.inList && (action != keys.Up || d.list.Cursor > 0) {
			d.list.Move(action.Move(), len(d.names))
		} else {
			d.inList = action != keys.Up
		}
	}
	return nil
}

func (d *Dialog) toggle() {
	if entries := config.Toggle(d.server.Name, d.names, d.entries, d.list.Cursor); d.allowing && len(d.entries) > 0 {
		d.allow(entries)
	} else {
		d.set(false, entries)
	}
}

// View implements screen.Screen.
func (d *Dialog) View(width, height int) []ui.Line {
	label, other := "disabledTools", "allowedTools"
	if d.allowing {
		label, other = other, label
	}
	before, cursor := d.server.Catalog, "› "
	if d.inList {
		cursor = "  "
	}
	var unmatched ui.Line
	if len(d.unmatched) > 0 {
		unmatched = ui.Line{ui.S(themes.Warn, "  ! matches no tool: "+ui.Brief(strings.Join(d.unmatched, " ")))}
	}
	above := []ui.Line{
		append(ui.Line{ui.S(themes.Accent, cursor), ui.Strong(label + "  ")}, d.input.View(width-len(label)-5, !d.inList)...),
		{ui.S(themes.Accent, "  ctrl+t"), ui.Muted(" use " + other), ui.Faint(" · "), ui.S(themes.Accent, "ctrl+r"), ui.Muted(" keep only read-only tools")},
		unmatched,
		slices.Concat(ui.Line{ui.Space(2)}, ui.Bar(float64(d.tokens)/float64(max(before.Tokens, d.tokens, 1)), 12), ui.Line{
			ui.Strong(fmt.Sprintf("  %d of %d", d.kept, len(d.names))), ui.Muted(" tools kept"), ui.Faint(" · "),
			ui.Muted(ui.Tokens(before.Tokens) + " → "), ui.Strong(ui.Tokens(d.tokens)), ui.Muted(" tokens"),
		}),
		ui.Rule(width),
	}
	d.list.Blurred = !d.inList
	return ui.Stack(width, height, above, func(width, height int) []ui.Line { return d.list.View(width, height, len(d.names), d.row) }, nil)
}

func (d *Dialog) row(i, width int) ui.Line {
	definition, ruling := d.server.Catalog.Tools[i], d.rulings[i]
	name, why := ui.Faint(ui.Brief(definition.Name)), ""
	if ruling.Kept {
		name = ui.Text(ui.Brief(definition.Name))
	}
	switch {
	case ruling.ViaPrefix:
		why = ruling.Pattern + " matches " + d.server.Name + "_" + definition.Name
	case ruling.Pattern != "":
		why = "by " + ruling.Pattern
	case !ruling.Kept:
		why = "no pattern allows it"
	}
	reason := ui.Muted(ui.Brief(why))
	if ruling.ViaPrefix {
		reason = ui.S(themes.Warn, ui.Brief(why))
	}
	return slices.Concat(ui.Line{ui.Tick(ruling.Kept)}, ui.Cell(name, min(d.nameWidth, width*2/5)), ui.Cell(views.Effect(definition), 11),
		ui.RightCell(ui.Faint(ui.Tokens(definition.Tokens())), 5), ui.Line{reason})
}
