package chat

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/text/distinct"
	"patchbay/model/screen"
	"patchbay/model/widget"
)

// maxHistory bounds the texts of this panel, and those that are read from the threads.
const maxHistory = 500

// history holds what the person has written, for the up and down keys. It saves nothing itself. The messages of
// earlier days are read from the threads, so a thread that is deleted takes its messages with it.
type history struct {
	// recent holds what was written in this panel, the latest first.
	recent []string
	// texts is what the keys go through: recent, and then what the threads hold.
	texts []string
	// stepsBack counts back from the latest text. It is 0 while the input holds the draft.
	stepsBack int
	// draft is set aside while an earlier text shows.
	draft string
	// loading means that the threads are being read, and stepsOwed counts the presses of up that wait for them.
	loading   bool
	stepsOwed int
}

// historyRead brings the person's stored messages, the latest first.
type historyRead struct {
	texts []string
	err   error
}

// add makes each of texts in turn the latest. A draft that was set aside joins them, since down no longer leads to it.
func (h *history) add(texts ...string) {
	latestFirst := slices.Clone(texts)
	slices.Reverse(latestFirst)
	if h.stepsBack > 0 && h.draft != "" {
		latestFirst = append(latestFirst, h.draft)
	}
	recent := distinct.Of(slices.Concat(latestFirst, h.recent))
	h.recent = recent[:min(len(recent), maxHistory)]
	h.texts = h.recent
	h.stepsBack = 0
	h.stepsOwed = 0
}

// recall puts in the input the text that is so many steps further back, if there is one.
func (h *history) recall(steps int, input *widget.Editor) {
	target := h.stepsBack + steps
	if target > len(h.texts) && h.loading {
		h.stepsOwed++
		return
	}
	h.stepsOwed = 0
	target = min(max(target, 0), len(h.texts))
	if target == h.stepsBack {
		return
	}
	if h.stepsBack == 0 {
		h.draft = input.Value()
	}
	h.stepsBack = target
	if target == 0 {
		input.Set(h.draft)
	} else {
		input.Set(h.texts[target-1])
	}
}

// recallEarlier reads the threads afresh each time that the person leaves the draft, since other panels change them.
func (m *Model) recallEarlier() screen.Effects {
	var effects screen.Effects
	if m.history.stepsBack == 0 && !m.history.loading {
		m.history.loading = true
		m.history.texts = m.history.recent
		effects = screen.Run(readHistory(m.services))
	}
	m.history.recall(1, m.input)
	return effects
}

func readHistory(services Services) tea.Cmd {
	return func() tea.Msg {
		texts, err := services.Agent.History(services.Context, maxHistory)
		return historyRead{texts: texts, err: err}
	}
}

func (m *Model) takeHistory(read historyRead) screen.Effects {
	m.history.loading = false
	m.history.texts = distinct.Of(slices.Concat(m.history.recent, read.texts))
	m.history.recall(m.history.stepsOwed, m.input)
	if read.err != nil {
		return fail(fmt.Errorf("Your earlier messages cannot be read: %w", read.err))
	}
	return nil
}
