package model

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	minWidth  = 40
	minHeight = 12
	// tabRow is the row of the tab bar.
	tabRow = 1
	// headerRows is the banner and the tab bar.
	headerRows = 2
	// footerRows is the keys. Any messages go above them.
	footerRows = 1
)

// window returns the window's size. One that is too small shows no screen, but the screens still get a size that
// they can work with.
func (m *Model) window() ui.Size {
	return ui.Size{Width: max(m.size.Width, minWidth), Height: max(m.size.Height, minHeight)}
}

// fitsWindow reports whether the window is large enough to show a screen.
func (m *Model) fitsWindow() bool { return m.size.Width >= minWidth && m.size.Height >= minHeight }

// bodySize returns the room between the header and the footer.
func (m *Model) bodySize() ui.Size {
	return m.window().Shorter(headerRows + len(m.footerMessages()) + footerRows)
}

// drawScreens draws the screens in the frame that have changed, so the keys in an overlay cost nothing behind it.
func (m *Model) drawScreens() {
	base := m.base()
	for _, s := range []*slot{base, m.inView()} {
		if s.view == nil {
			s.view = s.screen.View()
		}
	}
	d := m.overlay()
	if d == nil {
		return
	}
	d.tallest = max(d.tallest, len(m.overlayContent(d))+2)
	if base.dimmed == nil {
		base.dimmed = ui.Dim(ui.Height(base.view, base.size.Height))
	}
}

// View implements tea.Model.
func (m *Model) View() tea.View {
	view := tea.NewView(ui.Paint(m.lines(), m.size, m.theme))
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	return view
}

func (m *Model) lines() []ui.Line {
	if !m.fitsWindow() {
		advice := fmt.Sprintf("patchbay needs at least %dx%d. Enlarge the window, or press ctrl+c to quit.",
			minWidth, minHeight)
		return ui.Line{ui.Text(advice)}.Wrap(m.size.Width, 0)
	}
	header := []ui.Line{m.banner(), m.tabBar.View()}
	if d := m.overlay(); d != nil {
		return append(header, m.overlayView(d)...)
	}
	body := ui.Height(m.base().view, m.bodySize().Height)
	help := append(ui.Line{ui.Space(1)}, m.keyHelp(body, m.size.Width-2)...)
	return slices.Concat(header, body, m.footerMessages(), []ui.Line{help})
}

// footerMessages is empty while there is an overlay, which shows the messages in its own frame.
func (m *Model) footerMessages() []ui.Line {
	if m.overlay() != nil {
		return nil
	}
	return ui.Indent(m.messages(m.window().Width-2), 1)
}

// messages stand above the keys: the latest message, and the title of a dialog that is held back.
func (m *Model) messages(width int) []ui.Line {
	var lines []ui.Line
	if m.message != (ui.Span{}) {
		wrapped := ui.Line{m.message}.Wrap(width, 0)
		lines = ui.AtMost(wrapped, m.size.Height/4)
	}
	if held := m.heldDialog(); held != nil {
		lookNow := ui.KeyHelp(m.keys.Help(keys.Shown(keys.ShowWaiting), true)...)
		advice := ui.Join(ui.Line{ui.Muted("  waits while you type")}, lookNow)
		title := ui.Line{ui.Warn("? " + held.screen.Title())}.Truncate(width - advice.Width())
		lines = append(lines, append(title, advice...))
	}
	return lines
}

// keyHelp names the keys that work now. When they do not all fit, the last two stay, which are help and quit.
func (m *Model) keyHelp(body []ui.Line, width int) ui.Line {
	if d := m.dialogInView(); d != nil && d.guard.up {
		return ui.Line{ui.Faint("Waiting for your typing to pause…")}
	}
	own, root := m.shortcuts()
	if anyLineHas(body, maskStart) {
		own = append(own, keys.Reveal.Shown())
	}
	shortcuts := slices.Concat(own, root)
	if m.confirming != nil {
		shortcuts = []keys.Shortcut{keys.Enter.As("confirm"), keys.Back.As("cancel")}
	}
	help := m.keys.Help(shortcuts, m.inView().screen.Typing())
	for len(help) > 3 && ui.KeyHelpWidth(help) > width {
		help = slices.Delete(help, len(help)-3, len(help)-2)
	}
	return ui.KeyHelp(help...)
}

// banner shows the project at the left, and as much of the servers' state as fits at the right.
func (m *Model) banner() ui.Line {
	width := m.size.Width
	sources := m.snapshot.Sources
	name := ui.Line{ui.Space(1), ui.Strong("patchbay")}
	left := slices.Concat(name, ui.Line{ui.Space(2), ui.Muted(sources.Home.Abbreviate(sources.Project))})
	tools, tokens := m.snapshot.Tools()
	loaded := ui.S(themes.OK, m.snapshot.Banner())
	if tools == 0 {
		loaded = ui.Muted(m.snapshot.Banner())
	}
	parts := append([]ui.Line{{loaded}}, m.troubleCounts()...)
	if tokens > 0 {
		withTokens := slices.Insert(slices.Clone(parts), 1, ui.Line{ui.Muted(ui.Tokens(tokens) + " tokens")})
		if left.Width()+ui.Join(withTokens...).Width()+2 < width {
			parts = withTokens
		}
	}
	room := width - name.Width() - 2
	right := append(ui.Join(parts...), ui.Space(1)).Truncate(room)
	const shortestUsefulPath = 9
	if room-right.Width() < shortestUsefulPath {
		left = name
	}
	return ui.Spread(left, right, width)
}

func (m *Model) troubleCounts() []ui.Line {
	var counts []ui.Line
	add := func(status mcp.Status, role themes.Role, words string) {
		if count := m.snapshot.Count(status); count > 0 {
			counts = append(counts, ui.Line{ui.S(role, fmt.Sprint(count, " ", words))})
		}
	}
	add(mcp.Unauthenticated, themes.Warn, "unauthenticated")
	add(mcp.Failed, themes.Error, "failed")
	add(mcp.Untrusted, themes.Warn, "untrusted")
	add(mcp.Connecting, themes.Muted, "connecting")
	if count := len(m.snapshot.Problems); count > 0 {
		counts = append(counts, ui.Line{ui.Error(ui.Count(count, "bad file"))})
	}
	return counts
}
