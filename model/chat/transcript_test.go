package chat

import (
	"strings"
	"testing"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

func thought(text string) agent.Event {
	return agent.Event{Delta: llm.Delta{Text: text, Reasoning: true}}
}

func TestTheEndOfTheReasoningShowsUntilTheAnswerStarts(t *testing.T) {
	d, _ := show(t)
	d.Type("go").Press("enter")
	long := []agent.Event{thought("At first "), thought(strings.Repeat("and so on ", 1000)), thought("\n\nat last")}
	d.Send(runReported{events: long}).Sees("Reasoning", "last").Lacks("At first")
	answer := []agent.Event{{Delta: llm.Delta{Text: "Well"}}}
	d.Send(runReported{events: answer}).Sees("Working", "Well").Lacks("so on")
}

func TestReasoningIsBoundedAndShowsNoPartOfASecret(t *testing.T) {
	secrets := &redact.Redactor{}
	secrets.AddSecret("TOKEN", "very-secret-token")
	reasoning := ""
	for range 300 {
		for _, piece := range []string{"use very-secr", "et-token \x1b[2J "} {
			reasoning = extendReasoning(reasoning, piece, secrets)
			Equal(t, len(reasoning) <= maxReasoningBytes, true)
			for _, row := range layOutReasoning(reasoning, secrets, 80) {
				Lacks(t, row.String(), "very-secr", "et-token", "\x1b")
			}
		}
	}
}

func TestWhatAnAnswerWithoutWordsLeavesInTheTranscript(t *testing.T) {
	empty := stored(llm.Message{Role: llm.Assistant})
	onlyCalls := stored(llm.Message{Role: llm.Assistant, Text: "\n\n", Calls: []llm.Call{{ID: "c"}}})
	for name, test := range map[string]struct {
		events []agent.Event
		want   entryKind
	}{
		"resumed":      {events: []agent.Event{empty}, want: noteEntry},
		"live":         {events: []agent.Event{{Notice: "It has no text."}, empty}, want: noteEntry},
		"before calls": {events: []agent.Event{{Delta: llm.Delta{Text: "\n\n"}}, onlyCalls}, want: callEntry},
	} {
		t.Run(name, func(t *testing.T) {
			shown := newTranscript(&redact.Redactor{})
			for _, event := range test.events {
				shown.take(event)
			}
			Equal(t, shown.Len(), 1)
			Equal(t, shown.entries[0].kind, test.want)
		})
	}
}

func TestASummaryEndsTheCountOfTheContext(t *testing.T) {
	d, _ := show(t)
	d.Type("go").Press("enter").Send(exchange("go", llm.Message{Text: "ok", Usage: llm.Usage{Input: 900}}))
	d.Sees("900 in context").Type("more").Press("enter")
	summary := agent.Event{Step: &threads.Step{Summary: &threads.Summary{Text: "short"}}}
	d.Send(runReported{events: []agent.Event{summary}, end: &runEnd{thread: "t1"}})
	d.Sees("900 in, ").Lacks("in context")
}

func TestALongMessageSaysThatItIsShownInPart(t *testing.T) {
	lastRow := func(lines int) string {
		rows := ownMessage(strings.Repeat("a\n", lines-1)+"z", 0, 80)
		return rows[len(rows)-1].String()
	}
	Contains(t, lastRow(maxOwnLines), "z")
	Contains(t, lastRow(maxOwnLines+1), "the message goes on")
}
