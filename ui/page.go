package ui

import (
	"slices"
	"strings"

	"patchbay/internal/text/jsontext"
	"patchbay/themes"
)

// LabelWidth is the room for the label of a field.
const LabelWidth = 11

// Page is a Document that is built from the top down. Its zero value is empty.
type Page struct {
	parts []Document
	// ends holds, for each part, the number of items up to its end.
	ends []int
}

// Add appends a document, whose length must not change afterwards.
func (p *Page) Add(part Document) {
	if part.Len() == 0 {
		return
	}
	p.ends = append(p.ends, p.Len()+part.Len())
	p.parts = append(p.parts, part)
}

// Len implements Document.
func (p *Page) Len() int {
	if len(p.ends) == 0 {
		return 0
	}
	return p.ends[len(p.ends)-1]
}

// locate finds the part that holds an item, and the item's number within that part.
func (p *Page) locate(item int) (Document, int) {
	at, _ := slices.BinarySearch(p.ends, item+1)
	part := p.parts[at]
	start := p.ends[at] - part.Len()
	return part, item - start
}

// Lines implements Document.
func (p *Page) Lines(item, width int) []Line {
	part, inPart := p.locate(item)
	return part.Lines(inPart, width)
}

func (p *Page) linesWithin(item int, room Size) []Line {
	part, inPart := p.locate(item)
	return layOutWithin(part, inPart, room)
}

// Plain implements Document.
func (p *Page) Plain(item int) string {
	part, inPart := p.locate(item)
	return part.Plain(inPart)
}

// All lays out the whole of a page that is known to be short.
func (p *Page) All(width int) []Line {
	var lines []Line
	for item := range p.Len() {
		lines = append(lines, p.Lines(item, width)...)
	}
	return lines
}

// Indented is All within the margins of a screen of that width.
func (p *Page) Indented(width int) []Line {
	return Indent(p.All(width-Margin-1), Margin)
}

// Line appends a line that wraps.
func (p *Page) Line(spans ...Span) {
	p.Add(paragraph{line: spans})
}

// Hang appends a line that wraps to the right of its lead, such as a bullet or a label.
func (p *Page) Hang(lead Line, spans ...Span) {
	p.Add(paragraph{line: slices.Concat(lead, spans), indent: lead.Width()})
}

// Field appends a labelled value.
func (p *Page) Field(label string, spans ...Span) {
	p.Hang(Cell(Muted(label), LabelWidth), spans...)
}

// Heading starts a section.
func (p *Page) Heading(title string, more ...Span) {
	p.Gap()
	p.Line(append(Line{Strong(title)}, more...)...)
}

// Gap appends a blank line, except at the top.
func (p *Page) Gap() {
	if p.Len() > 0 {
		p.Line()
	}
}

// Text appends text of any size.
func (p *Page) Text(role themes.Role, text string) {
	p.Add(newBlock(text, func(line string) Line { return Line{S(role, line)} }))
}

// JSON appends a value of any size, indented and coloured.
func (p *Page) JSON(raw string) {
	p.Add(newBlock(jsontext.Indent(raw), colorJSON))
}

// Diff appends a unified diff, without its header.
func (p *Page) Diff(unified string) {
	_, hunks, _ := strings.Cut(unified, "\n@@")
	_, hunks, _ = strings.Cut(hunks, "\n")
	p.Add(newBlock(hunks, colorDiff))
}

// paragraph is a Document of one line that wraps.
type paragraph struct {
	line   Line
	indent int
}

func (paragraph) Len() int                    { return 1 }
func (p paragraph) Lines(_, width int) []Line { return p.line.Wrap(width, p.indent) }
func (p paragraph) Plain(int) string          { return p.line.String() }
