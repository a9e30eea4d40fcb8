package ui

import (
	"slices"
	"strings"

	"patchbay/themes"
)

// The strokes of Lip Gloss's rounded border. Lip Gloss could draw the whole frame, but it would measure every row
// again at each key, which costs more than the rest of the view together.
const (
	horizontal = "─"
	vertical   = "│"
)

// captionMargin is what the corners, the strokes and the spaces around a caption take.
const captionMargin = 6

// Pane is a frame around a part of the screen. A Rule or a Split that reaches the frame is joined to it.
type Pane struct {
	// Size includes the frame.
	Size Size
	// Title stands at the left of the top edge, and Note at its right if there is room.
	Title, Note Line
	// Footer stands in the bottom edge.
	Footer  Line
	Focused bool
}

// NewPane returns a pane whose title and frame show whether it has the focus, with or without colour.
func NewPane(size Size, title string, focused bool) Pane {
	role := themes.Muted
	if focused {
		role = themes.Active
	}
	return Pane{Size: size, Title: Line{S(role, title)}, Focused: focused}
}

// Inside returns the room within a frame of this size.
func (s Size) Inside() Size { return s.Narrower(2).Shorter(2) }

// CaptionWidth is the room for the title or the footer.
func (p Pane) CaptionWidth() int { return max(p.Size.Width-captionMargin, 0) }

// HasRoomForNote reports whether the note fits beside the title. One that does not is left out.
func (p Pane) HasRoomForNote() bool {
	const noteMargin = 4
	return p.Title.Width()+p.Note.Width()+noteMargin <= p.CaptionWidth()
}

// View draws the frame around content, which is padded or cut to Size.Inside().
func (p Pane) View(content []Line) []Line {
	inside := p.Size.Inside()
	content = Height(content, inside.Height)
	var first, last Line
	if len(content) > 0 {
		first = content[0]
		last = content[len(content)-1]
	}
	lines := make([]Line, 0, len(content)+2)
	top := p.joinDivider(p.edge(p.Title, p.Note), first, "┬")
	lines = append(lines, p.between("╭", top, "╮"))
	for i, line := range content {
		if isWrappedLink(content, i) {
			// With nothing beside it, selecting the link copies nothing else.
			lines = append(lines, line)
		} else {
			lines = append(lines, p.row(line, inside.Width))
		}
	}
	bottom := p.joinDivider(p.edge(p.Footer, nil), last, "┴")
	return AtMost(append(lines, p.between("╰", bottom, "╯")), p.Size.Height)
}

func (p Pane) stroke(text string) Span {
	if p.Focused {
		return Span{text: text, role: themes.Accent}
	}
	return border(text)
}

// border makes a span of strokes, which need no sanitising.
func border(strokes string) Span { return Span{text: strokes, role: themes.Border} }

func (p Pane) between(left string, line Line, right string) Line {
	return slices.Concat(Line{p.stroke(left)}, line, Line{p.stroke(right)})
}

func (p Pane) row(line Line, width int) Line {
	if len(line) > 0 && line[0].role == themes.Border && strings.HasPrefix(line[0].text, horizontal) {
		return line.fitBetween(Line{p.stroke("├")}, width, Line{p.stroke("┤")})
	}
	side := Line{p.stroke(vertical)}
	return line.fitBetween(side, width, side)
}

// edge draws the top or the bottom, without its corners.
func (p Pane) edge(caption, note Line) Line {
	var left, right Line
	if len(caption) > 0 {
		left = slices.Concat(Line{p.stroke(horizontal), Space(1)}, caption.Truncate(p.CaptionWidth()), Line{Space(1)})
	}
	room := p.Size.Inside().Width - left.Width()
	if len(note) > 0 && p.HasRoomForNote() {
		right = slices.Concat(Line{Space(1)}, note, Line{Space(1), p.stroke(horizontal)})
	}
	fill := p.stroke(strings.Repeat(horizontal, max(room-right.Width(), 0)))
	return slices.Concat(left, Line{fill}, right)
}

// joinDivider puts a joint in an edge where the row next to it has a divider, unless a caption is in the way.
func (p Pane) joinDivider(edge, row Line, joint string) Line {
	at := slices.Index(row, border(vertical))
	if at < 0 {
		return edge
	}
	head, rest := edge.split(row[:at].Width())
	if rest == nil || !strings.HasPrefix(rest[0].text, horizontal) {
		return edge
	}
	rest[0].text = joint + strings.TrimPrefix(rest[0].text, horizontal)
	return append(head, rest...)
}

// isWrappedLink reports whether a row is a part of a link that takes several rows, from their first column.
func isWrappedLink(lines []Line, row int) bool {
	link := leadingLink(lines[row])
	if link == "" {
		return false
	}
	return row > 0 && leadingLink(lines[row-1]) == link || row+1 < len(lines) && leadingLink(lines[row+1]) == link
}

func leadingLink(line Line) string {
	for _, span := range line {
		if span.text != "" {
			return span.link
		}
	}
	return ""
}

// Beside puts the lines of right after those of left, which are made width columns wide.
func Beside(left []Line, width int, right []Line) []Line {
	height := max(len(left), len(right))
	lines := Height(left, height)
	for row, line := range Height(right, height) {
		lines[row] = lines[row].fitBetween(nil, width, line)
	}
	return lines
}
