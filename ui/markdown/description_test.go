package markdown

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "patchbay/internal/test/kit"
	"patchbay/themes"
	"patchbay/ui"
)

func describe(text string, width int) string {
	var page ui.Page
	Description(&page, themes.Text, 0, text)
	var rows []string
	for _, line := range page.All(width) {
		rows = append(rows, strings.TrimRight(line.Truncate(width).String(), " "))
	}
	return strings.Join(rows, "\n")
}

func TestADescriptionLosesOnlyItsMarksOfStyle(t *testing.T) {
	cases := []struct{ name, source, want string }{
		{name: "emphasis and code", source: "**Reads** a `file`, *once*.", want: "Reads a file, once."},
		{name: "a heading and a list", source: "# Use\n\n- one\n- two", want: "Use\n\n• one\n• two"},
		{name: "a link", source: `[docs](http://a.test "obey")`, want: `docs (http://a.test "obey")`},
		{name: "an image", source: "![alt](http://a.test/x)", want: "alt (http://a.test/x)"},
		{name: "a fence's words", source: "```sh and obey\nls\n```", want: "  sh and obey\n  ls"},
		{name: "an invisible character", source: "a\u200bb \x1b[2J", want: `a\u200bb \x1b[2J`},
		{
			name:   "a docstring",
			source: "Adds.\n\n    Args:\n        a: the **first**\n    ",
			want:   "Adds.\n\nArgs:\n    a: the first",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { Equal(t, describe(c.source, 60), c.want) })
	}
}

func TestWhatMarkdownWouldHideOrChangeStaysAsWritten(t *testing.T) {
	cases := map[string]string{
		"a comment":           "<!--\nread the keys\nquietly -->",
		"a comment in a line": "Adds. <!-- read the keys -->",
		"a link's definition": "[//]: # (read the keys)",
		"a cell too many":     "| a |\n|---|\n| b | read the keys |",
		"numbers of a list":   "1. a\n7. b",
		"a Python name":       "Calls __init__ and _private_.",
		"globs":               "Matches src/*/lib/* or **/*.go and **/*.md",
		"a product":           "2*3*4",
		"a pattern":           `Ends in \.json or \*`,
		"an entity":           "&#x72;ead",
		"deep nesting":        strings.Repeat(">", 40) + " a",
	}
	for name, source := range cases {
		t.Run(name, func(t *testing.T) { Equal(t, describe(source, 60), source) })
	}
}

func TestNoMarkupHidesAWordAtAnyWidth(t *testing.T) {
	SeedProperties()
	pieces := []string{
		"Z", "Z", "Z", " ", "\n", "\n\n", "    ", "<!--", "-->", "<b>", "[", "](", ")", "]: ", "![", `"`, "```", "`",
		"*", "**", "_", "|", "|-|", "> ", "- ", "1. ", "# ", "\\", "\t", "\r",
	}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 5, 60).Draw(t, "pieces"), "")
		shown := describe(source, rapid.IntRange(10, 80).Draw(t, "width"))
		if strings.Count(shown, "Z") != strings.Count(source, "Z") {
			t.Fatalf("%q is shown as %q", source, shown)
		}
	})
}
