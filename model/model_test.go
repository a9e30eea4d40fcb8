package model

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// root is the panel on a workspace whose servers never start. Its commands are not run.
type root struct {
	*Model
	t *testing.T
}

func newRoot(t *testing.T) root {
	world := NewWorld(t)
	world.Servers(UserFile,
		"first", `{"command": "x"}`,
		"second", `{"command": "y", "env": {"API_KEY": "written-out"}}`)
	r := root{Model: New(t.Context(), Options{Workspace: world.Open(workspace.Options{})}), t: t}
	r.Update(tea.WindowSizeMsg{Width: 100, Height: 30})
	return r
}

func (r root) press(names string) root {
	for name := range strings.FieldsSeq(names) {
		r.Update(panel.Key(name))
	}
	return r
}

func (r root) text() string { return ansi.Strip(r.View().Content) }

func (r root) sees(texts ...string) root {
	r.t.Helper()
	Contains(r.t, r.text(), texts...)
	return r
}

// pause sends what the timers of the guarded dialogs would.
func (r root) pause() root {
	for _, d := range r.dialogs {
		r.Update(pauseEnded{dialog: d.id, pause: d.guard.pause})
	}
	return r
}

// asker is a dialog that records its actions: y approves, and a allows for good.
type asker struct {
	taken *[]keys.Action
}

func (asker) Title() string   { return "May I?" }
func (asker) Typing() bool    { return false }
func (asker) View() []ui.Line { return []ui.Line{{ui.Text("the question")}} }

func (asker) Keys() []keys.Shortcut {
	return []keys.Shortcut{keys.Approve.Shown(), keys.Always.Shown().Confirmed("For good?")}
}

func (a asker) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	if action, ok := msg.(keys.Action); ok {
		*a.taken = append(*a.taken, action)
	}
	return a, nil
}

func (r root) interruptWithAsker() *[]keys.Action {
	taken := new([]keys.Action)
	r.Update(screen.Interrupt{Dialog: asker{taken: taken}})
	return taken
}

func TestWhenAnUnaskedDialogTakesAKey(t *testing.T) {
	for name, test := range map[string]struct {
		// before and after are the keys around its opening. A "." is a pause in the typing.
		before, after string
		want          []keys.Action
		draft         string
	}{
		"not before a pause":           {after: "y"},
		"after a pause":                {after: ". y", want: []keys.Action{keys.Approve}},
		"early keys start a draft":     {before: "tab", after: "y . y", draft: "› yy"},
		"never while there is a draft": {before: "tab w", after: ". y . a", draft: "› wya"},
		"once the draft is cleared":    {before: "tab w", after: "backspace . y", want: []keys.Action{keys.Approve}},
		"not as the draft is cleared":  {before: "tab w", after: ". backspace y", draft: "› y"},
		"when the person asks for it":  {before: "tab w", after: "ctrl+l y", want: []keys.Action{keys.Approve}},
		"not while a form is open":     {before: "a", after: ". y", draft: "Server       y"},
		"a grant needs enter":          {after: ". a enter", want: []keys.Action{keys.Always}},
		"esc cancels a grant":          {after: ". a esc enter"},
		"a word is not a grant":        {before: "tab", after: ". a n y", draft: "› any"},
		"a stray letter is a draft":    {before: "tab", after: ". w h y", draft: "› why"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoot(t).press(test.before)
			taken := r.interruptWithAsker()
			for key := range strings.FieldsSeq(test.after) {
				if key == "." {
					r.pause()
				} else {
					r.press(key)
				}
			}
			Equal(t, *taken, test.want)
			r.sees(test.draft)
		})
	}
}

func TestAWindowThatIsTooSmallToShowADialogDoesNotAnswerIt(t *testing.T) {
	r := newRoot(t)
	taken := r.interruptWithAsker()
	r.pause().Update(tea.WindowSizeMsg{Width: 100, Height: minHeight - 1})
	r.sees("needs at least").press("y a enter")
	Equal(t, *taken, nil)

	r.Update(tea.WindowSizeMsg{Width: 100, Height: minHeight})
	r.pause().press("y")
	Equal(t, *taken, []keys.Action{keys.Approve})
}

func TestTheEndOfAnEarlierPauseDoesNotCount(t *testing.T) {
	r := newRoot(t)
	taken := r.interruptWithAsker()
	earlier := pauseEnded{dialog: r.dialogs[0].id, pause: r.dialogs[0].guard.pause}
	r.press("x").Update(earlier)
	r.press("y")
	Equal(t, *taken, nil)
}

func TestPastedTextAnswersNothing(t *testing.T) {
	r := newRoot(t)
	taken := r.interruptWithAsker()
	r.pause().press("a").Update(tea.PasteMsg{Content: "y\n"})
	r.press("enter")
	Equal(t, *taken, nil)
}

func TestALateMessageDoesNotReachALaterDialog(t *testing.T) {
	r := newRoot(t).press("a")
	closed := r.dialogs[0].id
	r.press("esc a").Update(addressed{to: closed, msg: screen.EditSaved{}})
	r.sees("Add a server").Update(addressed{to: closed, msg: screen.Say{Text: "It is done."}})
	r.sees("It is done.")
}

func TestTheOverviewsCursorFollowsTheTabs(t *testing.T) {
	newRoot(t).press("shift+tab").sees("1 Tools").press("esc").sees("› second")
}

func TestTheTabOfARemovedServerGivesWayToTheOverview(t *testing.T) {
	r := newRoot(t).press("shift+tab")
	r.Update(snapshotTaken{snapshot: panel.Snapshot(panel.Server("first"))})
	r.sees("STATUS", "› first")
}

func TestRevealShowsOnlyTheSecretsInView(t *testing.T) {
	r := newRoot(t).press("U").sees("Nothing in this view is masked")
	r.press("shift+tab 6").sees("[masked API_KEY]", "U unmask")
	Lacks(t, r.text(), "written-out")
	r.press("U").sees("written-out")
}

func TestEveryWindowSizeGivesAFrameThatFits(t *testing.T) {
	sizes := []ui.Size{{Width: 0}, {Width: 39, Height: 30}, {Width: 40, Height: 12}, {Width: 200, Height: 60}}
	for _, opening := range []string{"", "tab /", "shift+tab", "shift+tab 6", "a", "?", "t", "/"} {
		r := newRoot(t).press(opening)
		for _, size := range sizes {
			r.Update(tea.WindowSizeMsg{Width: size.Width, Height: size.Height})
			rows := strings.Split(r.text(), "\n")
			Equal(t, len(rows), max(size.Height, 1))
			for _, row := range rows {
				Equal(t, ansi.StringWidth(row) <= size.Width, true)
			}
		}
	}
}

func TestTheHelpStartsWithTheKeysOfTheTabAndCutsNone(t *testing.T) {
	for opening, first := range map[string]string{"?": "The Overview", "shift+tab ?": "A server's tab"} {
		Equal(t, newRoot(t).press(opening).helpPage().Plain(0), first)
	}
	onChat := newRoot(t).press("tab").helpPage()
	Equal(t, onChat.Plain(0), "The chat")
	for _, line := range onChat.All(100) {
		Lacks(t, line.String(), "…")
	}
}

func TestCtrlCClosesADialogOfTheChatBeforeItQuits(t *testing.T) {
	r := newRoot(t).press("tab")
	taken := r.interruptWithAsker()
	r.dialogs[0].opener = r.chat.id
	r.pause().sees("the question").press("ctrl+c").sees("ctrl+c again quits")
	Equal(t, len(r.dialogs), 0)
	Equal(t, *taken, nil)
	Equal[tea.Msg](t, r.Model.press(panel.Key("ctrl+c"))(), tea.QuitMsg{})
}
