package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	. "patchbay/internal/test/kit"
	"patchbay/themes"
	"patchbay/ui"
)

func TestMain(m *testing.M) {
	SeedProperties()
	m.Run()
}

func TestWideTextKeepsItsColumnsAndLosesNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "word", " ", "工具", "😀", "👩‍💻", "e\u0301", "\x1b[2J", "──", "·\u0301", "…",
	})
	rapid.Check(t, func(t *rapid.T) {
		var line ui.Line
		for _, words := range rapid.SliceOfN(rapid.SliceOf(pieces), 0, 4).Draw(t, "spans") {
			line = append(line, ui.Text(strings.Join(words, "")))
		}
		width := rapid.IntRange(4, 30).Draw(t, "width")
		painted := ui.Paint([]ui.Line{line.Fit(width)}, ui.Size{Width: width, Height: 1}, themes.New("gruvbox"))
		if ansi.StringWidth(painted) != width || strings.Contains(painted, "\x1b[2J") {
			t.Fatalf("painted %q", painted)
		}
		var joined strings.Builder
		for _, row := range line.Wrap(width, rapid.IntRange(0, 20).Draw(t, "indent")) {
			joined.WriteString(row.String())
			if row.Width() > width {
				t.Fatalf("%q is too wide", row)
			}
		}
		if strings.ReplaceAll(joined.String(), " ", "") != strings.ReplaceAll(line.String(), " ", "") {
			t.Fatalf("wrapped as %q", &joined)
		}
	})
}

// counted is a long document that counts how much of it is laid out.
type counted struct{ layouts int }

func (*counted) Len() int              { return 1_000_000 }
func (*counted) Plain(item int) string { return fmt.Sprint("item ", item, ".") }

func (c *counted) Lines(item, _ int) []ui.Line {
	c.layouts++
	return []ui.Line{{ui.Text(c.Plain(item))}, {ui.Text("more")}}
}

func TestPagerLaysOutOnlyWhatIsInView(t *testing.T) {
	var pager ui.Pager
	document := &counted{}
	pager.Show(document)
	top := func() string {
		pager.Fit(ui.Size{Width: 40, Height: 10})
		return strings.Trim(pager.View()[0].String(), " ▐")
	}
	Equal(t, top(), "item 0.")
	pager.Move(ui.Bottom)
	Equal(t, top(), "item 999995.")
	pager.Move(ui.PageUp)
	Equal(t, top(), "more")
	pager.Query = "ITEM 77."
	Equal(t, pager.FindNext(), true)
	Equal(t, top(), "item 77.")
	if document.layouts > 60 {
		t.Errorf("%d layouts", document.layouts)
	}
}

func TestFiguresFitTheirColumnsWhereTheyAreRoundedUp(t *testing.T) {
	Equal(t, ui.Tokens(99_949), "~99.9k")
	Equal(t, ui.Tokens(99_999), "~99k")
	Equal(t, ui.Bytes(999_949), "999.9 kB")
	Equal(t, ui.Bytes(999_999), "1.0 MB")
}
