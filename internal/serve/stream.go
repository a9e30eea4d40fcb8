package serve

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/text/redact"
)

// streamModes says which kinds of event a caller has asked for.
type streamModes struct {
	// values asks for the whole thread after each step.
	values bool
	// updates asks for each new message of the model or of a tool.
	updates bool
	// messages asks for the same messages, with the model's in pieces as it writes them.
	messages bool
	// tools asks for the start, the progress and the end of each call.
	tools bool
	// custom asks for notices and for progress, in the one kind of event that a page may define itself.
	custom bool
}

// readStreamModes takes one mode, or a list of them. The default is values.
func readStreamModes(asked gjson.Result) (streamModes, error) {
	names := asked.Array()
	if len(names) == 0 {
		return streamModes{values: true}, nil
	}
	var modes streamModes
	for _, name := range names {
		switch name.Str {
		case "values":
			modes.values = true
		case "updates":
			modes.updates = true
		case "messages-tuple":
			modes.messages = true
		case "tools":
			modes.tools = true
		case "custom":
			modes.custom = true
		default:
			const format = "the stream modes are values, updates, messages-tuple, tools and custom, not %s"
			return streamModes{}, invalid(format, name.Raw)
		}
	}
	return modes, nil
}

// eventName is the name of a server-sent event.
type eventName string

const (
	metadataEvent   eventName = "metadata"
	valuesEvent     eventName = "values"
	updatesEvent    eventName = "updates"
	messagesEvent   eventName = "messages"
	toolsEvent      eventName = "tools"
	customEventName eventName = "custom"
	noticeEvent     eventName = "notice"
	errorEvent      eventName = "error"
)

// runMetadata is the data of a metadata event. With a node, it is the second half of a messages event.
type runMetadata struct {
	Node     node   `json:"langgraph_node,omitempty"`
	RunID    string `json:"run_id"`
	ThreadID string `json:"thread_id"`
	// Attempt is 1 in a metadata event, since a run is never tried again.
	Attempt int `json:"attempt,omitempty"`
}

// update is the data of an updates event. One of its fields is set.
type update struct {
	Model      *values     `json:"model,omitempty"`
	Tools      *values     `json:"tools,omitempty"`
	Interrupts []interrupt `json:"__interrupt__,omitempty"`
}

// notice is the data of a notice event.
type notice struct {
	Message string `json:"message"`
}

// streamReporter turns a run's events into those of the modes that the caller has asked for.
type streamReporter struct {
	log     *eventLog
	modes   streamModes
	secrets *redact.Redactor

	run *agent.Run
	// heldText is the end of the answer so far, which is not sent yet because it may be the start of a secret.
	heldText string
	// textStreamed is true once some text of the answer that the model is writing has been sent.
	textStreamed bool
}

func (rep *streamReporter) start(run *agent.Run) {
	rep.run = run
	run.Watch = rep.modes.tools || rep.modes.custom
	sendEvent(rep.log, metadataEvent, runMetadata{RunID: run.ID, ThreadID: run.Thread, Attempt: 1})
	// A page shows the answer that is to be replaced until values come without it.
	answersAgain := len(run.Input) == 0 && run.State.Checkpoint() != len(run.State.Log)
	if rep.modes.values && answersAgain {
		sendValues(rep.log, run.State)
	}
}

func (rep *streamReporter) report(event agent.Event) {
	if event.Notice != "" {
		sendEvent(rep.log, noticeEvent, notice{Message: event.Notice})
	}
	if event.Delta.Text != "" && !event.Delta.Reasoning && rep.modes.messages {
		var masked string
		masked, rep.heldText = rep.secrets.Piece(rep.heldText + event.Delta.Text)
		rep.reportText(masked)
	}
	if rep.modes.tools {
		for _, data := range toolEventsOf(rep.run, event, rep.secrets.String) {
			sendEvent(rep.log, toolsEvent, data)
		}
	}
	if rep.modes.custom {
		for _, data := range customEventsOf(rep.run, event) {
			sendEvent(rep.log, customEventName, data)
		}
	}
	if event.Step != nil {
		rep.reportStep(*event.Step)
	}
}

func (rep *streamReporter) reportStep(step threads.Step) {
	if step.Message != nil {
		rep.reportMessage(step.Message.Role)
	}
	// A page shows an interrupt until values come without it, and the calls that were approved may take long.
	decided := step.Plan != nil && rep.run.State.Waiting() == nil
	if rep.modes.values && decided {
		sendValues(rep.log, rep.run.State)
	}
}

// reportText sends a piece of an answer, under the id that the answer will have once it is stored.
func (rep *streamReporter) reportText(text string) {
	if text == "" {
		return
	}
	rep.textStreamed = true
	id := messageID(rep.run.Thread, rep.run.State.NextMessageNumber())
	rep.sendMessage(modelNode, message{Type: aiChunk, ID: id, Content: content{Text: text}})
}

// reportMessage sends the events for the message that the thread has just gained.
func (rep *streamReporter) reportMessage(role llm.Role) {
	state := rep.run.State
	latest := messageOf(rep.run.Thread, state, len(state.Messages)-1)
	added := &values{Messages: []message{latest}}
	switch role {
	case llm.Assistant:
		chunk := lastChunkOf(latest, rep.textStreamed)
		if rep.textStreamed {
			chunk.Content.Text = rep.secrets.String(rep.heldText)
		}
		rep.sendMessage(modelNode, chunk)
		rep.heldText = ""
		rep.textStreamed = false
		rep.sendUpdate(update{Model: added})
	case llm.ToolRole:
		rep.sendMessage(toolsNode, latest)
		rep.sendUpdate(update{Tools: added})
	}
	// The results of all the calls in one answer count as one step.
	moreResultsFollow := role == llm.ToolRole && len(state.Open) > 0
	if rep.modes.values && !moreResultsFollow {
		sendValues(rep.log, state)
	}
}

func (rep *streamReporter) finish(failure *runError) {
	if plan := rep.run.State.Waiting(); plan != nil {
		rep.sendUpdate(update{Interrupts: interruptsOf(plan)})
		if rep.modes.values {
			sendValues(rep.log, rep.run.State)
		}
	}
	if failure != nil {
		rep.log.add(event{Event: failure.asEvent()})
	}
}

func (rep *streamReporter) sendUpdate(change update) {
	if rep.modes.updates {
		sendEvent(rep.log, updatesEvent, change)
	}
}

// sendMessage sends a pair of a message and where it comes from.
func (rep *streamReporter) sendMessage(from node, m message) {
	if !rep.modes.messages {
		return
	}
	origin := runMetadata{Node: from, RunID: rep.run.ID, ThreadID: rep.run.Thread}
	sendEvent(rep.log, messagesEvent, [2]json.RawMessage{encode(m), encode(origin)})
}

// encode cannot fail for this package's shapes, because all the raw JSON in them has been checked.
func encode[T any](shape T) []byte {
	data, _ := json.Marshal(shape)
	return data
}
