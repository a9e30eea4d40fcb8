package login

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"patchbay/ui"
	"patchbay/ui/views"
)

func (m *Model) fit() {
	switch m.stage {
	case asking:
		m.form.Fit(m.size)
	case visiting:
		m.paste.Fit(m.size.Width - 8)
		m.pager.Show(m.linkPage())
		// The link has the whole width and no margin, so that selecting it copies nothing else. That includes the
		// column that a pager keeps for its scrollbar.
		m.pager.Fit(ui.Size{Width: m.size.Width + 1, Height: m.size.Height - len(m.lastStep()) - 1})
	}
}

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	width := m.size.Width
	switch m.stage {
	case loggedIn:
		return ui.Notice(width,
			"You are logged in to "+m.server+".",
			"The login is "+m.storage+". It stays in use until a new one has succeeded.")
	case preparing:
		return ui.Notice(width, "Asking "+m.server+" how to log in…")
	case failed:
		if m.vouch != nil {
			return m.offerView()
		}
		return ui.Notice(width, "The login did not succeed.", m.fault.Error())
	case asking:
		return m.form.View()
	default:
		return slices.Concat(m.pager.View(), []ui.Line{nil}, m.lastStep())
	}
}

// offerView puts the caution and the key first, since an issuer's own words may be long.
func (m Model) offerView() []ui.Line {
	var page ui.Page
	key := ui.Code("oauth." + m.vouch.Key)
	page.Line(ui.Text("The login can go on once you save "), key, ui.Text(" in the server's entry."))
	page.Gap()
	views.Warning(&page, m.vouch.Caution)
	page.Gap()
	// Only the whole error has its secrets masked, so the cause is cut from that.
	cause, _, _ := strings.Cut(m.fault.Error(), m.vouch.Caution)
	page.Line(ui.Muted("It stopped because " + cause))
	return page.Indented(m.size.Width)
}

func (m Model) linkPage() *ui.Page {
	page := &ui.Page{}
	page.Hang(ui.Line{ui.Strong("  1  ")}, ui.Text("Open this link, and log in with "+m.visit.Issuer+":"))
	page.Gap()
	page.Line(m.linkLine()...)
	if !m.showsCode() {
		return page
	}
	page.Gap()
	page.Line(ui.Strong("  2  "), ui.Text("Enter this code there: "), ui.Strong(m.visit.UserCode))
	page.Gap()
	for _, line := range ui.Indent(ui.Big(m.visit.UserCode, m.size.Width-6), 5) {
		page.Line(line...)
	}
	return page
}

// linkLine indents the link to its step only if it then fits in one row.
func (m Model) linkLine() ui.Line {
	const stepIndent = 5
	link := ui.Link(m.visit.Link)
	if indented := (ui.Line{ui.Space(stepIndent), link}); indented.Width() < m.size.Width {
		return indented
	}
	return ui.Line{link}
}

// lastStep stays in view however long the link is.
func (m Model) lastStep() []ui.Line {
	var page ui.Page
	if m.showsCode() {
		seconds := int(max(m.visit.Expires.Sub(m.now), 0).Seconds())
		left := fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
		page.Line(ui.Muted("Waiting for your approval. The code expires in " + left + "."))
	} else {
		advice := cmp.Or(m.visit.Note, "If the browser is on another machine, paste the address that it ends on:")
		page.Line(ui.Strong("2  "), ui.Text(advice))
		page.Line(append(ui.Line{ui.Accent("›  ")}, m.paste.View()...)...)
	}
	if m.fault != nil {
		page.Line(ui.Error(m.fault.Error() + "."))
	}
	return page.Indented(m.size.Width)
}
