package ui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Line is one row of the screen.
type Line []Span

// Width counts the line's columns.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += textWidth(span.text)
	}
	return width
}

func textWidth(text string) int {
	if isASCII(text) {
		return len(text)
	}
	if columns, isPlain := plainWidth(text); isPlain {
		return columns
	}
	return ansi.StringWidth(text)
}

// plainWidth measures text in which each character is known to take one column and to join no other. That is most of
// a frame, and it is many times faster than finding the text's graphemes.
func plainWidth(text string) (columns int, isPlain bool) {
	for _, character := range text {
		isStroke := character >= '─' && character <= '▟'
		if character >= utf8.RuneSelf && !isStroke && character != '…' && character != '·' {
			return 0, false
		}
		columns++
	}
	return columns, true
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// String returns the line with no styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.text)
	}
	return text.String()
}

// Contains reports whether one of the line's spans holds text.
func (l Line) Contains(text string) bool {
	return slices.ContainsFunc(l, func(span Span) bool { return strings.Contains(span.text, text) })
}

// fittingPrefix finds the longest start of text that fits in width columns.
func fittingPrefix(text string, width int) (bytes, columns int) {
	// Most text is ASCII, in which a byte is a column. The byte after the cut could be an accent, so it is checked too.
	if width >= 0 && isASCII(text[:min(len(text), width+1)]) {
		return min(len(text), width), min(len(text), width)
	}
	// The bound on the length keeps the cost from growing with a text that is far too long.
	if len(text) <= width*utf8.UTFMax {
		if whole, isPlain := plainWidth(text); isPlain && whole <= width {
			return len(text), whole
		}
	}
	for bytes < len(text) {
		size, cells := firstCharacter(text[bytes:])
		if columns+cells > width {
			break
		}
		bytes += size
		columns += cells
	}
	return bytes, columns
}

func firstCharacter(text string) (bytes, columns int) {
	// An ASCII letter is a whole character unless an accent follows it.
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return 1, 1
	}
	_, size := utf8.DecodeRuneInString(text)
	_, nextSize := utf8.DecodeRuneInString(text[size:])
	if _, isPlain := plainWidth(text[:size+nextSize]); isPlain {
		return size, 1
	}
	cluster, columns := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return len(cluster), columns
}

// split cuts the line after width columns. Its cost does not depend on the length of the rest.
func (l Line) split(width int) (head, rest Line) {
	for i, span := range l {
		bytes, columns := fittingPrefix(span.text, width)
		if bytes < len(span.text) {
			head = append(l[:i:i], span.with(span.text[:bytes]))
			rest = append(Line{span.with(span.text[bytes:])}, l[i+1:]...)
			return head, rest
		}
		width -= columns
	}
	return slices.Clip(l), nil
}

// Truncate ends a line that is too long with an ellipsis.
func (l Line) Truncate(width int) Line {
	if l.bytes() <= width {
		// No character takes more columns than bytes, so most lines need no measuring.
		return slices.Clip(l)
	}
	head, rest := l.split(width)
	if rest == nil || width < 1 {
		return head
	}
	head, _ = head.split(width - 1)
	return append(head, head[len(head)-1].with("…"))
}

// TruncateMiddle shortens a line that is too long and keeps most of its end, which is what tells paths apart.
func (l Line) TruncateMiddle(width int) Line {
	excess := l.Width() - width
	if excess <= 0 || width < 2 {
		return l.Truncate(width)
	}
	head, rest := l.split(width / 4)
	// One more column goes for the ellipsis, and another in case the cut falls within a wide character.
	_, tail := rest.split(excess + 2)
	return slices.Concat(head, Line{rest[0].with("…")}, tail)
}

func (l Line) bytes() int {
	total := 0
	for _, span := range l {
		total += len(span.text)
	}
	return total
}

// Fit pads or cuts the line to exactly width columns.
func (l Line) Fit(width int) Line { return l.fitBetween(nil, width, nil) }

// fitBetween is Fit with spans before and after the line. It allocates once, as it runs for every row of a frame.
func (l Line) fitBetween(before Line, width int, after Line) Line {
	columns := l.widthUpTo(width)
	if columns > width {
		l = l.Truncate(width)
		columns = l.Width()
	}
	return slices.Concat(before, l, Line{Space(width - columns)}, after)
}

// widthUpTo is Width for a line within a limit. Any other counts as just beyond it, so a long one costs no more.
func (l Line) widthUpTo(limit int) int {
	columns := 0
	for _, span := range l {
		bytes, spanColumns := fittingPrefix(span.text, limit-columns)
		if bytes < len(span.text) {
			return limit + 1
		}
		columns += spanColumns
	}
	return columns
}

// Selected returns the line as it looks under the cursor.
func (l Line) Selected() Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].selected = true
	}
	return l
}

// Wrap breaks the line at spaces where it can, and indents the lines after the first.
func (l Line) Wrap(width, indent int) []Line {
	width = max(width, 4)
	indent = min(indent, width/2)
	var lines []Line
	for {
		head, rest := l.splitAtSpace(width, max(indent, width/3))
		lines = append(lines, head)
		if rest == nil {
			return lines
		}
		rest[0].text = strings.TrimPrefix(rest[0].text, " ")
		l = append(Line{Space(indent)}, rest...)
	}
}

// splitAtSpace cuts the line after its last space that fits, unless that would leave at most shortest columns.
func (l Line) splitAtSpace(width, shortest int) (head, rest Line) {
	head, rest = l.split(width)
	if rest == nil || strings.HasPrefix(rest[0].text, " ") || rest[0].link != "" {
		return head, rest
	}
	text := head.String()
	space := strings.LastIndexByte(text, ' ')
	if space <= 0 || textWidth(text[:space]) <= shortest {
		return head, rest
	}
	return l.split(textWidth(text[:space+1]))
}
