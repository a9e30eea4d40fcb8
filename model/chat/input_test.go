package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"patchbay/internal/agent/llm"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/model/keys"
	"patchbay/model/screen"
)

func (stalledAgent) History(context.Context, int) ([]string, error) {
	return []string{"yesterday", "today", "last week"}, nil
}

func draftOf(d *panel.Driver) string { return d.Screen.(Model).input.Value() }

func TestWhatBecomesOfTheQueueWhenARunEnds(t *testing.T) {
	for name, test := range map[string]struct {
		err          error
		waits        bool
		draft, shows string
	}{
		"an answer starts the next run": {draft: "draft", shows: "Working"},
		"an approval keeps it":          {waits: true, draft: "draft", shows: "Queued: one"},
		"a failure gives it back":       {err: errors.New("broke"), draft: "one\ntwo\ndraft", shows: "broke"},
		"an interrupt gives it back":    {err: errInterrupted, draft: "one\ntwo\ndraft", shows: "Interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := show(t)
			d.Type("go").Press("enter").Type("one").Press("enter").Type("two").Press("enter").Type("draft")
			d.Sees("Queued: one", "Queued: two")
			report := exchange("go", llm.Message{Text: "ok"})
			report.end.err = test.err
			if test.waits {
				report.end.outcome.Waiting = waitingPlan("send")
			}
			d.Send(report).Sees(test.shows)
			Equal(t, draftOf(d), test.draft)
		})
	}
}

func TestALongQueueIsCountedAndOutlastsItsThread(t *testing.T) {
	d, _ := show(t)
	for _, text := range []string{"go", "a", "b", "c", "d"} {
		d.Type(text).Press("enter")
	}
	report := exchange("go", llm.Message{})
	report.end.outcome.Waiting = waitingPlan("send")
	d.Send(report).Sees("Queued: b", "and 2 more messages", "Ask anything").Paste("/clear").Press("enter")
	Equal(t, draftOf(d), "a\nb\nc\nd")
}

func TestCtrlCStopsTheRunAndThenClearsTheDraft(t *testing.T) {
	d, _ := show(t)
	d.Type("go").Press("enter").Type("draft").Send(keys.Interrupt).Sees("Interrupted.")
	Equal(t, draftOf(d), "go\ndraft")
	d.Send(keys.Interrupt)
	Equal(t, d.Screen.(screen.Stopper).HasWorkToStop(), false)
	d.Press("up")
	Equal(t, draftOf(d), "go\ndraft")
}

func TestUpGoesOnIntoTheStoredMessagesWithoutRepeats(t *testing.T) {
	d, _ := show(t)
	d.Type("today").Send(keys.Interrupt).Type("draft")
	d.Press("up", "up", "up").Sees("› last week").Press("up", "down").Sees("› yesterday")
	d.Press("down", "down").Sees("› draft")
}

func TestADraftOutlastsTheEarlierMessageThatTookItsPlace(t *testing.T) {
	d, _ := show(t)
	d.Type("earlier").Send(keys.Interrupt).Type("draft").Press("up").Send(keys.Interrupt).Press("up", "up")
	Equal(t, draftOf(d), "draft")
}

func TestWhatCountsAsAMentionedPath(t *testing.T) {
	for text, want := range map[string][]string{
		"@a.go and @b/c.go, then @a.go": {"a.go", "b/c.go"},
		"(@a.go).":                      {"a.go"},
		`see @"my notes.txt" now`:       {"my notes.txt"},
		"write to ann@a.go":             nil,
		"3 @ 5":                         nil,
	} {
		Equal(t, mentionedPaths(text), want)
	}
}

func TestWhatCountsAsAMentionedResource(t *testing.T) {
	snapshot := panel.Snapshot(panel.Server("s"))
	for word, want := range map[string]string{
		"@s:wiki://a,":     "wiki://a",
		"(@s:wiki://a).":   "wiki://a",
		"@s:wiki://a)":     "wiki://a",
		"@s:wiki://a_(b)":  "wiki://a_(b)",
		"(@s:wiki://(b))":  "wiki://(b)",
		"ann@s:wiki://a_b": "",
	} {
		_, uri, _ := parseMention(word, snapshot)
		Equal(t, uri, want)
	}
}

func TestASuggestionNamesItsFile(t *testing.T) {
	for _, path := range []string{"a.go", "my notes.txt", "why?", "größe.md"} {
		suggested := newFileList([]string{"evil\x1b[2J", path}).matching("")
		Equal(t, len(suggested), 1)
		Equal(t, mentionedPaths(suggested[0].text), []string{path})
	}
}

func TestMatchesForAnEarlierWordAreDropped(t *testing.T) {
	d, _ := show(t)
	d.Type("@no").Send(newFileList([]string{"Notes.md", "north.go"})).Sees("@Notes.md", "@north.go")
	d.Type("t").Lacks("north").Send(filesMatched{word: "@no"}).Press("enter")
	Equal(t, draftOf(d), "@Notes.md ")
}

// suggesting sends the chat the files that its search would find for the word being typed.
func suggesting(d *panel.Driver, paths ...string) *panel.Driver {
	word := d.Screen.(Model).menu.word
	matches := newFileList(paths).matching(strings.TrimPrefix(word, "@"))
	return d.Send(filesMatched{word: word, suggestions: matches})
}

func TestWhatIsCompleted(t *testing.T) {
	for name, test := range map[string]struct{ typed, keys, want string }{
		"the last word":       {typed: "see @no", want: "see @notes.md !"},
		"within a sentence":   {typed: "é  ok", keys: "left left left @ n o", want: "é @notes.md ! ok"},
		"on a later line":     {typed: "a", keys: "ctrl+j @ n ctrl+j b up end o", want: "a\n@notes.md !\nb"},
		"after a parenthesis": {typed: "(@no", want: "(@notes.md !"},
		"in an open quote":    {typed: `see @"my no`, want: `see @"my notes.txt" !`},
		"after a closed one":  {typed: `@"a b" @no`, want: `@"a b" @notes.md !`},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := show(t)
			d.Type(test.typed).Press(strings.Fields(test.keys)...)
			suggesting(d, "notes.md", "my notes.txt").Press("tab").Type("!")
			Equal(t, draftOf(d), test.want)
		})
	}
}

func TestTabStaysInTheChatWhenThereIsNothingToComplete(t *testing.T) {
	for _, typed := range []string{"see @typo", "see @notes.md", "/hlep", "/help"} {
		t.Run(typed, func(t *testing.T) {
			d, _ := show(t)
			suggesting(d.Type(typed), "notes.md").Press("tab")
			Contains(t, panel.Requested[screen.Say](d).Text, "nothing to complete")
			Equal(t, draftOf(d), typed)
		})
	}
}

func TestLongSuggestionsKeepTheEndsThatTellThemApart(t *testing.T) {
	folder := strings.Repeat("深い/", 40)
	d, _ := show(t)
	suggesting(d.Type("@"), folder+"create.go", folder+"cancel.go").Sees("/create.go", "/cancel.go")
	resource := suggestion{text: "@s:" + folder + "a.md", note: "The first", server: "s"}
	d.Send(suggestionsListed{trigger: resourceTrigger, server: "s", suggestions: []suggestion{resource}})
	d.Sees("/a.md", "The first")
}

func BenchmarkAKeyAmong100000Files(b *testing.B) {
	var paths []string
	for i := range 100_000 {
		paths = append(paths, fmt.Sprintf("services/part%d/internal/handlers/request_%d.go", i%300, i))
	}
	completion := menu{trigger: resourceTrigger, word: "@request_none", files: newFileList(paths)}
	completion.fileMatches = completion.files.matching("request")
	for b.Loop() {
		completion.narrow()
		completion.searchFiles()
	}
}
