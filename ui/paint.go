package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"patchbay/themes"
)

// Paint turns lines into a frame of exactly that height, in a theme's colours.
func Paint(lines []Line, size Size, theme *themes.Theme) string {
	var frame strings.Builder
	frame.Grow(2 * size.Width * size.Height)
	for row, line := range Height(lines, size.Height) {
		if row > 0 {
			frame.WriteByte('\n')
		}
		if theme.Filled {
			line = line.Fit(size.Width)
		} else {
			line = line.Truncate(size.Width)
		}
		paintLine(&frame, line, theme)
	}
	return frame.String()
}

func paintLine(frame *strings.Builder, line Line, theme *themes.Theme) {
	for len(line) > 0 {
		painted := 1
		if span := line[0]; span.cell != nil {
			painted = paintImage(frame, line, theme)
		} else {
			paintSpan(frame, span, theme.Start(span.role, span.selected))
		}
		line = line[painted:]
	}
}

// paintSpan writes a span in the style that an escape sequence begins.
func paintSpan(frame *strings.Builder, span Span, style string) {
	if span.text == "" {
		return
	}
	frame.WriteString(style)
	if span.link != "" {
		frame.WriteString(ansi.SetHyperlink(span.link, "id=link"))
	}
	frame.WriteString(span.text)
	if span.link != "" {
		frame.WriteString(ansi.ResetHyperlink())
	}
	if style != "" {
		frame.WriteString(ansi.ResetStyle)
	}
}
