package chat

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/agent/llm"
	"patchbay/model/screen"
	"patchbay/model/widget"
)

// keySaved reports that a key is stored, and in force.
type keySaved struct{ wanted keyWanted }

// listProviders opens the picker of providers, in which those that can be used come first.
func (m Model) listProviders() screen.Effects {
	return screen.Run(func() tea.Msg {
		var options []widget.Option
		for _, state := range m.services.Models.Survey(m.services.Context) {
			options = append(options, providerOption(state))
		}
		return screen.Open{Dialog: widget.NewPicker("Choose a provider", options)}
	})
}

func providerOption(state llm.ProviderState) widget.Option {
	option := widget.Option{Label: state.Name, Result: providerChosen{state.Name}}
	if missing, lacksKey := errors.AsType[*llm.MissingKeyError](state.Obstacle); lacksKey {
		option.Note = "needs a key: press enter to give it"
		option.Result = keyWanted{provider: state.Name, variable: missing.Variable}
		return option
	}
	if state.Obstacle != nil {
		option.Note, _, _ = strings.Cut(state.Obstacle.Error(), ". ")
		option.Result = screen.Fail{Err: state.Obstacle}
		return option
	}
	switch state.Readiness {
	case llm.Running:
		option.Note = "running here"
	case llm.HasKey:
		option.Note = "has a key"
	case llm.Keyless:
		option.Note = "needs no key"
	case llm.NotRunning:
		option.Note = "does not answer here"
	}
	return option
}

// askForKey opens the dialog that takes a key. The fault is what was wrong with the last one, or nil.
func (m Model) askForKey(wanted keyWanted, fault error) screen.Open {
	return screen.Open{Dialog: keyDialog{
		wanted: wanted,
		input:  widget.NewInput("", ""),
		fault:  fault,
	}}
}

func (m Model) saveKey(entered keyEntered) screen.Effects {
	return screen.Run(func() tea.Msg {
		wanted := entered.wanted
		secret, err := m.services.Defaults.SetSecret(m.services.Context, wanted.variable, entered.key)
		if err != nil {
			return screen.Fail{Err: fmt.Errorf("The key was not saved: %w", err)}
		}
		if warning := secret.Warning(); warning != "" {
			return screen.Fail{Err: errors.New("The key was stored, but " + warning)}
		}
		wanted.stored = secret.Report()
		return keySaved{wanted}
	})
}

// tryKey goes on with the choice that a missing key had stopped. If the provider refuses the key it asks again,
// since the picker offers no other way to replace a key that was mistyped.
func (m Model) tryKey(wanted keyWanted) screen.Effects {
	saved := wanted.stored + " "
	list := screen.Run(func() tea.Msg {
		ids, err := m.services.Models.List(m.services.Context, wanted.provider)
		switch {
		case llm.IsKeyRefused(err):
			return m.askForKey(wanted, fmt.Errorf("%s refused that key. Give another to replace it.", wanted.provider))
		case wanted.model != "":
			return modelChosen{name: wanted.model, preface: saved}
		default:
			return modelsListed{provider: wanted.provider, ids: ids, err: err, preface: saved}
		}
	})
	return screen.Send(screen.Say{Text: saved}).And(list)
}
