package call

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/recall"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
)

// callsLoaded brings a tool's calls of earlier runs.
type callsLoaded struct {
	calls []recall.Call
}

// storeFailed reports that calls could not be read or written.
type storeFailed struct {
	err error
}

// earlierCalls is a tool's calls, oldest first. Those of this run still have their secrets.
type earlierCalls struct {
	calls []recall.Call
	// loaded means that the store has answered, and warned that the person has been told of its failure.
	loaded, warned bool
	// stepsBack counts back from the latest call to the one in the form. It is 0 until one is recalled.
	stepsBack int
	// draft is what the form held before a call was recalled.
	draft widget.Draft
	// omitted lists the secrets that are missing from the call that was last recalled.
	omitted []string
}

func (e earlierCalls) keys() []keys.Shortcut {
	obstacle := "There is no earlier call of this tool."
	if !e.loaded {
		obstacle = "The earlier calls are still being read."
	}
	return []keys.Shortcut{
		keys.Earlier.Shown().OnlyIf(e.stepsBack < len(e.calls), obstacle),
		keys.Later.Hidden().OnlyIf(e.stepsBack > 0, "There is no later call of this tool."),
	}
}

// add makes a call the latest. Going back from it leads to the one before.
func (e *earlierCalls) add(arguments string) {
	e.calls = withLatest(e.calls, recall.Call{Arguments: arguments})
	e.stepsBack = 0
	e.omitted = nil
}

// update takes the store's answers.
func (e *earlierCalls) update(msg tea.Msg) screen.Effects {
	e.loaded = true
	switch msg := msg.(type) {
	case callsLoaded:
		calls := msg.calls
		for _, call := range e.calls {
			calls = withLatest(calls, call)
		}
		e.calls = calls
	case storeFailed:
		if !e.warned {
			e.warned = true
			return screen.Send(screen.Fail{Err: fmt.Errorf("calls are not kept for later runs: %w", msg.err)})
		}
	}
	return nil
}

// withLatest returns a copy of calls that ends in latest, and holds its arguments only once.
func withLatest(calls []recall.Call, latest recall.Call) []recall.Call {
	isSame := func(call recall.Call) bool { return call.Arguments == latest.Arguments }
	return append(slices.DeleteFunc(slices.Clone(calls), isSame), latest)
}

// recall puts an earlier call in the form, or the draft again if stepsBack is 0.
func (t *Tool) recall(stepsBack int) {
	earlier := &t.earlier
	if earlier.stepsBack == 0 {
		earlier.draft = t.form.Draft()
		// Recalling the call that is still in the form would seem to do nothing.
		if t.holdsLatest && len(earlier.calls) > 1 {
			stepsBack++
		}
	}
	t.holdsLatest = false
	earlier.stepsBack = stepsBack
	earlier.omitted = nil
	if stepsBack == 0 {
		t.form = widget.NewArguments(t.definition.Schema)
		t.form.Restore(earlier.draft)
		return
	}
	call := earlier.calls[len(earlier.calls)-stepsBack]
	earlier.omitted = call.Omitted
	t.form.Set(call.Arguments)
}

func (t Tool) loadCalls() screen.Effects {
	if t.earlier.loaded {
		return nil
	}
	return screen.Run(func() tea.Msg {
		calls, err := t.request.services.Calls.Load(t.entry, t.definition)
		if err != nil {
			return storeFailed{err: err}
		}
		return callsLoaded{calls: calls}
	})
}

func (t Tool) storeCall() screen.Effects {
	return screen.Run(func() tea.Msg {
		if err := t.request.services.Calls.Add(t.entry, t.definition, t.sent); err != nil {
			return storeFailed{err: err}
		}
		return nil
	})
}
