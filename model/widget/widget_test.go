package widget_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/ui"
)

func texts(lines []ui.Line) []string {
	var all []string
	for _, line := range lines {
		all = append(all, strings.TrimRight(line.String(), " "))
	}
	return all
}

func TestAnEditorGrowsAndKeepsItsCursorInView(t *testing.T) {
	size := ui.Size{Width: 12, Height: 3}
	editor := widget.NewEditor("", "say so")
	editor.Fit(size)
	Equal(t, texts(editor.View()), []string{" ‹say so›"})

	editor.Insert("one two three")
	editor.Fit(size)
	Equal(t, texts(editor.View()), []string{"one two", "three"})
	Equal(t, editor.OnFirstRow(), false)

	editor.Set("1\n2\n3\n4\n5")
	editor.Fit(size)
	Equal(t, texts(editor.View()), []string{"3", "4", "5"})

	for range 4 {
		editor.Type(panel.Key("up"))
		editor.Fit(size)
	}
	Equal(t, texts(editor.View()), []string{"1", "2", "3"})
	Equal(t, editor.OnFirstRow(), true)
}

func TestAnInputScrollsToItsCursorAndKeepsTabsAndBreaks(t *testing.T) {
	input := widget.NewInput("", "")
	input.Type(tea.PasteMsg{Content: "a long start\r\n\tend\n"})
	input.Fit(10)
	Equal(t, input.Value(), "a long start\n\tend")
	Equal(t, input.View().String(), "tart␊␉end ")
}

func TestWhatBubblesDrawsIsSanitised(t *testing.T) {
	editor := widget.NewEditor("a\u202eb", "")
	editor.Fit(ui.Size{Width: 20, Height: 1})
	Equal(t, texts(editor.View()), []string{`a\u202eb`})
}

func TestArgumentsStayJSONWhenTheFormCannotHoldThem(t *testing.T) {
	const schema = `{"type": "object", "properties": {"text": {"type": "string"}, "loud": {"type": "boolean"}}}`
	for object, staysJSON := range map[string]bool{
		`{"text":"hi","loud":false}`: false,
		`{"text":""}`:                false,
		`{"text":"a\r\n"}`:           true,
		`{"unknown":1}`:              true,
	} {
		arguments := widget.NewArguments(schema)
		arguments.Set(object)
		arguments.Fit(ui.Size{Width: 60, Height: 10})
		Equal(t, strings.TrimSpace(texts(arguments.View())[0]) == "{", staysJSON)
		submitted, valid := arguments.Submit()
		Equal(t, submitted, object)
		Equal(t, valid, true)
	}
}

// anyName takes typed text as the result.
type anyName struct{}

func (anyName) Advice() string             { return "Type a name." }
func (anyName) Result(text string) tea.Msg { return "typed " + text }

func TestAPickerGivesTheResultOfItsChoice(t *testing.T) {
	options := []widget.Option{{Label: "small", Result: "first"}, {Label: "large", Result: "second"}}
	for typed, want := range map[string]tea.Msg{"": "first", "LAR": "second", "huge": "typed huge"} {
		picker := widget.NewPicker("Choose", options).WithFreeText(anyName{})
		d := panel.Drive(t, panel.Snapshot(), picker, nil).Type(typed).Press("enter")
		Equal(t, panel.Requested[screen.Close](d).Result, want)
	}
}

func TestANoteIsSearchedAndEscClearsTheSearchFirst(t *testing.T) {
	page := &ui.Page{}
	for i := range 100 {
		page.Text(themes.Text, fmt.Sprintf("line %d.", i))
	}
	d := panel.Drive(t, panel.Snapshot(), widget.NewNote("Lines", page), nil).Lacks("line 60.")
	d.Press("/").Type("LINE 60").Press("enter").Sees("line 60.").Press("/").Type("0").Press("enter").Sees("no match")
	Equal(t, panel.HasRequested[screen.Close](d.Press("esc")), false)
	panel.Requested[screen.Close](d.Press("esc"))
}

func TestTheTextAroundTheCursorIsTheWholeTextAfterAnyKeys(t *testing.T) {
	names := strings.Fields("a é 日 space left right up down home end backspace delete ctrl+u ctrl+k ctrl+w ctrl+t")
	random := rand.New(rand.NewPCG(1, 2))
	editor := widget.NewEditor("", "")
	for range 400 {
		editor.Type(panel.Key(names[random.IntN(len(names))]))
		if random.IntN(10) == 0 {
			editor.Insert("one\ttwo 日本 three\n")
		}
		editor.Fit(ui.Size{Width: 10, Height: 3})
		before, after := editor.AroundCursor()
		editor.Insert("|")
		Equal(t, editor.Shown(), before+"|"+after)
		if len(before+after) > 100 {
			editor.Set("")
		}
	}
}
