// Package screen is the contract between the panel's root and its screens, and the parts that they share.
package screen

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/ui"
)

// Screen is a tab or a dialog. None of its methods may block: slow work goes in a command.
type Screen interface {
	// Keys lists what can be done now. The first offer that a key is bound to wins.
	Keys() []keys.Offer
	Act(keys.Action) tea.Cmd
	// Typing means that an input has the focus. Type then gets text, pastes, and keys with no offer.
	Typing() bool
	Type(tea.Msg) tea.Cmd
	// Refresh is called when the screen comes into view, and after each new snapshot while it is.
	Refresh() tea.Cmd
	// Busy asks for redraws while something spins or counts.
	Busy() bool
	// Wheel is the action for a turn of the mouse wheel at a position.
	Wheel(x, y int, up bool) keys.Action
	View(width, height int) []ui.Line
}

// Dialog is a screen that covers the tabs until it closes.
type Dialog interface {
	Screen
	Title() string
}

// Host is what the root does for a screen.
type Host interface {
	// Context ends when the panel quits.
	Context() context.Context
	Snapshot() *workspace.Snapshot
	Open(Dialog) tea.Cmd
	// Interrupt opens a dialog that the person did not ask for. It takes no key until their typing pauses.
	Interrupt(Dialog) tea.Cmd
	Close(Dialog)
	// Say and Fail show a message until the next key.
	Say(string)
	Fail(error)
}

// Base gives a screen the methods that it has no use for.
type Base struct{}

func (Base) Typing() bool         { return false }
func (Base) Type(tea.Msg) tea.Cmd { return nil }
func (Base) Refresh() tea.Cmd     { return nil }
func (Base) Busy() bool           { return false }

func (Base) Wheel(_, _ int, up bool) keys.Action {
	if up {
		return keys.Up
	}
	return keys.Down
}

// Then is the second half of a command. The root runs it as part of Update.
type Then func() tea.Cmd

// Async does slow work off the screen's goroutine, and hands the outcome back on it.
func Async[T any](work func() (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		value, err := work()
		return Then(func() tea.Cmd { return then(value, err) })
	}
}

// Attempt does slow work, and then says done or shows the error.
func Attempt(host Host, done string, work func() error) tea.Cmd {
	return Report(host, func() (string, error) { return done, work() })
}

const maxCopyBytes = 1 << 20

// Copy puts text on the clipboard through the terminal, which works over SSH too.
func Copy(host Host, what, text string) tea.Cmd {
	if len(text) > maxCopyBytes {
		host.Fail(fmt.Errorf("At %s that is too large for the terminal's clipboard. Press s to save it.", ui.Bytes(len(text))))
		return nil
	}
	host.Say("Copied " + what + ".")
	return tea.SetClipboard(text)
}

// Report does slow work, and then shows its own words or its error.
func Report(host Host, work func() (string, error)) tea.Cmd {
	return Async(work, func(done string, err error) tea.Cmd {
		if err != nil {
			host.Fail(err)
		} else {
			host.Say(done)
		}
		return nil
	})
}
