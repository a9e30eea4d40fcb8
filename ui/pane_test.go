package ui_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "patchbay/internal/test/kit"
	"patchbay/themes"
	"patchbay/ui"
)

func TestAPaneFramesItsContent(t *testing.T) {
	size := ui.Size{Width: 16, Height: 4}
	title := ui.Line{ui.Text("ab")}
	for name, test := range map[string]struct {
		pane    ui.Pane
		content []ui.Line
		want    []string
	}{
		"captions, and content that is cut": {
			pane:    ui.Pane{Size: size, Title: title, Note: ui.Line{ui.Text("1/2")}, Footer: ui.Line{ui.Text("q")}},
			content: []ui.Line{{ui.Text("工具")}, {ui.Text("a line that is too long")}, {ui.Text("unseen")}},
			want:    []string{"╭─ ab ─── 1/2 ─╮", "│工具          │", "│a line that i…│", "╰─ q ──────────╯"},
		},
		"a long title pushes out the note": {
			pane: ui.Pane{Size: size.WithHeight(2), Title: ui.Line{ui.Text("a very long title")}, Note: title},
			want: []string{"╭─ a very lo… ─╮", "╰──────────────╯"},
		},
		"a rule joins the frame": {
			pane:    ui.Pane{Size: size.WithHeight(3)},
			content: []ui.Line{ui.Rule(14)},
			want:    []string{"╭──────────────╮", "├──────────────┤", "╰──────────────╯"},
		},
		"a wrapped link has nothing beside it": {
			pane:    ui.Pane{Size: size},
			content: ui.Line{ui.Link("https://a.example/login")}.Wrap(14, 0),
			want:    []string{"╭──────────────╮", "https://a.exam", "ple/login", "╰──────────────╯"},
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, texts(test.pane.View(test.content)), test.want) })
	}
}

func TestTheFocusShowsWithoutColour(t *testing.T) {
	size := ui.Size{Width: 20, Height: 3}
	paint := func(focused bool) string {
		return ui.Paint(ui.NewPane(size, "Form", focused).View(nil), size, themes.New(themes.NoColor))
	}
	const boldReverse = "\x1b[1;7mForm"
	Contains(t, paint(true), boldReverse)
	Lacks(t, paint(false), boldReverse)
}

func TestABoxKeepsItsColumnsAboveWideText(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "工", "😀", "e\u0301"}), 0, 20)
	rapid.Check(t, func(t *rapid.T) {
		back := ui.Line{ui.Text(strings.Join(pieces.Draw(t, "back"), ""))}
		column := rapid.IntRange(0, 20).Draw(t, "column")
		covered := ui.Cover(ui.Dim([]ui.Line{back}), []ui.Line{{ui.Text("BOX")}}, 3, column, 0)[0]
		left, _, _ := strings.Cut(covered.String(), "BOX")
		if (ui.Line{ui.Text(left)}).Width() != column {
			t.Fatalf("the box has moved: %q", covered)
		}
		if back.Width() > column+4 && covered.Width() != back.Width() {
			t.Fatalf("the text after the box has moved: %q", covered)
		}
	})
}

func TestARowLeavesOutAStubOfADescription(t *testing.T) {
	name := ui.Text("read_file")
	description := ui.Muted("Read the whole of a file.")
	for _, test := range []struct {
		row  ui.Line
		want string
	}{
		{row: ui.NamedRow(name, 9, description, 40), want: "read_file  Read the whole of a file."},
		{row: ui.NamedRow(name, 9, description, 25).TruncateRow(25), want: "read_file  Read the whol…"},
		{row: ui.NamedRow(name, 9, description, 24), want: "read_file"},
		{row: ui.NamedRow(name, 9, ui.Warn("! new"), 16), want: "read_file  ! new"},
		{row: append(ui.Cell(name, 9), description).TruncateRow(12), want: "read_file"},
		{row: append(ui.Cell(name, 9), ui.Muted("ok")).TruncateRow(13), want: "read_file  ok"},
	} {
		Equal(t, test.row.String(), test.want)
	}
}

func TestALongListOfNamesKeepsTheWholeHeightWhenNarrow(t *testing.T) {
	size := ui.Size{Width: 78, Height: 19}
	Equal(t, ui.NewSplit(size, 25, 24).List, ui.Size{Width: 27, Height: 19})
	Equal(t, ui.NewSplit(size, 5, 24).List, ui.Size{Width: 78, Height: 5})
	Equal(t, ui.NewSplit(size, 25, 0).List, ui.Size{Width: 78, Height: 9})
}
