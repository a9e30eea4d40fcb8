package widget

import (
	"fmt"
	"slices"

	"patchbay/themes"
	"patchbay/ui"
)

// Field is one row of a Form: typed text, or a choice among options.
type Field struct {
	Label    string
	Required bool
	Help     string

	// Input holds the text. It is nil in a choice.
	Input *Input
	// Suggestions are completions of the text.
	Suggestions []string

	Options []string
	Choice  int
}

// TextField returns a field for typed text.
func TextField(label, placeholder, help string) *Field {
	return &Field{Label: label, Help: help, Input: NewInput("", placeholder)}
}

// ChoiceField returns a field in which the first of options is chosen.
func ChoiceField(label, help string, options ...string) *Field {
	return &Field{Label: label, Help: help, Options: options}
}

// Value returns the text, or the chosen option.
func (f *Field) Value() string {
	if f.isChoice() {
		return f.Options[f.Choice]
	}
	return f.Input.Value()
}

func (f *Field) isChoice() bool { return f.Input == nil }

// cycle chooses the option that is step places on, going round the ends.
func (f *Field) cycle(step int) {
	f.Choice = (f.Choice + step + len(f.Options)) % len(f.Options)
}

// chooseByLetter chooses the first option that starts with a letter, if there is one.
func (f *Field) chooseByLetter(letter string) {
	at := slices.IndexFunc(f.Options, func(option string) bool { return ui.IndexFold(option, letter) == 0 })
	if at >= 0 {
		f.Choice = at
	}
}

func (f *Field) takeNextSuggestion() {
	next := slices.Index(f.Suggestions, f.Value()) + 1
	f.Input.Set(f.Suggestions[next%len(f.Suggestions)])
}

func (f *Field) labelView() ui.Line {
	if f.Required {
		return ui.Line{ui.Text(f.Label), ui.Warn(" *")}
	}
	return ui.Line{ui.Text(f.Label)}
}

func (f *Field) valueView(width int, focused bool) ui.Line {
	switch {
	case f.isChoice():
		return optionsView(f.Options, f.Choice, width)
	case focused:
		return f.Input.View()
	default:
		return f.Input.BlurredView(width)
	}
}

// allOptions shows the options side by side. None is chosen at -1.
func allOptions(options []string, chosen, width int) (line ui.Line, fits bool) {
	for i, option := range options[:min(len(options), max(width, 1))] {
		if i == chosen {
			line = append(line, ui.S(themes.Active, "● "+ui.Brief(option)+"  "))
		} else {
			line = append(line, ui.Faint("○ "+ui.Brief(option)+"  "))
		}
	}
	return line, line.Width() <= width
}

// optionsView shows all the options if they fit, and otherwise only the chosen one.
func optionsView(options []string, chosen, width int) ui.Line {
	if line, fits := allOptions(options, chosen, width); fits {
		return line
	}
	if chosen < 0 {
		return ui.Line{ui.Faint(asPlaceholder(fmt.Sprintf("one of %d", len(options))))}
	}
	position := fmt.Sprintf("  %d of %d", chosen+1, len(options))
	return ui.Line{ui.S(themes.Active, "● "+ui.Brief(options[chosen])), ui.Faint(position)}
}
