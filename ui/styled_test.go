package ui_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/themes"
	"patchbay/ui"
)

func texts(lines []ui.Line) []string {
	var all []string
	for _, line := range lines {
		all = append(all, line.String())
	}
	return all
}

func TestEveryRoleSurvivesLipGloss(t *testing.T) {
	for role := range themes.RoleCount {
		Equal(t, ui.ParseLine(ui.Style(role).Render("x")), ui.Line{ui.S(role, "x")})

		selected := ui.Line{ui.S(role, "x")}.Selected()
		quoted := ui.Quote([]ui.Line{selected})[0]
		Equal(t, quoted[len(quoted)-1:], selected)
	}
}

func TestParseLetsNoOtherEscapeThrough(t *testing.T) {
	line := ui.ParseLine("\x1b]0;title\x07a\x1b[38;5;200mb")
	Equal(t, line, ui.Line{ui.Text(`\x1b]0;title\x07a`), ui.Text("b")})
}

func TestASplitIsSideBySideOnlyWhenWide(t *testing.T) {
	list := []ui.Line{{ui.Text("工具")}}
	detail := []ui.Line{{ui.Text("one")}, {ui.Text("two")}}

	wide := texts(ui.NewSplit(ui.Size{Width: 100, Height: 3}, 1, 0).View(list, detail))
	blank := ui.Line{ui.Space(40)}.String()
	Equal(t, wide, []string{"工具" + blank + " │ one", "    " + blank + " │ two", "    " + blank + " │"})

	narrow := texts(ui.NewSplit(ui.Size{Width: 6, Height: 4}, 1, 0).View(list, detail))
	Equal(t, narrow, []string{"工具", "──────", "  one", "  two"})
}

func TestABarIsFullOnlyWhenTheWorkIs(t *testing.T) {
	for fraction, want := range map[float64]string{-1: "────", 0.5: "━━──", 0.99: "━━━─", 1: "━━━━", 7: "━━━━"} {
		Equal(t, ui.Bar(fraction, 4).String(), want)
	}
}

func TestAListScrollsAsLittleAsItCan(t *testing.T) {
	var list ui.List
	list.SetCount(10)
	firstInView := func(moves ...ui.Move) string {
		for _, move := range moves {
			list.Move(move)
			list.Fit(ui.Size{Width: 5, Height: 3})
		}
		return list.View(func(i, _ int) ui.Line { return ui.Line{ui.Text(ui.Amount(i))} })[0][1:2].String()
	}
	Equal(t, firstInView(ui.Down, ui.Down), "0")
	Equal(t, firstInView(ui.Down), "1")
	Equal(t, firstInView(ui.Up, ui.Up), "1")
	Equal(t, firstInView(ui.Bottom), "7")
	Equal(t, firstInView(ui.PageUp, ui.PageUp), "5")
}

func TestASelectedRowStaysSelectedInAQuote(t *testing.T) {
	row := ui.Line{ui.Accent("› "), ui.Text("one")}.Selected()
	quoted := ui.Quote([]ui.Line{row})[0]
	Equal(t, quoted[len(quoted)-len(row):], row)
}
