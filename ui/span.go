// Package ui lays out and paints text: data and a size go in, and lines come out.
// Text enters only through S, which sanitises it, so no screen can forget to.
package ui

import (
	"strings"

	"patchbay/internal/text/sanitize"
	"patchbay/themes"
)

// Span is a piece of text in one role.
type Span struct {
	text     string
	role     themes.Role
	selected bool
	link     string
	// cell is set if the span is one column of an image.
	cell *imageCell
}

// S makes a span of any text. Whatever could steer the terminal is spelled out.
func S(role themes.Role, text string) Span {
	return Span{text: sanitize.Line(text), role: role}
}

// Text makes a span of ordinary text.
func Text(text string) Span { return S(themes.Text, text) }

// Muted makes a span of secondary text.
func Muted(text string) Span { return S(themes.Muted, text) }

// Faint makes a span for hints and rules.
func Faint(text string) Span { return S(themes.Faint, text) }

// Strong makes a span for a heading or a name.
func Strong(text string) Span { return S(themes.Strong, text) }

// Code makes a span for a command, an address or a value.
func Code(text string) Span { return S(themes.Code, text) }

// Accent makes a span for a key or a marker.
func Accent(text string) Span { return S(themes.Accent, text) }

// Warn makes a span for something that needs the person's attention.
func Warn(text string) Span { return S(themes.Warn, text) }

// Error makes a span for a failure.
func Error(text string) Span { return S(themes.Error, text) }

// Link makes a terminal hyperlink, which stays whole however it wraps. Only an http(s) address becomes one.
func Link(address string) Span {
	span := Accent(sanitize.Strict(address))
	if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
		span.link = span.text
	}
	return span
}

// Space makes n blank columns.
func Space(n int) Span {
	return Span{text: strings.Repeat(" ", max(n, 0))}
}

// with returns a span that looks like this one and holds other text. That text must be sanitised already.
func (s Span) with(text string) Span {
	s.text = text
	return s
}
