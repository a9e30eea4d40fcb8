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
	// openCalls must have no result yet.
	openCalls []string
}

func readPremises(r request, input []llm.Message) (premises, error) {
	var p premises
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
			p.openCalls = append(p.openCalls, item.Get("tool_call_id").Str)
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
		if err := checkLatest(state, id); err != nil {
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
	for _, id := range p.openCalls {
		if !slices.ContainsFunc(state.Open, func(call llm.Call) bool { return call.ID == id }) {
			return refuse(http.StatusConflict, "input answers a call that does not wait; read the thread again")
		}
	}
	return nil
}

// checkLatest accepts a checkpoint that no message has followed.
func checkLatest(state *threads.State, id string) error {
	steps, err := stepsAt(state, id)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(state.Steps[steps:], func(step threads.Step) bool { return step.Message != nil }) {
		return refuse(http.StatusConflict, "a run cannot start from an earlier checkpoint, so messages cannot be "+
			"edited or answered again; read the thread again and send a new message, or make a new thread")
	}
	return nil
}
