package chat

import (
	"cmp"
	"strings"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/text/redact"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

type entryKind int

const (
	// ownEntry is a message of the person's.
	ownEntry entryKind = iota
	answerEntry
	callEntry
	// noteEntry is something that patchbay itself has to say.
	noteEntry
)

// callState is how far a call came before it got its result, if it has one.
type callState int

const (
	callPlanned callState = iota
	callAsks
	callStarted
)

// entry is one item of the conversation.
type entry struct {
	kind entryKind
	text string
	// role colours a note.
	role themes.Role
	// attachedBytes is the size of what was attached to the person's message.
	attachedBytes int

	call     llm.Call
	state    callState
	activity agent.Activity
	// change is nil unless the call changes a file.
	change *threads.Change
	result *llm.Message
	// whole is the text of a result that was cut for the model, and loaded names the tools that the call gave it.
	whole  string
	loaded []string

	// lines is the entry as it was last laid out, at width. A width of 0 means that the entry has changed since.
	lines    []ui.Line
	width    int
	markdown markdown.Stream
}

// resultText is all that a call returned. The call must have a result.
func (e *entry) resultText() string { return cmp.Or(e.whole, e.result.Text) }

// noCall is the selection while the person is not going through the calls.
const noCall = -1

// transcript is the conversation as it is shown. It implements ui.Document.
type transcript struct {
	secrets *redact.Redactor
	entries []*entry
	// calls holds the place in entries of each tool call, and selected is a place in calls.
	calls    []int
	selected int
	// openCalls holds the calls that have no result yet, by id.
	openCalls map[string]*entry

	// streaming is the answer that is arriving, and streamed is its text so far.
	streaming *entry
	streamed  strings.Builder
	// reasoning is the end of what the model is thinking now, or "".
	reasoning string

	steps       int
	ownMessages int
	lastAnswer  string
	// awaitsModel means that the last message is not a whole answer.
	awaitsModel bool
	usage       llm.Usage
	// contextTokens counts the last request and its answer.
	contextTokens int
}

func newTranscript(secrets *redact.Redactor) *transcript {
	return &transcript{secrets: secrets, openCalls: map[string]*entry{}, selected: noCall}
}

func (t *transcript) add(e *entry) *entry {
	t.entries = append(t.entries, e)
	return e
}

func (t *transcript) addNote(role themes.Role, text string) {
	t.add(&entry{kind: noteEntry, role: role, text: text})
}

func (t *transcript) endsWithNote() bool {
	return len(t.entries) > 0 && t.entries[len(t.entries)-1].kind == noteEntry
}

func (t *transcript) isUnanswered() bool { return t.awaitsModel || len(t.openCalls) > 0 }

func (t *transcript) selectedCall() *entry { return t.entries[t.calls[t.selected]] }

func (t *transcript) ownTexts() []string {
	var texts []string
	for _, e := range t.entries {
		if e.kind == ownEntry {
			texts = append(texts, e.text)
		}
	}
	return texts
}

func (t *transcript) take(event agent.Event) {
	if event.Delta.Reasoning {
		t.reasoning = extendReasoning(t.reasoning, event.Delta.Text, t.secrets)
		return
	}
	t.reasoning = ""
	switch {
	case event.Notice != "":
		t.addNote(themes.Warn, event.Notice)
	case event.Activity != nil:
		t.takeActivity(*event.Activity)
	case event.Step != nil:
		t.takeStep(*event.Step)
	default:
		t.extendStream(event.Delta.Text)
	}
}

func (t *transcript) takeActivity(activity agent.Activity) {
	if e := t.openCalls[activity.CallID]; e != nil {
		e.activity = activity
		e.width = 0
	}
}

func (t *transcript) extendStream(text string) {
	t.streamed.WriteString(text)
	if t.streaming == nil {
		// Many models send only line breaks before their calls, which would leave a gap.
		if strings.TrimSpace(text) == "" {
			return
		}
		t.streaming = t.add(&entry{kind: answerEntry})
	}
	t.streaming.text = t.streamed.String()
	t.streaming.width = 0
}

func (t *transcript) endStream() {
	t.streaming = nil
	t.streamed.Reset()
	t.reasoning = ""
}

func (t *transcript) takeStep(step threads.Step) {
	t.steps++
	for _, id := range step.Started {
		if e := t.openCalls[id]; e != nil {
			e.state = callStarted
			e.change = cmp.Or(step.Change, e.change)
			e.width = 0
		}
	}
	if step.Plan != nil {
		t.takePlan(*step.Plan)
	}
	if step.Summary != nil {
		// The last count was of the messages that the summary replaces.
		t.contextTokens = 0
		t.addNote(themes.Muted, "From here on the model sees a summary of the older turns.")
	}
	if step.Message != nil {
		t.takeMessage(step)
	}
}

// takePlan shows each call with the arguments that will run, which the person may have edited.
func (t *transcript) takePlan(plan threads.Plan) {
	for _, planned := range plan.Calls {
		e := t.openCalls[planned.ID]
		if e == nil {
			continue
		}
		e.call = planned.Call
		e.width = 0
		e.state = callPlanned
		// A thread may have no other diff than the one that the person was asked about.
		e.change = threads.NewChange(planned.Diff)
		if planned.Action == threads.Ask {
			e.state = callAsks
		}
	}
}

func (t *transcript) takeMessage(step threads.Step) {
	message := step.Message
	t.awaitsModel = message.Role != llm.Assistant || threads.BrokeOff(*message)
	switch message.Role {
	case llm.User:
		t.ownMessages++
		t.add(&entry{kind: ownEntry, text: message.Text, attachedBytes: len(message.Attached)})
	case llm.Assistant:
		t.takeAnswer(*message)
	case llm.ToolRole:
		if e := t.openCalls[message.CallID]; e != nil {
			e.result = message
			e.whole = step.Whole
			e.loaded = step.Loaded
			e.activity = agent.Activity{}
			e.width = 0
			delete(t.openCalls, message.CallID)
		}
	}
}

func (t *transcript) takeAnswer(message llm.Message) {
	answer := entry{kind: answerEntry, text: message.Text}
	switch {
	case t.streaming != nil:
		*t.streaming = answer
	case strings.TrimSpace(message.Text) != "":
		t.add(&answer)
	case message.Calls == nil && !t.endsWithNote():
		// A live run has just said so itself, but its notices are not stored.
		t.addNote(themes.Muted, "The model gave an empty answer.")
	}
	t.endStream()
	t.lastAnswer = cmp.Or(message.Text, t.lastAnswer)
	t.usage = t.usage.Plus(message.Usage)
	t.contextTokens = cmp.Or(message.Usage.Input+message.Usage.Output, t.contextTokens)
	for _, call := range message.Calls {
		t.calls = append(t.calls, len(t.entries))
		t.openCalls[call.ID] = t.add(&entry{kind: callEntry, call: call})
	}
}
