package confinement

import (
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"patchbay/internal/sys/confine"
	"patchbay/internal/text/sanitize"
	"patchbay/mcp/denial"
	"patchbay/ui"
	"patchbay/ui/views"
)

// choiceIndent is the width of the cursor's mark and the checkbox.
const choiceIndent = 6

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	return slices.Concat(ui.TrimEnd(ui.Indent(m.pager.View(), ui.Margin)), m.footer())
}

// fit lays out the page. If that is too long for the dialog, it follows a cursor that has moved.
func (m *Model) fit(hasMoved bool) {
	page, cursorItem := m.page()
	room := m.size.Narrower(ui.Margin).Shorter(m.footerRows())
	m.pager.Show(page)
	if hasMoved {
		m.pager.ScrollTo(cursorItem)
	}
	if hasMoved && m.cursor == 0 {
		m.pager.ScrollTo(0)
	}
	m.pager.Fit(room)
	if m.Typing() {
		m.input.Fit(m.size.Width - m.inputLead().Width() - 1)
	}
}

// page also returns the item that the cursor is on.
func (m Model) page() (page *ui.Page, cursorItem int) {
	page = &ui.Page{}
	if len(m.choices) == 0 {
		page.Line(ui.Muted("Looking at what it needs…"))
		return page, 0
	}
	m.addIntroduction(page)
	page.Gap()
	column := m.targetWidth()
	for i, c := range m.choices {
		if i == m.cursor {
			cursorItem = page.Len()
		}
		m.addChoice(page, c, i == m.cursor && !m.Typing(), column)
	}
	if m.purpose != mending {
		page.Heading("With what is ticked")
		views.Reach(page, m.entry().Confined(tickedGrants(m.choices), "").Confinement, m.home)
	}
	return page, cursorItem
}

func (m Model) addIntroduction(page *ui.Page) {
	if m.purpose == mending {
		page.Line(ui.Text("A server can ask for anything. Grant only what you expect it to need."))
		return
	}
	command := ui.Line{ui.Code(sanitize.Strict(ui.Brief(views.Target(m.entry().Spec))))}
	page.Line(command.Truncate(m.size.Width - 2*ui.Margin)...)
	if m.unsupported != nil {
		page.Line(ui.Error(cannotConfine(m.unsupported).Error()))
	}
}

// targetWidth is that of the longest path or host that leaves room for its origin.
func (m Model) targetWidth() int {
	widest := 0
	for _, c := range m.choices {
		width := ui.Line{views.GrantTarget(c.grant, m.home)}.Width()
		if width <= m.size.Width/3 {
			widest = max(widest, width)
		}
	}
	return widest
}

func (m Model) addChoice(page *ui.Page, c choice, isCurrent bool, column int) {
	mark := ui.Space(2)
	if isCurrent {
		mark = ui.Accent("› ")
	}
	lead := slices.Concat(ui.Line{mark, ui.Checkbox(c.ticked)}, verbCell(c.grant))
	target := views.GrantTarget(c.grant, m.home)
	padding := max(column-ui.Line{target}.Width(), 0)
	page.Hang(lead, target, ui.Space(padding), ui.Muted("  "+c.origin))
	noteLead := ui.Line{ui.Space(choiceIndent), ui.Warn("! ")}
	if c.fault != nil {
		page.Hang(noteLead, ui.Muted(sanitize.Strict(sentence(c.fault))))
	}
	if c.hazard != "" {
		page.Hang(noteLead, ui.Warn(sanitize.Strict(c.hazard)))
	}
}

func verbCell(grant denial.Grant) ui.Line { return ui.Cell(ui.Strong(grant.Verb()), len("write")) }

func (m Model) inputLead() ui.Line {
	return append(ui.Line{ui.Space(ui.Margin), ui.Muted("Let it ")}, verbCell(denial.Grant{Kind: m.inputKind})...)
}

// footerRows is a row for the warning that there is more to read, and one for adding a grant.
func (m Model) footerRows() int {
	if m.purpose == mending {
		return 1
	}
	return 2
}

func (m Model) footer() []ui.Line {
	var warning ui.Line
	if m.pager.HasMore() {
		warning = views.MoreToRead()
	}
	switch {
	case m.purpose == mending || len(m.choices) == 0:
		return []ui.Line{warning}
	case m.Typing():
		return []ui.Line{warning, append(m.inputLead(), m.input.View()...)}
	default:
		help := ui.KeyHelp(ui.Key("r", "a path to read"), ui.Key("w", "a path to write"), ui.Key("h", "a host"))
		return []ui.Line{warning, append(ui.Line{ui.Space(ui.Margin), ui.Muted("Add: ")}, help...)}
	}
}

// cannotConfine leaves out the advice to lift a confinement, which the server may not have.
func cannotConfine(err error) error {
	if unsupported, ok := errors.AsType[*confine.UnsupportedError](err); ok {
		return fmt.Errorf("No server can be confined here: %s.", unsupported.Reason)
	}
	return err
}

// sentence writes an error with a capital and a full stop.
func sentence(err error) string {
	text := err.Error()
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}
