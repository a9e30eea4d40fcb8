package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"patchbay/themes"
	"patchbay/ui"
)

const (
	// maxParsedBytes bounds the parser's work, which some inputs make grow with the square of their size.
	maxParsedBytes = 32 << 10
	// minWidth keeps text readable however deeply it is nested.
	minWidth     = 8
	maxRuleWidth = 40
	// tablePriority is the one that goldmark's own table extension uses.
	tablePriority = 200
)

func render(source string, width int, colors *highlighter) []ui.Line {
	if len(source) > maxParsedBytes {
		var page ui.Page
		page.Text(themes.Text, source)
		return page.All(width)
	}
	r := renderer{source: []byte(source), colors: colors}
	return r.blocks(parse(r.source), width, true)
}

// sharedParser is built at its first use, and never changes after that. Building one costs more than parsing a row of
// a list. It leaves the definition of a link as a paragraph, so that it is shown.
var sharedParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), tablePriority)),
	)
})

func parse(source []byte) ast.Node { return sharedParser().Parse(text.NewReader(source)) }

// renderer holds the source that the nodes point into.
type renderer struct {
	source []byte
	colors *highlighter
	// role is that of ordinary text.
	role themes.Role
	// literal keeps what only looks like markup, and what markup would hide.
	literal bool
}

// blocks lays out a node's children, with a blank line between them if they are spaced.
func (r renderer) blocks(parent ast.Node, width int, spaced bool) []ui.Line {
	var lines []ui.Line
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if spaced && lines != nil {
			lines = append(lines, nil)
		}
		lines = append(lines, r.block(node, max(width, minWidth))...)
	}
	return lines
}

func (r renderer) block(node ast.Node, width int) []ui.Line {
	switch node := node.(type) {
	case *ast.Heading:
		return r.paragraph(node, themes.Active, width)
	case *ast.Paragraph, *ast.TextBlock:
		return r.paragraph(node, r.role, width)
	case *ast.ThematicBreak:
		return []ui.Line{ui.Rule(min(width, maxRuleWidth))}
	case *ast.Blockquote:
		return ui.Quote(r.blocks(node, width-ui.Margin, true))
	case *ast.List:
		return r.list(node, width)
	case *tables.Table:
		return r.table(node, width)
	case *ast.HTMLBlock:
		return r.html(node, width)
	default:
		return ui.Indent(append(r.fenceInfo(node, width-ui.Margin), r.code(node, width-ui.Margin)...), ui.Margin)
	}
}

// html shows tags and comments as they were written.
func (r renderer) html(node *ast.HTMLBlock, width int) []ui.Line {
	source := string(node.Lines().Value(r.source))
	if node.HasClosure() {
		source += string(node.ClosureLine.Value(r.source))
	}
	if r.literal {
		return asWritten(source, r.role).All(width)
	}
	return ui.Indent(asWritten(source, themes.Code).All(width-ui.Margin), ui.Margin)
}

// fenceInfo shows what follows the marks that open a block of code, which may be more than a language's name.
func (r renderer) fenceInfo(node ast.Node, width int) []ui.Line {
	fenced, ok := node.(*ast.FencedCodeBlock)
	if !r.literal || !ok || fenced.Info == nil {
		return nil
	}
	return ui.Line{ui.Muted(string(fenced.Info.Value(r.source)))}.Wrap(width, 0)
}

// code gives all of a block one colour, unless its fence names a language that is known.
func (r renderer) code(node ast.Node, width int) []ui.Line {
	code := string(node.Lines().Value(r.source))
	if fenced, ok := node.(*ast.FencedCodeBlock); ok {
		if syntax, known := findLanguage(string(fenced.Language(r.source))); known {
			return r.colors.layOut(code, syntax, width)
		}
	}
	var page ui.Page
	page.Text(themes.Code, code)
	return page.All(width)
}

func (r renderer) list(list *ast.List, width int) []ui.Line {
	var lines []ui.Line
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		bullet := ui.Muted("• ")
		if list.IsOrdered() {
			bullet = ui.Muted(fmt.Sprintf("%d. ", number))
		}
		indent := ui.Line{bullet}.Width()
		itemLines := ui.Indent(r.blocks(item, width-indent, !list.IsTight), indent)
		if len(itemLines) > 0 {
			itemLines[0][0] = bullet
		}
		lines = append(lines, itemLines...)
		number++
	}
	return lines
}

func (r renderer) paragraph(node ast.Node, role themes.Role, width int) []ui.Line {
	var wrapped []ui.Line
	for _, line := range r.inline(node, role) {
		words := line.String()
		indent := len(words) - len(strings.TrimLeft(words, " "))
		wrapped = append(wrapped, line.Wrap(width, indent)...)
	}
	return wrapped
}

// inline lays out the text within a block. A line break in the source stays one, as people expect in a chat.
func (r renderer) inline(parent ast.Node, role themes.Role) []ui.Line {
	writer := inlineWriter{source: r.source, literal: r.literal, lines: []ui.Line{nil}}
	writer.writeChildren(parent, role)
	return writer.lines
}

type inlineWriter struct {
	source  []byte
	literal bool
	lines   []ui.Line
}

func (w *inlineWriter) add(span ui.Span) {
	last := len(w.lines) - 1
	w.lines[last] = append(w.lines[last], span)
}

func (w *inlineWriter) writeChildren(parent ast.Node, role themes.Role) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		w.write(node, role)
	}
}

func (w *inlineWriter) write(node ast.Node, role themes.Role) {
	if w.literal {
		written := w.writeLiteral(node, role)
		if written {
			return
		}
	}
	switch node := node.(type) {
	case *ast.Text:
		w.writeText(node, role)
	case *ast.CodeSpan:
		w.writeChildren(node, themes.Code)
	case *ast.Emphasis:
		if node.Level > 1 || role == themes.Strong {
			w.writeChildren(node, themes.Strong)
		} else {
			w.writeChildren(node, themes.Emphasis)
		}
	case *ast.Link:
		// The address is always shown, since the words could name any other.
		w.writeChildren(node, role)
		w.add(ui.Faint(" (" + string(node.Destination) + ")"))
	case *ast.AutoLink:
		w.add(ui.Accent(string(node.URL(w.source))))
	case *ast.RawHTML:
		w.add(ui.S(role, string(node.Segments.Value(w.source))))
	default:
		w.writeChildren(node, role)
	}
}

func (w *inlineWriter) writeText(node *ast.Text, role themes.Role) {
	value := node.Value(w.source)
	if role != themes.Code && !w.literal {
		value = util.UnescapePunctuations(value)
	}
	w.add(ui.S(role, string(value)))
	if node.SoftLineBreak() || node.HardLineBreak() {
		w.lines = append(w.lines, nil)
		if w.literal {
			w.keepIndent(node)
		}
	}
}
