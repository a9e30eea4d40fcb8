package chat

import (
	"context"
	"errors"
	"strings"
	"testing"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
)

// stalledAgent passes on each request, and then does nothing until it is interrupted. A test sends the chat the
// reports that a real run would.
type stalledAgent struct {
	Agent
	requests chan agent.Request
}

func (a stalledAgent) Begin(ctx context.Context, request agent.Request) (*agent.Run, error) {
	a.requests <- request
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

// anyModel accepts every model's name.
type anyModel struct{ Models }

func (anyModel) Check(string) error { return nil }

func withDefault(model string) *workspace.Snapshot {
	snapshot := panel.Snapshot()
	snapshot.Policy.Settings.Models.Default = model
	return snapshot
}

func show(t *testing.T) (*panel.Driver, <-chan agent.Request) {
	stalled := stalledAgent{requests: make(chan agent.Request, 10)}
	services := Services{Context: t.Context(), Agent: stalled, Models: anyModel{}, Secrets: &redact.Redactor{}}
	snapshot := withDefault("local:small")
	tab, effects := New(services, Options{Mode: agent.Manual}, snapshot)
	return panel.Drive(t, snapshot, tab, effects), stalled.requests
}

func stored(message llm.Message) agent.Event {
	return agent.Event{Step: &threads.Step{Message: &message}}
}

// exchange is the report of a run that stored a question and an answer.
func exchange(question string, answer llm.Message) runReported {
	answer.Role = llm.Assistant
	events := []agent.Event{stored(llm.Message{Role: llm.User, Text: question}), stored(answer)}
	return runReported{events: events, end: &runEnd{thread: "t1"}}
}

func TestAnAnswerStreamsAndTheThreadGoesOn(t *testing.T) {
	d, requests := show(t)
	d.Type("hello").Press("enter").Sees("Working")
	first := <-requests
	Equal(t, []string{first.Input[0].Text, first.Model, first.Thread}, []string{"hello", "local:small", ""})

	pieces := []agent.Event{stored(first.Input[0]), {Delta: llm.Delta{Text: "**Good** mor"}}}
	d.Send(runReported{events: pieces}).Sees("┃ hello", "Good mor")
	whole := []agent.Event{stored(llm.Message{Role: llm.Assistant, Text: "**Good** morning"})}
	d.Send(runReported{events: whole, end: &runEnd{thread: "t1"}}).Sees("Good morning").Lacks("Working")

	d.Type("again").Press("enter")
	Equal(t, (<-requests).Thread, "t1")
}

func TestAMessageThatWasNeverStoredGoesBackIntoTheInput(t *testing.T) {
	d, _ := show(t)
	d.Type("hello").Press("enter").Lacks("hello").Press("esc").Sees("Interrupted.", "› hello")
}

func TestEnterAsksAgainAfterAnAnswerBrokeOff(t *testing.T) {
	d, requests := show(t)
	d.Type("refund?").Press("enter")
	<-requests
	report := exchange("refund?", *threads.Fragment(llm.Message{Text: "Your refund is 1"}))
	report.end.err = errors.New("the stream broke")
	d.Send(report).Sees("the stream broke", "Press enter to go on").Press("enter")
	Equal(t, (<-requests).Input, nil)
}

func TestUpMovesWithinAWrappedDraftBeforeItRecalls(t *testing.T) {
	d, _ := show(t)
	d.Type("earlier").Press("enter").Send(exchange("earlier", llm.Message{Text: "ok"}))
	d.Paste(strings.Repeat("word ", 20)+"end").Press("up").Sees("› word", "end").Lacks("› earlier")
	d.Press("up").Sees("› earlier").Press("down").Sees("› word", "end")
}

func TestAnEditedDefaultReplacesTheChosenModel(t *testing.T) {
	d, _ := show(t)
	d.Paste("/model local:chosen").Press("enter").Sees("local:chosen · manual")
	d.Send(screen.Refresh{Snapshot: withDefault("local:small")}).Sees("local:chosen")
	d.Send(screen.Refresh{Snapshot: withDefault("local:edited")}).Sees("local:edited")
}

func TestTheMenuCompletesACommand(t *testing.T) {
	for _, key := range []string{"enter", "tab"} {
		d, _ := show(t)
		d.Type("/thr").Sees("Resume an earlier thread").Press(key).Sees("› /threads").Lacks("Resume an earlier")
	}
}

func TestWaitingCallsAreAskedAboutAndTheDecisionsResumeTheRun(t *testing.T) {
	d, requests := show(t)
	d.Type("go").Press("enter")
	<-requests
	report := exchange("go", llm.Message{})
	report.end.outcome.Waiting = waitingPlan("send")
	d.Send(report).Sees("A call waits for you")

	dialog := panel.Drive(t, panel.Snapshot(), panel.Requested[screen.Interrupt](d).Dialog, nil).Press("y")
	d.Send(panel.Requested[screen.Close](dialog).Result)
	Equal(t, (<-requests).Resume, &agent.Resume{Plan: "p1", Decisions: []agent.Decision{{Type: agent.Approve}}})
}

func TestWhatCountsAsACommand(t *testing.T) {
	for text, want := range map[string]*typedCommand{
		"/mode  yolo":      {name: "mode", argument: "yolo"},
		"/s:greet\nOslo":   {name: "s:greet", argument: "Oslo"},
		"/etc/hosts is it": nil,
		"plain words":      nil,
	} {
		typed, isCommand := parseCommand(text)
		Equal(t, isCommand, want != nil)
		if want != nil {
			Equal(t, typed, *want)
		}
	}
}

func TestAPromptsArgumentsAreNamedOrInOrder(t *testing.T) {
	params := []tool.Param{{Name: "city", Required: true}, {Name: "tone"}}
	for typed, want := range map[string]map[string]string{
		"Oslo very polite":  {"city": "Oslo", "tone": "very polite"},
		"tone=dry 'La Paz'": {"city": "La Paz", "tone": "dry"},
		"Oslo it's cold":    {"city": "Oslo", "tone": "it's cold"},
	} {
		values, err := promptArguments(params, typed)
		Must(t, err)
		Equal(t, values, want)
	}
	_, err := promptArguments(params, "tone=dry")
	Fails(t, err, "needs city=VALUE")
}
