package serve

import (
	"cmp"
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

// premises is what a request for a run takes to be true of its thread.
type premises struct {
	// checkpoint is where the run is to start, or "" for the latest one.
	checkpoint string
	// newIDs must belong to no message that comes before the checkpoint.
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
		if id != "" && p.checkpoint != "" && id != p.checkpoint {
			return premises{}, invalid("the request names two checkpoints; name one")
		}
		p.checkpoint = cmp.Or(p.checkpoint, id)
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

// startFrom is called once the run has its thread, so that no other run can change the answer.
func (p premises) startFrom(threadID string, latest *threads.State) (*threads.State, error) {
	state, err := p.chooseState(latest)
	if err != nil {
		return nil, err
	}
	return state, p.checkMessages(threadID, state)
}

func (p premises) checkMessages(threadID string, state *threads.State) error {
	for _, id := range p.newIDs {
		// The ids that start with the thread's are kept for the messages that come with none.
		taken := strings.HasPrefix(id, threadID+"-") ||
			slices.ContainsFunc(state.Messages, func(stored llm.Message) bool { return stored.ID == id })
		if taken {
			const format = "the message id %q is taken; " +
				"send only new messages, or name the checkpoint before a message to edit it"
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

// outdates reports whether a step sets the checkpoints before it apart from the latest one, for this request.
// A page that stops a run reads the thread before the run has stored its broken answer and the results of its calls,
// so those do not stand in the way of a new message.
func (p premises) outdates(step threads.Step) bool {
	if step.Message == nil {
		return false
	}
	leftByStop := threads.BrokeOff(*step.Message) || step.Message.Role == llm.ToolRole
	return !leftByStop || !p.addsMessages
}

// chooseState returns the latest state, unless the request names a checkpoint that something has outdated.
func (p premises) chooseState(latest *threads.State) (*threads.State, error) {
	if p.checkpoint == "" {
		return latest, nil
	}
	steps, err := stepsAt(latest, p.checkpoint)
	if err != nil {
		return nil, err
	}
	setsApart := func(step threads.Step) bool { return step.From != nil || p.outdates(step) }
	if !slices.ContainsFunc(latest.Log[steps:], setsApart) {
		return latest, nil
	}
	// Calls that were open then may have run since. Neither they nor a decision on them may be used a second time.
	earlier := latest.At(steps)
	passesOver := p.addsMessages && earlier.Plan == nil && len(earlier.Started) == 0
	if len(earlier.Open) > 0 && !passesOver {
		return nil, refuse(http.StatusConflict, "the calls at an earlier checkpoint are never run from there; "+
			"name the checkpoint before the answer that made them")
	}
	return earlier, nil
}
