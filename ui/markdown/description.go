package markdown

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"patchbay/internal/text/sanitize"
	"patchbay/themes"
	"patchbay/ui"
)

// A block beyond one of these limits is shown as it was written, since laying it out would hold up a key.
const (
	maxDescriptionBlockBytes = 8 << 10
	maxDescriptionDepth      = 12
	maxDescriptionColumns    = 16
)

// unwrapped is a width at which no block of a description wraps, however it is nested.
const unwrapped = 8 * maxDescriptionBlockBytes

// Description adds a server's description of something, in a role and so many columns from the left.
//
// A model reads the source, so the person must see all that the source says. Only marks of style are taken away, and a
// block that would lose anything else is shown as it was written. Blocks are laid out as they come into view.
func Description(page *ui.Page, role themes.Role, indent int, text string) {
	text = dedent(strings.ReplaceAll(text, "\r\n", "\n"))
	for text != "" {
		end := blockEnd(text)
		source := strings.TrimRight(text[:end], " \t\n")
		text = text[end:]
		var document ui.Document = &descriptionBlock{source: source, role: role}
		if len(source) > maxDescriptionBlockBytes {
			document = asWritten(source, role)
		}
		page.Add(indented{Document: document, by: indent})
		if text != "" {
			page.Gap()
		}
	}
}

// dedent removes the margin that a Python docstring has from its second line on, which Markdown would take for code.
func dedent(text string) string {
	lines := strings.Split(strings.TrimRight(text, " \t\n"), "\n")
	margin := len(text)
	for _, line := range lines[1:] {
		if words := strings.TrimLeft(line, " "); words != "" {
			margin = min(margin, len(line)-len(words))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(margin, len(line)-len(strings.TrimLeft(line, " "))):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func asWritten(source string, role themes.Role) *ui.Page {
	page := &ui.Page{}
	page.Text(role, source)
	return page
}

// indented moves a Document to the right.
type indented struct {
	ui.Document
	by int
}

func (d indented) Lines(item, width int) []ui.Line {
	return ui.Indent(d.Document.Lines(item, width-d.by), d.by)
}

// descriptionBlock is a Document of one block. It keeps its layout until the width changes.
type descriptionBlock struct {
	source string
	role   themes.Role
	width  int
	lines  []ui.Line
}

func (*descriptionBlock) Len() int           { return 1 }
func (b *descriptionBlock) Plain(int) string { return b.source }

func (b *descriptionBlock) Lines(_, width int) []ui.Line {
	if b.lines == nil || b.width != width {
		b.width = width
		b.lines = b.layOut(width)
	}
	return b.lines
}

func (b *descriptionBlock) layOut(width int) []ui.Line {
	// What is invisible is spelled out first, so that the parser cannot take it for white space.
	source := sanitize.Text(b.source)
	if hasTooManyColumns(source) {
		return asWritten(source, b.role).All(width)
	}
	r := renderer{source: []byte(source), colors: &highlighter{}, role: b.role, literal: true}
	document := parse(r.source)
	if isDeeperThan(document, maxDescriptionDepth) {
		return asWritten(source, b.role).All(width)
	}
	lines := r.blocks(document, unwrapped, true)
	if !saysTheSame(lines, source) {
		return asWritten(source, b.role).All(width)
	}
	if width != unwrapped {
		lines = r.blocks(document, width, true)
	}
	for _, line := range lines {
		// The end of a line that cannot be made to fit, such as a row of many columns, would be cut off.
		if line.Width() > width {
			return asWritten(source, b.role).All(width)
		}
	}
	return lines
}

func hasTooManyColumns(source string) bool {
	for line := range strings.Lines(source) {
		if strings.Count(line, "|") > maxDescriptionColumns {
			return true
		}
	}
	return false
}

func isDeeperThan(node ast.Node, depth int) bool {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if depth == 0 || isDeeperThan(child, depth-1) {
			return true
		}
	}
	return false
}

// saysTheSame reports whether lines hold all of the source in its order, apart from white space and marks of style.
func saysTheSame(lines []ui.Line, source string) bool {
	var shown strings.Builder
	for _, line := range lines {
		shown.WriteString(line.String())
	}
	return withoutMarks(shown.String()) == withoutMarks(source)
}

func withoutMarks(text string) string {
	// These are Markdown's own marks, and those that are drawn in their place.
	const marks = "*_`~#>-+=|:.!()[]<\"'" + "•─│"
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(marks, r) {
			return -1
		}
		return r
	}, text)
}
