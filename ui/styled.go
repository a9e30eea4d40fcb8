package ui

import (
	"image/color"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"patchbay/themes"
)

// Bubbles and Lip Gloss draw into strings, while screens work with spans. To join the two, the libraries are given
// a stand-in colour for each role, and Parse reads their output back into spans. What they draw is then sanitised
// and themed like all other text, and no screen needs to know the theme.
const (
	firstStandIn = 16

	// These are parameters of escape sequences. The foreground carries a role, the background the selection, and
	// reverse video the cursor.
	resetAll        = "0"
	setReverse      = "7"
	resetReverse    = "27"
	setForeground   = "38"
	resetForeground = "39"
	setBackground   = "48"
	resetBackground = "49"

	roleParameters     = setForeground + ";5;"
	selectedParameters = setBackground + ";5;16"
)

// Color returns the stand-in colour of a role.
func Color(role themes.Role) color.Color {
	return lipgloss.ANSIColor(firstStandIn + role)
}

// Style returns the style in which Bubbles and Lip Gloss draw text of a role.
func Style(role themes.Role) lipgloss.Style {
	return lipgloss.NewStyle().Foreground(Color(role))
}

// Parse reads what Bubbles or Lip Gloss drew with the styles of this package.
func Parse(drawn string) []Line {
	var lines []Line
	for row := range strings.SplitSeq(drawn, "\n") {
		lines = append(lines, ParseLine(row))
	}
	return lines
}

// ParseLine is Parse for one row. It drops the padding at the row's end, which a terminal need not draw.
func ParseLine(drawn string) Line {
	line := make(Line, 0, 1+strings.Count(drawn, "\x1b[")/2)
	var current look
	for drawn != "" {
		text, rest, _ := strings.Cut(drawn, "\x1b[")
		if text != "" {
			line = append(line, current.span(text))
		}
		var parameters string
		parameters, drawn, _ = strings.Cut(rest, "m")
		current.apply(parameters)
	}
	return trimPadding(line)
}

// look is what the escape sequences so far have asked for.
type look struct {
	role               themes.Role
	selected, reversed bool
}

// apply takes the parameters of one escape sequence. It may name only what changes.
func (l *look) apply(parameters string) {
	// The parameters that set a colour, such as 38;5;N, take three places.
	const colorLength = 3
	codes := strings.Split(parameters, ";")
	for len(codes) > 0 {
		length := 1
		switch codes[0] {
		case "", resetAll:
			*l = look{}
		case setReverse, resetReverse:
			l.reversed = codes[0] == setReverse
		case resetForeground:
			l.role = themes.Text
		case resetBackground:
			l.selected = false
		case setForeground:
			length = min(colorLength, len(codes))
			l.role = roleOfStandIn(codes[length-1])
		case setBackground:
			length = min(colorLength, len(codes))
			l.selected = true
		}
		codes = codes[length:]
	}
}

func (l look) span(text string) Span {
	if l.reversed {
		return S(themes.Cursor, text)
	}
	span := S(l.role, text)
	span.selected = l.selected
	return span
}

func roleOfStandIn(color string) themes.Role {
	index, err := strconv.Atoi(color)
	if err != nil || index < firstStandIn || index >= firstStandIn+int(themes.RoleCount) {
		return themes.Text
	}
	return themes.Role(index - firstStandIn)
}

func trimPadding(line Line) Line {
	for len(line) > 0 {
		last := &line[len(line)-1]
		if last.role != themes.Text || last.selected {
			break
		}
		last.text = strings.TrimRight(last.text, " ")
		if last.text != "" {
			break
		}
		line = line[:len(line)-1]
	}
	return line
}

// styled writes lines in the stand-in colours, for Lip Gloss to arrange. Links lose their target.
func styled(lines ...Line) string {
	var drawn strings.Builder
	for row, line := range lines {
		if row > 0 {
			drawn.WriteByte('\n')
		}
		for _, span := range line {
			span.link = ""
			paintSpan(&drawn, span, standInSequence(span))
		}
	}
	return drawn.String()
}

func standInSequence(span Span) string {
	role := strconv.Itoa(firstStandIn + int(span.role))
	switch {
	case span.selected:
		return "\x1b[" + roleParameters + role + ";" + selectedParameters + "m"
	case span.role == themes.Text:
		return ""
	default:
		return "\x1b[" + roleParameters + role + "m"
	}
}
