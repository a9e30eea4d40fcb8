// Package keys is the one table of keys. It drives dispatch, the footer, the help and the manual.
package keys

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"patchbay/ui"
)

// Binding ties an action to its keys.
type Binding struct {
	Action Action
	// Keys are named as Bubble Tea names them.
	Keys []string
	// Label is for the footer, and Help is for the help screen and the manual.
	Label, Help string
}

// Group holds the bindings of one place in the panel.
type Group struct {
	Title    string
	Bindings []Binding
}

// TableFrom is the Table with the groups of some actions moved to the front, in the order of those actions.
func TableFrom(actions ...Action) []Group {
	var front []Group
	rest := Table()
	for _, action := range actions {
		at := slices.IndexFunc(rest, func(group Group) bool { return group.has(action) })
		if at >= 0 {
			front = append(front, rest[at])
			rest = slices.Delete(rest, at, at+1)
		}
	}
	return append(front, rest...)
}

func (g Group) has(action Action) bool {
	return slices.ContainsFunc(g.Bindings, func(binding Binding) bool { return binding.Action == action })
}

// Names lists the binding's keys as people write them.
func (b Binding) Names() []string {
	names := make([]string, len(b.Keys))
	for i, keyName := range b.Keys {
		names[i] = displayName(keyName)
	}
	return names
}

func displayName(keyName string) string {
	switch keyName {
	case "pgdown":
		return "pgdn"
	case "up":
		return "↑"
	case "down":
		return "↓"
	case "left":
		return "←"
	case "right":
		return "→"
	case "shift+up":
		return "shift+↑"
	case "shift+down":
		return "shift+↓"
	default:
		return keyName
	}
}

// Map is the table, indexed by action.
type Map map[Action]Binding

// NewMap indexes the table.
func NewMap() Map {
	bindings := Map{}
	for _, group := range Table() {
		for _, binding := range group.Bindings {
			bindings[binding.Action] = binding
		}
	}
	return bindings
}

// Match finds the first of shortcuts that a key is bound to. While typing, a key that types text matches none.
func (m Map) Match(pressed tea.KeyPressMsg, shortcuts []Shortcut, typing bool) (Shortcut, bool) {
	if typing && pressed.Text != "" {
		return Shortcut{}, false
	}
	keyName := pressed.String()
	for _, shortcut := range shortcuts {
		if slices.Contains(m[shortcut.Action].Keys, keyName) {
			return shortcut, true
		}
	}
	return Shortcut{}, false
}

// Help returns what the footer shows of shortcuts. It leaves out those that are hidden or cannot act, and those
// whose key an earlier one has taken.
func (m Map) Help(shortcuts []Shortcut, typing bool) []key.Binding {
	var help []key.Binding
	var taken []string
	for _, shortcut := range shortcuts {
		if shortcut.Hidden || shortcut.Obstacle != "" {
			continue
		}
		binding := m[shortcut.Action]
		keyName := binding.firstKey(typing)
		if keyName == "" || slices.Contains(taken, keyName) {
			continue
		}
		taken = append(taken, keyName)
		help = append(help, ui.Key(displayName(keyName), cmp.Or(shortcut.Label, binding.Label)))
	}
	return help
}

// firstKey returns the first key that works. While typing, a key that types a character does not.
func (b Binding) firstKey(typing bool) string {
	for _, keyName := range b.Keys {
		typesText := utf8.RuneCountInString(keyName) == 1 || keyName == "space"
		if !typing || !typesText {
			return keyName
		}
	}
	return ""
}
