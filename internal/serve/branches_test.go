package serve

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

// from returns the body of a run that starts at a checkpoint, with a message unless the text is "".
func from(checkpoint int, text string) string {
	body := fmt.Sprintf(`{"checkpoint":{"checkpoint_id":"%08d"}}`, checkpoint)
	if text == "" {
		return body
	}
	return With(body, `"input":{"messages":["`+text+`"]}`)
}

// treeOf writes each state of a history as CHECKPOINT<PARENT.
func treeOf(history gjson.Result) string {
	var states []string
	for _, state := range history.Array() {
		text := fmt.Sprint(state.Get("checkpoint_id").Int())
		if parent := state.Get("parent_checkpoint_id"); isGiven(parent) {
			text = fmt.Sprint(text, "<", parent.Int())
		}
		states = append(states, text)
	}
	return strings.Join(states, " ")
}

func TestARunFromAnEarlierCheckpointBeginsABranchAndLosesNothing(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	wait := "POST " + thread + "/runs/wait"
	history := "POST " + thread + "/history"
	first := c.inBackground(thread, saying("first"))
	original := c.json("GET "+first+"/join", "").Get("messages")

	again := c.json(wait, from(1, "")).Get("messages")
	Equal(t, again.Get("#.content").Raw, `["first","Hello there"]`)
	Equal(t, again.Get("0.id").Str, original.Get("0.id").Str)
	Equal(t, again.Get("1.id").Str, strings.TrimPrefix(thread, "/threads/")+"-2")
	Equal(t, c.json(wait, from(0, "edited")).Get("messages.#.content").Raw, `["edited","Hello there"]`)
	Equal(t, c.json(wait, saying("more")).Get("messages.#").Int(), 4)
	Equal(t, treeOf(c.json(history, "")), "7<6 6<5 5<4 4<0 3<1 2<1 1<0 0")
	Equal(t, treeOf(c.json(history, `{"before":"4","limit":2}`)), "3<1 2<1")

	// The first branch can still be read, and can go on.
	Equal(t, c.json("GET "+first+"/join", "").Get("messages").Raw, original.Raw)
	Equal(t, c.json("GET "+thread+"/state/2", "").Get("values.messages").Raw, original.Raw)
	c.text(wait, from(2, "back"))
	latest := c.json("GET "+thread, "").Get("values.messages.#.content")
	Equal(t, latest.Raw, `["first","Hello there","back","Hello there"]`)
}

func TestAnotherAnswerIsStreamedInPlaceOfTheFirst(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	c.text("POST "+thread+"/runs/wait", saying("hi"))
	const options = `"stream_resumable":true,"stream_mode":["values","messages-tuple"]`
	response := c.open("POST "+thread+"/runs/stream", With(from(1, ""), options))
	sent := c.readAll(response)
	events := parseEvents(sent)
	Equal(t, events[1].data.Get("messages.#.content").Raw, `["hi"]`)
	Equal(t, events[2].data.Get("0.id").Str, events[len(events)-1].data.Get("messages.1.id").Str)
	Equal(t, c.text("GET "+response.Header.Get("Location"), ""), sent)
}

func TestABranchThatGainsNoStepLeavesTheThreadAsItWas(t *testing.T) {
	c := startServer(t)
	for last, status := range map[string]string{"call": "interrupted", "hi": "idle", "fail": "error"} {
		thread := c.addThread()
		wait := "POST " + thread + "/runs/wait"
		c.text(wait, saying("fail"))
		c.text(wait, saying(last))
		before := c.text("GET "+thread, "")
		Equal(t, c.json(wait, from(1, "")).Get("__error__.error").Str, "RunError")
		Equal(t, c.text("GET "+thread, ""), before)
		Equal(t, gjson.Get(before, "status").Str, status)
	}
}

func TestNoCallAndNoDecisionIsUsedTwice(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	wait := "POST " + thread + "/runs/wait"
	c.text(wait, saying("call"))
	c.text(wait, `{"command":`+approval+`}`)

	// After these steps the call is made, waits, is approved and has started.
	for checkpoint := 2; checkpoint <= 5; checkpoint++ {
		Equal(t, c.status(wait, from(checkpoint, "")), http.StatusConflict)
		Equal(t, c.status(wait, With(from(checkpoint, ""), `"command":`+approval)), http.StatusConflict)
		if checkpoint > 2 {
			Equal(t, c.status(wait, from(checkpoint, "hi")), http.StatusConflict)
		}
	}
	Contains(t, c.json(wait, from(2, "hi")).Get("messages.2.content").Str, "Not run")

	// A call that the model makes again is asked about again, and a branch away from it withdraws the question.
	Equal(t, c.json(wait, from(1, "")).Get("__interrupt__.#").Int(), 1)
	c.text(wait, from(0, "hi"))
	Equal(t, c.status(wait, `{"command":`+approval+`}`), http.StatusConflict)
}

func TestAFailedAttemptAtAnotherAnswerKeepsTheFirstWhenTheSandboxIsGone(t *testing.T) {
	home := NewWorld(t).Home()
	c := startServer(t, func(opts *Options) {
		opts.Agent.Sandboxes = &sandbox.Pool{Storage: sandbox.StorageOf(home, testAgentID)}
	})
	thread := c.addThread()
	lease, err := c.store.Lease(t.Context(), strings.TrimPrefix(thread, "/threads/"), "earlier")
	Must(t, err)
	Must(t, lease.Append(threads.Step{Sandbox: &threads.Sandbox{ID: "gone"}}))
	Must(t, lease.Append(threads.Step{Seq: 1, Message: &llm.Message{Role: llm.User, Text: "fail"}}))
	Must(t, lease.Append(threads.Step{Seq: 2, Message: &llm.Message{Role: llm.Assistant, Text: "first"}}))
	lease.Release(threads.Idle)

	result := c.json("POST "+thread+"/runs/wait", from(2, ""))
	Equal(t, result.Get("__error__.error").Str, "RunError")
	Equal(t, result.Get("messages.#.content").Raw, `["fail","first"]`)
	Equal(t, c.json("GET "+thread, "").Get("values.messages.#.content").Raw, `["fail","first"]`)
	Equal(t, treeOf(c.json("POST "+thread+"/history", "")), "3<2 2<0 0")
}
