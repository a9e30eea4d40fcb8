package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"patchbay/mcp"
	"patchbay/themes"
)

// Glyph is a status's mark, in its colour.
func Glyph(status mcp.Status) Span {
	switch status {
	case mcp.OK:
		return S(themes.OK, "●")
	case mcp.Connecting:
		return S(themes.Accent, "◌")
	case mcp.Unauthenticated:
		return S(themes.Warn, "◐")
	case mcp.Failed:
		return S(themes.Error, "✕")
	case mcp.Untrusted:
		return S(themes.Warn, "?")
	case mcp.Denied:
		return Muted("⊘")
	default:
		return Faint("○")
	}
}

// Status is the glyph and the word.
func Status(status mcp.Status) Span {
	glyph := Glyph(status)
	return S(glyph.role, glyph.text+" "+string(status))
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Tokens is an estimate, such as ~9.2k.
func Tokens(n int) string { return "~" + Amount(n) }

// Amount is a large number in few digits.
func Amount(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 100_000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Bytes is a size.
func Bytes(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d B", n)
	case n < 1_000_000:
		return fmt.Sprintf("%.1f kB", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}

// Duration is a latency or an elapsed time.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Sparkline draws latencies against the slowest of them.
func Sparkline(latencies []time.Duration) string {
	bars := []rune("▁▂▃▄▅▆▇")
	var line strings.Builder
	for _, latency := range latencies {
		line.WriteRune(bars[int(latency*time.Duration(len(bars)-1)/max(slices.Max(latencies), 1))])
	}
	return line.String()
}

// Spinner is the frame for so long into a wait.
func Spinner(elapsed time.Duration) Span {
	frames := []rune("◐◓◑◒")
	return S(themes.Accent, string(frames[int(elapsed/(200*time.Millisecond))%len(frames)]))
}

// Bar shows a fraction.
func Bar(fraction float64, width int) Line {
	full := min(max(int(fraction*float64(width)), 0), width)
	return Line{S(themes.Accent, strings.Repeat("━", full)), Faint(strings.Repeat("─", width-full))}
}

// briefBytes is more than any row shows.
const briefBytes = 400

// Brief is the start of a text's first line, for a row that is drawn in every frame.
func Brief(text string) string {
	text = strings.TrimLeft(text[:min(len(text), briefBytes)], " \t\r\n")
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, "")
}

// Cell is a span in a column of fixed width, with a gap after it.
func Cell(span Span, width int) Line { return append(Line{span}.Fit(width), Space(2)) }

// RightCell is a Cell for numbers.
func RightCell(span Span, width int) Line {
	line := Line{span}.Truncate(width)
	return slices.Concat(Line{Space(width - line.Width())}, line, Line{Space(2)})
}

// Tick is a checkbox.
func Tick(ticked bool) Span {
	if ticked {
		return S(themes.OK, "[x] ")
	}
	return Faint("[ ] ")
}
