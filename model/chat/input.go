package chat

import (
	"slices"
	"strings"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// Typing implements screen.Screen.
func (m Model) Typing() bool { return !m.browsing }

// HasDraft implements screen.Drafter.
func (m Model) HasDraft() bool { return !m.browsing && strings.TrimSpace(m.input.Shown()) != "" }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	scrolling := keys.Hidden(keys.PageUp, keys.PageDown, keys.DetailUp, keys.DetailDown)
	if m.browsing {
		own := []keys.Shortcut{keys.Enter.As("open"), keys.Up.As("earlier call"), keys.Back.As("back to typing")}
		return slices.Concat(own, keys.Hidden(keys.Down, keys.Browse), scrolling)
	}
	shortcuts := []keys.Shortcut{m.enterKey(), keys.NewLine.Shown(), m.backKey()}
	if word, _ := m.wordToComplete(); word != "" || m.menu.isOpen() {
		// Otherwise tab would leave the chat, and the rest of the sentence would be taken for a server's keys.
		const noMatch = "There is nothing to complete. After a space, tab leaves the chat."
		shortcuts = append(shortcuts, keys.TakeSuggestion.Hidden().OnlyIf(m.menu.isOpen(), noMatch))
	}
	// Within the text, up and down belong to the input.
	if m.input.OnFirstRow() {
		shortcuts = append(shortcuts, keys.Up.Hidden())
	}
	if m.input.OnLastRow() {
		shortcuts = append(shortcuts, keys.Down.Hidden())
	}
	shortcuts = append(shortcuts,
		keys.Browse.Shown().OnlyIf(len(m.transcript.calls) > 0, "No tool has been called yet."),
		keys.Copy.Hidden().OnlyIf(m.transcript.lastAnswer != "", "There is no answer to copy yet."),
	)
	return append(shortcuts, scrolling...)
}

func (m Model) enterKey() keys.Shortcut {
	switch {
	case m.menu.isOpen():
		return keys.Enter.As("complete")
	case m.awaitsServers && !m.HasDraft():
		return keys.Enter.As("skip the wait")
	case m.run != nil:
		return keys.Enter.As("queue").OnlyIf(m.HasDraft(), "Type a message to queue it, or press esc to interrupt.")
	case !m.HasDraft() && m.waiting != nil:
		return keys.Enter.As("review the call")
	case !m.HasDraft() && m.modelName() == "":
		return keys.Enter.As("choose a model")
	default:
		return keys.Enter.As("send")
	}
}

func (m Model) backKey() keys.Shortcut {
	if m.menu.isOpen() {
		return keys.Back.As("close")
	}
	// Esc does not leave the chat. After one press too many, the next sentence would be taken for the Overview's keys.
	const idle = "Nothing is running. Press tab or shift+tab to leave the chat."
	return keys.Back.As("interrupt").OnlyIf(m.run != nil, idle)
}

func (m *Model) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Interrupt:
		return m.stop()
	case keys.PageUp, keys.PageDown:
		m.pager.Move(action.Move())
		return nil
	case keys.DetailUp:
		m.pager.Move(ui.Up)
		return nil
	case keys.DetailDown:
		m.pager.Move(ui.Down)
		return nil
	}
	switch {
	case m.browsing:
		return m.actOnCalls(action)
	case m.menu.isOpen():
		return m.actOnMenu(action)
	default:
		return m.actOnInput(action)
	}
}

func (m *Model) actOnInput(action keys.Action) screen.Effects {
	switch action {
	case keys.Enter:
		return m.submit()
	case keys.NewLine:
		m.input.Insert("\n")
		return m.suggest()
	case keys.Copy:
		return screen.Send(screen.Copy{What: "the last answer", Text: m.transcript.lastAnswer})
	case keys.Back:
		return m.interrupt()
	case keys.Browse:
		m.browsing = true
		m.selectCall(len(m.transcript.calls) - 1)
	case keys.Up:
		return m.recallEarlier()
	case keys.Down:
		m.history.recall(-1, m.input)
	}
	return nil
}

func (m *Model) actOnCalls(action keys.Action) screen.Effects {
	switch action {
	case keys.Enter:
		call := m.transcript.selectedCall()
		note := widget.NewNote(call.call.Name, m.describeCall(call))
		return screen.Send(screen.Open{Dialog: note.Placed(screen.Large)})
	case keys.Up:
		m.selectCall(m.transcript.selected - 1)
	case keys.Down:
		m.selectCall(m.transcript.selected + 1)
	default:
		m.browsing = false
		m.transcript.selected = noCall
		m.pager.Follow = true
	}
	return nil
}

func (m *Model) selectCall(number int) {
	m.transcript.selected = min(max(number, 0), len(m.transcript.calls)-1)
	m.pager.ScrollTo(m.transcript.calls[m.transcript.selected])
}

func (m *Model) submit() screen.Effects {
	text := strings.TrimSpace(m.input.Value())
	if text == "" {
		return m.goOn()
	}
	if typed, isCommand := parseCommand(text); isCommand && !typed.isPrompt() {
		return m.runCommand(typed, text)
	}
	if m.modelName() == "" {
		return m.listProviders()
	}
	m.clearInput(text)
	return m.send(text)
}

// goOn is what enter does with an empty input.
func (m *Model) goOn() screen.Effects {
	switch {
	case m.awaitsServers:
		return screen.Do(m.run.skipWait)
	case m.run != nil:
		return nil
	case m.waiting != nil:
		withdrawn := screen.Send(screen.Withdraw{})
		return withdrawn.And(screen.Send(screen.Open{Dialog: newApproval(m.waiting, m.services.Secrets)}))
	case m.modelName() == "":
		return m.listProviders()
	case m.transcript.isUnanswered():
		return m.start(runPlan{})
	default:
		return nil
	}
}

// clearInput empties the input, and keeps its text for the up key.
func (m *Model) clearInput(text string) {
	m.history.add(text)
	m.input.Set("")
	m.menu = menu{}
}
