package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Tokens writes an estimate, such as ~9.2k.
func Tokens(n int) string { return "~" + Amount(n) }

// Amount writes a large number in at most five columns, which is why its steps lie where rounding would add a digit.
func Amount(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Bytes writes a size.
func Bytes(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d B", n)
	case n < 999_950:
		return fmt.Sprintf("%.1f kB", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	}
}

// Duration writes a latency or an elapsed time.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	default:
		return d.Round(time.Second).String()
	}
}

// Sparkline draws a bar for each latency, scaled to the slowest of them. There must be at least one.
func Sparkline(latencies []time.Duration) string {
	bars := []rune("▁▂▃▄▅▆▇")
	tallest := time.Duration(len(bars) - 1)
	slowest := max(slices.Max(latencies), 1)
	var line strings.Builder
	for _, latency := range latencies {
		line.WriteRune(bars[latency*tallest/slowest])
	}
	return line.String()
}

// briefBytes is more than any row can show.
const briefBytes = 400

// Brief returns the start of a text's first line, so that a row costs the same however long its text is.
func Brief(text string) string {
	text = text[:min(len(text), briefBytes)]
	text = strings.TrimLeft(text, " \t\r\n")
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, "")
}
