package serve

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

// placeholderPrefix starts the id of a result that LangChain's chat page makes up for each call that still waits when
// the person writes on. The run gives such a call its true result, which is that it was not run.
const placeholderPrefix = "do-not-render-"

// premises is what a request for a run takes to be true of its thread. On LangGraph Server a request whose premises
// do not hold would rewrite the history, which a thread here never does.
type premises struct {
	// checkpoints must each be the thread's latest.
	checkpoints []string
	// newIDs must belong to no message yet.
	newIDs []string
	// calls must have been made. They may have got their results since the page last read the thread.
	calls []string
	// addsMessages is true if the request brings new messages.
	addsMessages bool
}

func readPremises(r request, input []llm.Message) (premises, error) {
	p := premises{addsMessages: len(input) > 0}
	configurable := r.body["config"].Get("configurable")
	for _, named := range []gjson.Result{r.body["checkpoint"], r.body["checkpoint_id"], configurable} {
		id, err := readCheckpoint(named)
		if err != nil {
			return premises{}, err
		}
		if id != "" {
			p.checkpoints = append(p.checkpoints, id)
		}
	}
	for _, message := range input {
		if message.ID == "" {
			continue
		}
		if slices.Contains(p.newIDs, message.ID) {
			return premises{}, invalid("two messages have the id %q; give each its own", message.ID)
		}
		p.newIDs = append(p.newIDs, message.ID)
	}
	for _, item := range r.body["input"].Get("messages").Array() {
		if isPlaceholder(item) {
			p.calls = append(p.calls, item.Get("tool_call_id").Str)
		}
	}
	return p, nil
}

func isPlaceholder(item gjson.Result) bool {
	return messageType(item.Get("type").Str) == toolMessage && strings.HasPrefix(item.Get("id").Str, placeholderPrefix)
}

// check is called once the run has its thread, so that no other run can change the answer.
func (p premises) check(threadID string, state *threads.State) error {
	for _, id := range p.checkpoints {
		if err := p.checkLatest(state, id); err != nil {
			return err
		}
	}
	for _, id := range p.newIDs {
		// The ids that start with the thread's are kept for the messages that come with none.
		taken := strings.HasPrefix(id, threadID+"-") ||
			slices.ContainsFunc(state.Messages, func(stored llm.Message) bool { return stored.ID == id })
		if taken {
			const format = "the message id %q is taken, and a message cannot be replaced; " +
				"send only new messages, or no input to go on"
			return refuse(http.StatusConflict, format, id)
		}
	}
	for _, id := range p.calls {
		if !hasCall(state, id) {
			return refuse(http.StatusConflict, "input answers a call that this thread does not have")
		}
	}
	return nil
}

func hasCall(state *threads.State, id string) bool {
	isOpen := slices.ContainsFunc(state.Open, func(call llm.Call) bool { return call.ID == id })
	return isOpen || slices.ContainsFunc(state.Messages, func(m llm.Message) bool { return m.CallID == id && id != "" })
}

// outdates reports whether a step makes the checkpoints before it too old for this request.
// A page that stops a run reads the thread before the run has stored its broken answer and the failures of its calls,
// so those do not stand in the way of a new message.
func (p premises) outdates(step threads.Step) bool {
	if step.Message == nil {
		return false
	}
	leftByStop := threads.BrokeOff(*step.Message) || step.Message.Failed
	return !leftByStop || !p.addsMessages
}

// checkLatest accepts a checkpoint that nothing has outdated.
func (p premises) checkLatest(state *threads.State, id string) error {
	steps, err := stepsAt(state, id)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(state.Steps[steps:], p.outdates) {
		return refuse(http.StatusConflict, "a run cannot start from an earlier checkpoint, so messages cannot be "+
			"edited or answered again; read the thread again and send a new message, or make a new thread")
	}
	return nil
}
