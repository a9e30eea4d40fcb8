package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"patchbay/themes"
	"patchbay/ui"
)

// writeLiteral writes those nodes of a description that an answer would show less of. It reports whether node is one.
func (w *inlineWriter) writeLiteral(node ast.Node, role themes.Role) bool {
	switch node := node.(type) {
	case *ast.Link:
		w.writeChildren(node, role)
		w.writeTarget(node.Destination, node.Title)
	case *ast.Image:
		w.writeChildren(node, role)
		w.writeTarget(node.Destination, node.Title)
	case *ast.Emphasis:
		marks := w.marksToKeep(node)
		if marks == "" {
			return false
		}
		w.add(ui.S(role, marks))
		w.writeChildren(node, role)
		w.add(ui.S(role, marks))
	default:
		return false
	}
	return true
}

func (w *inlineWriter) writeTarget(destination, title []byte) {
	target := string(destination)
	if len(title) > 0 {
		target += ` "` + string(title) + `"`
	}
	w.add(ui.Muted(" (" + target + ")"))
}

// marksToKeep returns the marks of an emphasis that was probably never meant as one, as in __init__, 2*3*4 or
// src/*/lib/*. It returns "" for any other.
func (w *inlineWriter) marksToKeep(node *ast.Emphasis) string {
	text, ok := node.FirstChild().(*ast.Text)
	if !ok || text.Segment.Start < node.Level {
		return ""
	}
	start := text.Segment.Start - node.Level
	marks := string(w.source[start:text.Segment.Start])
	before, _ := utf8.DecodeLastRune(w.source[:start])
	first, _ := utf8.DecodeRune(text.Value(w.source))
	followsGap := start == 0 || unicode.IsSpace(before) || strings.ContainsRune("([*", before)
	startsWord := unicode.IsLetter(first) || unicode.IsDigit(first)
	if marks[0] == '*' && followsGap && startsWord {
		return ""
	}
	return marks
}

// keepIndent starts the line after a text with the spaces that it has in the source, as the lines below a docstring's
// "Args:" have. In a list or a quote the spaces are markup.
func (w *inlineWriter) keepIndent(text *ast.Text) {
	if _, isAtTop := text.Parent().Parent().(*ast.Document); !isAtTop {
		return
	}
	_, next, _ := bytes.Cut(w.source[text.Segment.Stop:], []byte("\n"))
	w.add(ui.Space(len(next) - len(bytes.TrimLeft(next, " "))))
}
