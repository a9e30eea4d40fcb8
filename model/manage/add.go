// Package manage holds the dialogs that add servers, mend an ambiguous path, and ask for a missing variable.
package manage

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/text/shellwords"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

const nameHelp = "Letters, digits, _ and -."

// Adder plans to add servers. Anchor may block.
type Adder interface {
	Mover
	Adding(config.Scope, ...config.Draft) workspace.Edit
	Anchor(scope config.Scope, command []string) []string
}

// drafted brings the servers that the form describes, or why it describes none.
type drafted struct {
	scope  config.Scope
	drafts []config.Draft
	err    error
}

// Add is the form for a new server.
type Add struct {
	adder Adder
	form  widget.Form
	size  ui.Size

	preset, target, name, env, headers, scope *widget.Field
}

// NewAdd returns the empty form.
func NewAdd(adder Adder) Add {
	var presets []string
	for _, preset := range config.Presets() {
		presets = append(presets, preset.Name)
	}
	a := Add{adder: adder}
	a.preset = widget.ChoiceField("Preset", strings.Join(presets, ", "), append([]string{"none"}, presets...)...)
	a.target = widget.TextField("Server", "a command, an https:// address, or pasted JSON",
		"Type its command or its address, or paste the JSON from its README. Or go up to choose a preset.")
	a.name = widget.TextField("Name", "suggested if you leave it empty", nameHelp)
	a.env = widget.TextField("Variables", "for a command: NAME=value …",
		"Write TOKEN=${TOKEN} to take a value from your shell, .env or your secrets.")
	a.headers = widget.TextField("Headers", `for an address: "Name: value" …`,
		`Such as "Authorization: Bearer ${TOKEN}", with the quotes. A server that uses OAuth needs none.`)
	a.scope = scopeField()
	a.form = widget.NewForm(a.preset, a.target, a.name, a.env, a.headers, a.scope)
	a.form.Focus(slices.Index(a.form.Fields(), a.target))
	return a
}

func scopeField() *widget.Field {
	return widget.ChoiceField("Save for",
		"user: you, in every project. project: everyone who works on this one, once they approve it.",
		string(config.User), string(config.Project))
}

// Title implements screen.Screen.
func (a Add) Title() string { return "Add a server" }

// Typing implements screen.Screen.
func (a Add) Typing() bool { return true }

// Keys implements screen.Screen.
func (a Add) Keys() []keys.Shortcut {
	return slices.Concat([]keys.Shortcut{keys.Enter.As("preview")}, a.form.Keys(), keys.Shown(keys.Back))
}

// Update implements screen.Screen.
func (a Add) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	presetBefore := a.preset.Choice
	switch msg := msg.(type) {
	case screen.Resize:
		a.size = msg.Size
	case screen.EditSaved:
		effects = screen.Send(screen.Close{})
	case offerAnswered:
		effects = screen.Send(msg.confirm)
	case drafted:
		effects = a.takeDrafts(msg)
	case screen.Typed:
		a.form.Type(msg.Input)
	case keys.Action:
		effects = a.act(msg)
	}
	if a.preset.Choice != presetBefore {
		a.fillFromPreset()
	}
	a.form.Fit(a.size)
	return a, effects
}

func (a *Add) fillFromPreset() {
	if a.preset.Choice == 0 {
		a.target.Input.Set("")
		a.name.Input.Set("")
		return
	}
	entry, _ := config.Presets()[a.preset.Choice-1].Entry() // A test checks that every preset is valid.
	a.target.Input.Set(entry.Target())
	a.name.Input.Set(entry.Name)
}

func (a *Add) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		return a.submit()
	default:
		a.form.Act(action)
		return nil
	}
}

func (a *Add) submit() screen.Effects {
	name := strings.TrimSpace(a.name.Value())
	scope := config.Scope(a.scope.Value())
	if config.IsSnippet(a.target.Value()) {
		drafts, err := config.ParseSnippet(name, a.target.Value())
		return a.takeDrafts(drafted{scope: scope, drafts: drafts, err: err})
	}
	typed, err := a.splitFields()
	if err != nil {
		a.form.Fault = err
		return nil
	}
	adder := a.adder
	return screen.Run(func() tea.Msg {
		draft, err := config.NewDraft(name, adder.Anchor(scope, typed.target), typed.env, typed.headers)
		return drafted{scope: scope, drafts: []config.Draft{draft}, err: err}
	})
}

// words holds the fields that are typed as a shell would take them.
type words struct {
	target, env, headers []string
}

func (a Add) splitFields() (words, error) {
	target, err := splitField(a.target)
	if err != nil {
		return words{}, err
	}
	env, err := splitField(a.env)
	if err != nil {
		return words{}, err
	}
	headers, err := splitField(a.headers)
	if err != nil {
		return words{}, err
	}
	// A single header is often typed with no quotes.
	if len(headers) > 1 && strings.HasSuffix(headers[0], ":") {
		headers = []string{a.headers.Value()}
	}
	return words{target: target, env: env, headers: headers}, nil
}

func splitField(field *widget.Field) ([]string, error) {
	split, err := shellwords.Split(field.Value())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field.Label, err)
	}
	return split, nil
}

func (a *Add) takeDrafts(msg drafted) screen.Effects {
	a.form.Fault = msg.err
	if msg.err != nil {
		return nil
	}
	return planAdding(a.adder, msg.scope, msg.drafts).begin()
}

func planAdding(adder Adder, scope config.Scope, drafts []config.Draft) adding {
	what := ui.Count(len(drafts), "server")
	if len(drafts) == 1 {
		what = drafts[0].Name
	}
	return adding{mover: adder, edit: adder.Adding(scope, drafts...), what: what}
}

// View implements screen.Screen.
func (a Add) View() []ui.Line { return a.form.View() }
