package widget

import (
	"slices"
	"strings"
	"unicode/utf8"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

const (
	// requiredMark follows the label of a required property.
	requiredMark = " *"
	// labelGap is the room between a label and its value.
	labelGap = 2
	// minLabelRoom is what the indentation leaves of a label, however deep it lies.
	minLabelRoom = 10
)

func (f schemaForm) labelWidth() int {
	return min(f.longestLabel+len(requiredMark), f.list.RowWidth()/2)
}

func (f schemaForm) valueWidth() int { return max(f.list.RowWidth()-f.labelWidth()-labelGap, 1) }

func (f *schemaForm) fit(size ui.Size) {
	f.list.Fit(size)
	if f.input != nil {
		f.input.Fit(f.valueWidth())
	}
}

func (f schemaForm) view() []ui.Line { return f.list.View(f.rowView) }

func (f schemaForm) rowView(i, _ int) ui.Line {
	row := f.rows[i]
	return slices.Concat(f.labelView(row), ui.Line{ui.Space(labelGap)}, f.valueView(row.node, i == f.list.Cursor()))
}

func (f schemaForm) labelView(row formRow) ui.Line {
	width := f.labelWidth()
	depth := row.depth
	if width < f.longestLabel+len(requiredMark) {
		depth = min(depth, max(width-minLabelRoom, 0)/indentStep)
	}
	label := ui.Line{ui.Faint(strings.Repeat("│ ", depth)), ui.Text(row.label)}
	if row.node.role != asProperty {
		label[1] = ui.Muted(row.label)
	} else if row.node.isRequired() {
		label = append(label.Truncate(max(width-len(requiredMark), 1)), ui.Warn(requiredMark))
	}
	return label.Fit(width)
}

func (f schemaForm) valueView(n *node, focused bool) ui.Line {
	width := f.valueWidth()
	switch {
	case n.presence == givenAsNull:
		return ui.Line{ui.Code("null"), ui.Faint("  " + asPlaceholder("no value"))}
	case n.isChoice():
		return choiceView(n, width)
	case n.isContainer():
		return containerView(n)
	case n.presence == given && n.text == "":
		return ui.Line{ui.Code(`""`), ui.Faint("  " + asPlaceholder("empty text"))}
	case focused:
		return f.input.View()
	case n.presence == leftOut:
		return ui.Line{ui.Faint(asPlaceholder(n.shape.TypeName()))}.Truncate(width)
	}
	start := n.text[:runeStart(n.text, min(len(n.text), (width+1)*utf8.UTFMax))]
	return ui.Line{ui.Text(markTabs(markBreaks(start)))}.Truncate(width)
}

// choiceView offers to leave an optional value out only where there is room, and never counts that as an option.
func choiceView(n *node, width int) ui.Line {
	options := n.options()
	if !n.isRequired() {
		withUnset := slices.Concat([]string{asPlaceholder("unset")}, options)
		if line, fits := allOptions(withUnset, n.chosen()+1, width); fits {
			return line
		}
	}
	return optionsView(options, n.chosen(), width)
}

func containerView(n *node) ui.Line {
	isSent := func(child *node) bool { return child.presence != leftOut || child.role == asEntry }
	switch {
	case n.presence == leftOut:
		return ui.Line{ui.Faint(asPlaceholder(n.shape.TypeName() + ", space adds"))}
	case n.is(tool.ArrayKind) && len(n.children) == 0:
		return ui.Line{ui.Code("[]")}
	case n.is(tool.ArrayKind):
		return ui.Line{ui.Muted("[" + ui.Count(len(n.children), "item") + "]")}
	case slices.ContainsFunc(n.children, isSent):
		return ui.Line{ui.Muted("{…}")}
	default:
		return ui.Line{ui.Code("{}")}
	}
}

// about tells what the schema says of the focused field.
func (f schemaForm) about() *ui.Page {
	page := &ui.Page{}
	if len(f.rows) == 0 {
		return page
	}
	n := f.focused()
	summary := n.shape.Summary()
	summary.Required = n.isRequired()
	facts := factsOf(summary)
	if n.is(tool.AnyKind) && n.presence == given {
		if jsontext.Valid(n.text) {
			facts = append(facts, "sent as JSON")
		} else {
			facts = append(facts, "sent as text")
		}
	}
	page.Line(ui.Code(ui.Brief(n.path())), ui.Faint("  "+strings.Join(facts, " · ")))
	// An element or an entry seldom has words of its own.
	described := n
	for described.shape.Help() == "" && described.role != asProperty {
		described = described.parent
	}
	markdown.Description(page, themes.Muted, 0, described.shape.Help())
	if body := n.body(); body.shape.Help() != described.shape.Help() {
		markdown.Description(page, themes.Muted, 0, body.shape.Help())
	}
	return page
}
