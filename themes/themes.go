// Package themes gives colours to the roles that text plays.
package themes

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
)

// Role is what a piece of text is for.
type Role uint8

// The roles. The first three are the strengths of ordinary text.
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
	Active // the current tab, pane or choice
	Match  // found by a search
	Cursor
	Alarm // a mode that must not be overlooked
	roles
)

// palette holds colours as Lip Gloss reads them. An empty one is the terminal's own.
type palette struct {
	name                                               string
	text, muted, faint, accent, ok, warn, fail, number string
	code, selection, background                        string
}

func palettes() []palette {
	return []palette{
		{"dark", "", "#a0a8b4", "#74777e", "#7ab8ff", "#6fd08c", "#eec15f", "#ff7b7b", "#d3a6ff", "#8fd6d0", "#303544", ""},
		{"light", "", "#525a66", "#7d8590", "#0b5fc4", "#17752f", "#8f5b00", "#c4202c", "#7a3fc4", "#0b6d75", "#dde6f3", ""},
		{"high-contrast", "#ffffff", "#ffffff", "#d0d0d0", "#00ffff", "#00ff00", "#ffff00", "#ff8787", "#ffafff", "#afffff", "#0000af", "#000000"},
		{"catppuccin", "#cdd6f4", "#a6adc8", "#7f849c", "#89b4fa", "#a6e3a1", "#f9e2af", "#f38ba8", "#fab387", "#94e2d5", "#313244", "#1e1e2e"},
		{"gruvbox", "#ebdbb2", "#bdae93", "#928374", "#83a598", "#b8bb26", "#fabd2f", "#fb4934", "#d3869b", "#8ec07c", "#3c3836", "#282828"},
	}
}

// NoColor is the theme for NO_COLOR: it has weight and reverse video alone.
const NoColor = "none"

// Names lists the themes that have colour.
func Names() []string {
	var names []string
	for _, p := range palettes() {
		names = append(names, p.name)
	}
	return names
}

// Theme holds each role's escape sequence, so that painting a frame only joins strings.
type Theme struct {
	Name string
	// Filled means that the theme paints its own background.
	Filled bool
	starts [roles][2]string
}

// New returns the theme of that name, or one with no colour.
func New(name string) *Theme {
	p := palette{name: NoColor}
	if at := slices.Index(Names(), name); at >= 0 {
		p = palettes()[at]
	}
	theme := &Theme{Name: p.name, Filled: p.background != ""}
	for role := range roles {
		for i, background := range []string{p.background, p.selection} {
			style := p.style(role)
			if background != "" {
				style = style.Background(lipgloss.Color(background))
			} else if i == 1 {
				style = style.Bold(true)
			}
			theme.starts[role][i], _, _ = strings.Cut(style.Render("x"), "x")
		}
	}
	return theme
}

func (p palette) style(role Role) lipgloss.Style {
	color := [roles]string{
		Text: p.text, Muted: p.muted, Faint: p.faint, Strong: p.text, Accent: p.accent, OK: p.ok, Warn: p.warn, Error: p.fail,
		Code: p.code, Number: p.number, Emphasis: p.text, Active: p.accent, Match: p.warn, Cursor: p.text, Alarm: p.fail,
	}[role]
	style := lipgloss.NewStyle().
		Bold(role == Strong || role == Active || role == Alarm).
		Italic(role == Emphasis).
		Reverse(role == Match || role == Cursor || role == Alarm || role == Active && color == "").
		Faint(role == Faint && color == "")
	if color != "" {
		style = style.Foreground(lipgloss.Color(color))
	}
	return style
}

// Start is the escape sequence that begins text in a role.
func (t *Theme) Start(role Role, selected bool) string {
	if selected {
		return t.starts[role][1]
	}
	return t.starts[role][0]
}
