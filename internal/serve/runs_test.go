package serve

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

const approval = `{"resume":{"decisions":[{"type":"approve"}]}}`

func TestARunWaitsForApprovalAndTakesItOnce(t *testing.T) {
	ada := startServer(t)
	thread := ada.addThread()
	wait := "POST " + thread + "/runs/wait"

	interrupted := ada.json(wait, saying("call"))
	Equal(t, interrupted.Get("__interrupt__.0.value.action_requests.0.args").Raw, `{"to":"prod"}`)
	Equal(t, ada.json("GET "+thread+"/state", "").Get("next").Raw, `["tools"]`)

	resumed := ada.json(wait, `{"command":`+approval+`}`)
	Equal(t, resumed.Get("messages.#.content").Raw, `["call","","deployed","Hello there"]`)
	Equal(t, ada.status(wait, `{"command":`+approval+`}`), http.StatusConflict)
}

func TestARunsFailureIsInItsResultAndHoldsNoSecret(t *testing.T) {
	ada := startServer(t)
	result := ada.json("POST "+ada.addThread()+"/runs/wait", saying("fail"))
	Contains(t, result.Get("__error__").Raw, `{"error":"RunError","message":"something went wrong on the server (run `)
	Lacks(t, result.Raw, "the key")
}

func TestARunMakesItsThreadOnlyIfItIsAskedToAndCanStart(t *testing.T) {
	ada := startServer(t)
	const thread = "/threads/" + unknownID
	const wait = "POST " + thread + "/runs/wait"
	Equal(t, ada.status(wait, `{"if_not_exists":"create","input":{}}`), http.StatusUnprocessableEntity)
	Equal(t, ada.status("GET "+thread, ""), http.StatusNotFound)
	ada.text(wait, `{"if_not_exists":"create","input":{"messages":["hi"]}}`)
	Equal(t, ada.status("GET "+thread, ""), http.StatusOK)
}

func TestARunHoldsItsSlotUntilItIsCancelled(t *testing.T) {
	ada := startServer(t)
	thread := ada.addThread()
	hanging := ada.open("POST "+thread+"/runs/wait", saying("hang"))
	cancel := "POST " + hanging.Header.Get("Content-Location") + "/cancel"

	another := "POST " + ada.addThread() + "/runs/wait"
	refused := ada.open(another, saying("hi"))
	Equal(t, refused.StatusCode, http.StatusTooManyRequests)
	Equal(t, refused.Header.Get("Retry-After"), "1")

	Equal(t, ada.status(cancel+"?action=rollback", ""), http.StatusUnprocessableEntity)
	Equal(t, ada.status("POST "+thread+"/runs/other/cancel", ""), http.StatusNotFound)
	Equal(t, ada.status(cancel+"?wait=1", ""), http.StatusNoContent)
	Equal(t, gjson.Get(ada.readAll(hanging), "__error__.error").Str, "Cancelled")
	ada.text(another, saying("hi"))
}

// sentEvent is one server-sent event.
type sentEvent struct {
	name string
	data gjson.Result
}

// streamEvents runs one message on a new thread, and returns the events that the server sends.
func (c testClient) streamEvents(modes, text string) []sentEvent {
	body := `{"stream_mode":` + modes + `,"input":{"messages":["` + text + `"]}}`
	return parseEvents(c.text("POST "+c.addThread()+"/runs/stream", body))
}

func parseEvents(stream string) []sentEvent {
	var events []sentEvent
	for block := range strings.SplitSeq(strings.TrimSuffix(stream, "\n\n"), "\n\n") {
		head, data, _ := strings.Cut(block, "\ndata: ")
		data, _, _ = strings.Cut(data, "\nid: ")
		events = append(events, sentEvent{name: strings.TrimPrefix(head, "event: "), data: gjson.Parse(data)})
	}
	return events
}

func TestAStreamHasOnlyTheEventsOfItsModes(t *testing.T) {
	ada := startServer(t)
	cases := []struct{ name, modes, text, want string }{
		{name: "the default", modes: `null`, text: "hi", want: "metadata values values"},
		{name: "one mode as a string", modes: `"updates"`, text: "hi", want: "metadata updates"},
		{name: "pieces", modes: `["messages-tuple"]`, text: "hi", want: "metadata messages messages messages"},
		{
			name:  "an interrupt in two modes",
			modes: `["values","updates"]`,
			text:  "call",
			want:  "metadata values updates values updates values",
		},
		{name: "a failure in any mode", modes: `["updates"]`, text: "fail", want: "metadata error"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var names []string
			for _, event := range ada.streamEvents(c.modes, c.text) {
				names = append(names, event.name)
			}
			Equal(t, strings.Join(names, " "), c.want)
		})
	}
}

func TestTheChunksOfAnAnswerAddUpToItsText(t *testing.T) {
	events := startServer(t).streamEvents(`"messages-tuple"`, "hi")
	runID := events[0].data.Get("run_id").Str
	threadID := events[0].data.Get("thread_id").Str
	var pieces []string
	for _, event := range events[1:] {
		pieces = append(pieces, event.data.Get("0.content").Str)
		Equal(t, event.data.Get("0.id").Str, threadID+"-1")
		Equal(t, event.data.Get("1").Raw, `{"langgraph_node":"model","run_id":"`+runID+`","thread_id":"`+threadID+`"}`)
	}
	Equal(t, pieces, []string{"Hello", " there", ""})
}

func TestAnUpdateHasOneKey(t *testing.T) {
	events := startServer(t).streamEvents(`"updates"`, "call")
	Equal(t, events[1].data.Get("@keys").Raw, `["model"]`)
	Equal(t, events[2].data.Get("@keys").Raw, `["__interrupt__"]`)
}

func TestOwnershipIsCheckedBeforeTheStreamMode(t *testing.T) {
	ada := startServer(t)
	route := "POST " + ada.addThread() + "/runs/stream"
	const unknownMode = `{"stream_mode":["debug"]}`
	Equal(t, ada.status(route, unknownMode), http.StatusUnprocessableEntity)
	Equal(t, ada.as("bob").status(route, unknownMode), http.StatusForbidden)
}
