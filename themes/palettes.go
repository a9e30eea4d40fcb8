package themes

import "charm.land/lipgloss/v2"

// palette holds colours as Lip Gloss reads them. An empty colour is the terminal's own.
type palette struct {
	name                  string
	text, muted, faint    string
	ok, warn, fail        string
	accent, number, code  string
	border, dimmed        string
	selection, background string
}

func palettes() []palette {
	return []palette{
		{
			name:  "dark",
			muted: "#a0a8b4", faint: "#74777e",
			ok: "#6fd08c", warn: "#eec15f", fail: "#ff7b7b",
			accent: "#7ab8ff", number: "#d3a6ff", code: "#8fd6d0",
			border: "#4d5362", dimmed: "#585c66",
			selection: "#303544",
		},
		{
			name:  "light",
			muted: "#525a66", faint: "#7d8590",
			ok: "#17752f", warn: "#8f5b00", fail: "#c4202c",
			accent: "#0b5fc4", number: "#7a3fc4", code: "#0b6d75",
			border: "#b4bcc8", dimmed: "#a6adb8",
			selection: "#dde6f3",
		},
		{
			name: "high-contrast",
			text: "#ffffff", muted: "#ffffff", faint: "#d0d0d0",
			ok: "#00ff00", warn: "#ffff00", fail: "#ff8787",
			accent: "#00ffff", number: "#ffafff", code: "#afffff",
			border: "#d0d0d0", dimmed: "#8a8a8a",
			selection: "#0000af", background: "#000000",
		},
		{
			name: "catppuccin",
			text: "#cdd6f4", muted: "#a6adc8", faint: "#7f849c",
			ok: "#a6e3a1", warn: "#f9e2af", fail: "#f38ba8",
			accent: "#89b4fa", number: "#fab387", code: "#94e2d5",
			border: "#585b70", dimmed: "#5b5f75",
			selection: "#313244", background: "#1e1e2e",
		},
		{
			name: "gruvbox",
			text: "#ebdbb2", muted: "#bdae93", faint: "#928374",
			ok: "#b8bb26", warn: "#fabd2f", fail: "#fb4934",
			accent: "#83a598", number: "#d3869b", code: "#8ec07c",
			border: "#665c54", dimmed: "#7c6f64",
			selection: "#3c3836", background: "#282828",
		},
	}
}

// Names lists the themes that have colour.
func Names() []string {
	var names []string
	for _, colors := range palettes() {
		names = append(names, colors.name)
	}
	return names
}

func findPalette(name string) palette {
	for _, colors := range palettes() {
		if colors.name == name {
			return colors
		}
	}
	return palette{name: NoColor}
}

func (p palette) color(role Role) string {
	switch role {
	case Muted:
		return p.muted
	case Faint:
		return p.faint
	case Border:
		return p.border
	case Dimmed:
		return p.dimmed
	case Accent, Active:
		return p.accent
	case OK:
		return p.ok
	case Warn, Match:
		return p.warn
	case Error, Alarm:
		return p.fail
	case Code:
		return p.code
	case Number:
		return p.number
	default:
		return p.text
	}
}

// style makes up for a missing colour with reverse or faint text, so that the role still shows.
func (p palette) style(role Role) lipgloss.Style {
	style := lipgloss.NewStyle()
	color := p.color(role)
	if color != "" {
		style = style.Foreground(lipgloss.Color(color))
	}
	switch role {
	case Strong:
		return style.Bold(true)
	case Emphasis:
		return style.Italic(true)
	case Match, Cursor:
		return style.Reverse(true)
	case Alarm:
		return style.Bold(true).Reverse(true)
	case Active:
		return style.Bold(true).Reverse(color == "")
	case Faint, Border, Dimmed:
		return style.Faint(color == "")
	default:
		return style
	}
}
