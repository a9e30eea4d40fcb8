// Package themes gives colours to the roles that text plays.
package themes

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// Role is what a piece of text is for.
type Role uint8

// The first three roles are the strengths of ordinary text.
const (
	Text Role = iota
	Muted
	Faint
	Strong
	Accent
	OK
	Warn
	Error
	Code
	Number
	Emphasis
	// Active marks the current tab, pane or choice.
	Active
	// Match marks what a search has found.
	Match
	Cursor
	// Alarm marks a mode that must not be overlooked.
	Alarm
	// Border is for rules, and for the frames of panes that lack the focus.
	Border
	// Dimmed is for whatever is behind an overlay.
	Dimmed
	// RoleCount is the number of roles.
	RoleCount
)

// NoColor names the theme for NO_COLOR, which has only weight and reverse video.
const NoColor = "none"

// Theme holds each role's escape sequence, so that painting a frame only joins strings.
type Theme struct {
	Name string
	// Filled means that the theme paints its own background.
	Filled bool

	normal   [RoleCount]string
	selected [RoleCount]string
}

// New returns the theme of that name. An unknown name gives the theme with no colour.
func New(name string) *Theme {
	colors := findPalette(name)
	theme := &Theme{Name: colors.name, Filled: colors.background != ""}
	for role := range RoleCount {
		normal := colors.style(role)
		if colors.background != "" {
			normal = normal.Background(lipgloss.Color(colors.background))
		}
		selected := normal.Bold(true)
		if colors.selection != "" {
			selected = normal.Background(lipgloss.Color(colors.selection))
		}
		theme.normal[role] = openingSequence(normal)
		theme.selected[role] = openingSequence(selected)
	}
	return theme
}

func openingSequence(style lipgloss.Style) string {
	sequence, _, _ := strings.Cut(style.Render("x"), "x")
	return sequence
}

// Start returns the escape sequence that begins text in a role.
func (t *Theme) Start(role Role, selected bool) string {
	if selected {
		return t.selected[role]
	}
	return t.normal[role]
}
