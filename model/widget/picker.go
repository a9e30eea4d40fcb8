package widget

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Option is one row of a Picker.
type Option struct {
	Label, Note string
	// Result is the message that the picker's opener gets if this option is chosen.
	Result tea.Msg
}

// FreeText lets a Picker take text that is not among its options.
type FreeText interface {
	// Advice is shown while the list is empty.
	Advice() string
	// Result returns the message for typed text.
	Result(text string) tea.Msg
}

// Picker is a dialog in which the person narrows a list by typing, and chooses from it.
type Picker struct {
	title        string
	options      []Option
	freeText     FreeText
	longestLabel int

	input *Input
	shown []Option
	list  ui.List
	size  ui.Size
}

// NewPicker returns a dialog for choosing among options.
func NewPicker(title string, options []Option) Picker {
	picker := Picker{title: title, options: options, shown: options, input: NewInput("", "type to narrow the list")}
	picker.list.SetCount(len(options))
	for _, option := range options {
		picker.longestLabel = max(picker.longestLabel, len(option.Label))
	}
	return picker
}

// WithFreeText returns a picker that also takes whatever is typed.
func (p Picker) WithFreeText(freeText FreeText) Picker {
	p.freeText = freeText
	return p
}

// Title implements screen.Screen.
func (p Picker) Title() string { return p.title }

// Typing implements screen.Screen.
func (p Picker) Typing() bool { return true }

// Keys implements screen.Screen.
func (p Picker) Keys() []keys.Shortcut {
	choose := keys.Enter.Shown().OnlyIf(len(p.shown) > 0, "There is nothing to choose.")
	return append(keys.Moves(true), choose, keys.Back.Shown())
}

// Update implements screen.Screen.
func (p Picker) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case screen.Typed:
		changed := p.input.Type(msg.Input)
		if changed {
			p.narrow()
		}
	case keys.Action:
		effects = p.act(msg)
	}
	p.input.Fit(p.size.Width - ui.Margin - 3)
	p.list.Fit(p.size.Shorter(len(p.header())))
	return p, effects
}

func (p *Picker) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		return screen.Send(screen.Close{Result: p.shown[p.list.Cursor()].Result})
	default:
		p.list.Move(action.Move())
		return nil
	}
}

func (p *Picker) narrow() {
	query := strings.TrimSpace(p.input.Value())
	p.shown = nil
	for _, option := range p.options {
		if Contains(query, option.Label) {
			p.shown = append(p.shown, option)
		}
	}
	isListed := slices.ContainsFunc(p.shown, func(option Option) bool { return option.Label == query })
	if p.freeText != nil && query != "" && !isListed {
		p.shown = append(p.shown, Option{Label: query, Note: "as typed", Result: p.freeText.Result(query)})
	}
	p.list.SetCount(len(p.shown))
	p.list.Select(0)
}

func (p Picker) header() []ui.Line {
	return []ui.Line{append(ui.Line{ui.Space(ui.Margin), ui.Accent("/ ")}, p.input.View()...), nil}
}

// View implements screen.Screen.
func (p Picker) View() []ui.Line {
	switch {
	case len(p.shown) > 0:
		return append(p.header(), p.list.View(p.row)...)
	case p.freeText != nil:
		return append(p.header(), ui.Notice(p.size.Width, p.freeText.Advice())...)
	default:
		return append(p.header(), ui.Notice(p.size.Width, "Nothing matches.")...)
	}
}

func (p Picker) row(i, width int) ui.Line {
	option := p.shown[i]
	label := ui.Text(ui.Brief(option.Label))
	if option.Note == "" {
		return ui.Line{label}
	}
	// Text that was typed may be longer than any option.
	labelWidth := min(max(p.longestLabel, len(option.Label)), width/2)
	return append(ui.Cell(label, labelWidth), ui.Muted(ui.Brief(option.Note))).TruncateRow(width)
}
