package serve

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"patchbay/internal/agent"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

// inBackground starts a run, and returns its path.
func (c testClient) inBackground(thread, body string) string {
	c.t.Helper()
	run := c.json("POST "+thread+"/runs", body)
	return "/threads/" + run.Get("thread_id").Str + "/runs/" + run.Get("run_id").Str
}

func TestABackgroundRunKeepsItsOwnOutcome(t *testing.T) {
	ada := startServer(t)
	thread := ada.addThread()
	cases := []struct{ text, status, path, want string }{
		{text: "hi", status: "success", path: "messages.#", want: "2"},
		{text: "call", status: "success", path: "__interrupt__.#", want: "1"},
		{text: "fail", status: "error", path: "__error__.error", want: "RunError"},
	}
	var runs []string
	for _, c := range cases {
		run := ada.inBackground(thread, saying(c.text))
		Equal(t, ada.json("GET "+run+"/join", "").Get(c.path).String(), c.want)
		runs = append(runs, run)
	}
	// The later runs have changed the thread, but not what the earlier ones gave.
	for i, c := range cases {
		Equal(t, ada.json("GET "+runs[i]+"/join", "").Get(c.path).String(), c.want)
		Equal(t, ada.json("GET "+runs[i], "").Get("status").Str, c.status)
	}
	Equal(t, ada.json("GET "+thread+"/runs?limit=2", "").Get("#.status").Raw, `["error","success"]`)
	Equal(t, ada.json("GET "+thread+"/runs?status=success&offset=1", "").Get("#").Int(), 1)
	Equal(t, ada.status("GET "+thread+"/runs?limit=x", ""), http.StatusUnprocessableEntity)
	Equal(t, ada.status("DELETE "+runs[0], ""), http.StatusNoContent)
	Equal(t, ada.status("GET "+runs[0], ""), http.StatusNotFound)
}

func TestEveryRouteOfARunChecksItsOwner(t *testing.T) {
	ada := startServer(t)
	bob := ada.as("bob")
	thread := ada.addThread()
	run := ada.inBackground(thread, saying("hang"))
	alone := strings.TrimPrefix(run, thread)
	underBobs := bob.addThread() + alone
	for _, route := range []string{"GET ", "DELETE ", "GET /join", "GET /stream", "POST /cancel"} {
		method, suffix, _ := strings.Cut(route, " ")
		Equal(t, bob.status(method+" "+run+suffix, ""), http.StatusForbidden)
		Equal(t, bob.status(method+" "+alone+suffix, ""), http.StatusForbidden)
		Equal(t, bob.status(method+" "+underBobs+suffix, ""), http.StatusNotFound)
	}
	Equal(t, bob.status("GET "+thread+"/runs", ""), http.StatusForbidden)
	Equal(t, bob.status("POST "+thread+"/runs", saying("hi")), http.StatusForbidden)
	Equal(t, ada.status("DELETE "+run, ""), http.StatusConflict)
	Equal(t, ada.status("POST "+alone+"/cancel?wait=1", ""), http.StatusNoContent)
}

func TestAStreamIsReplayedOnlyIfItIsResumable(t *testing.T) {
	ada := startServer(t)
	const asked = `"stream_mode":["values","updates","messages-tuple"],"input":{"messages":["call"]}}`
	first := ada.open("POST "+ada.addThread()+"/runs/stream", `{"stream_resumable":true,`+asked)
	sent := ada.readAll(first)
	rejoin := "GET " + first.Header.Get("Location")
	Equal(t, ada.text(rejoin, ""), sent)
	Lacks(t, ada.text(rejoin+`?stream_mode=["updates"]`, ""), "event: values", "event: messages")
	Contains(t, ada.text(rejoin+"?stream_mode=messages-tuple", ""), "event: messages")

	second := ada.open("POST "+ada.addThread()+"/runs/stream", `{`+asked)
	ada.readAll(second)
	outcome := ada.text("GET "+second.Header.Get("Location"), "")
	Contains(t, outcome, "event: notice", "event: values", "__interrupt__")
	Lacks(t, outcome, "event: messages")
}

func TestAJoinerWhoLeavesCancelsOnlyIfAsked(t *testing.T) {
	ada := startServer(t)
	run := ada.inBackground(ada.addThread(), saying("hang"))
	status := func() string { return ada.json("GET "+run, "").Get("status").Str }
	Must(t, ada.open("GET "+run+"/stream?cancel_on_disconnect=0", "").Body.Close())
	leaver := ada.open("GET "+run+"/stream?cancel_on_disconnect=1", "")
	Equal(t, status(), "running")
	Must(t, leaver.Body.Close())
	Eventually(t, "the cancellation", func() bool { return status() == "interrupted" })
}

func TestARunWithNoThreadLeavesOneOnlyIfAsked(t *testing.T) {
	const input = `"input":{"messages":["hi"]}}`
	cases := []struct {
		name, route, body string
		stored, found     int
		// deleted means that a thread with text in it has gone, and is not erased at once.
		deleted bool
	}{
		{name: "a result", route: "/runs/wait", body: `{` + input, deleted: true},
		{name: "a stream", route: "/runs/stream", body: `{` + input, deleted: true},
		{name: "a refusal", route: "/runs/wait", body: `{"command":` + approval + `}`},
		{name: "kept", route: "/runs/wait", body: `{"on_completion":"keep",` + input, stored: 1, found: 1},
		{name: "resumable for a while", route: "/runs/stream", body: `{"stream_resumable":true,` + input, stored: 1},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			ada := startServer(t)
			ada.readAll(ada.open("POST "+c.route, c.body))
			all, err := ada.store.List(Context(t))
			Must(t, err)
			Equal(t, len(all), c.stored)
			Equal(t, ada.server.eraser.owed.Load(), c.deleted)
			Equal(t, len(ada.json("POST /threads/search", "").Array()), c.found)
		})
	}
}

func TestLastEventIDs(t *testing.T) {
	for header, want := range map[string]int{"": 0, "-1": 0, "0": 0, "17": 17} {
		id, err := readLastEventID(header)
		Must(t, err)
		Equal(t, id, want)
	}
	for _, header := range []string{"-2", "17-0", "99999999999"} {
		_, err := readLastEventID(header)
		Fails(t, err, "Last-Event-ID")
	}
}

func TestALogIsBoundedAndSaysWhenAReaderHasFallenBehind(t *testing.T) {
	var log eventLog
	const count = 100
	for range count {
		sendEvent(&log, messagesEvent, strings.Repeat("x", maxLogBytes/10))
	}
	Equal(t, len(log.events) <= 11, true)
	Equal(t, log.read(0).dropped, true)
	Equal(t, log.read(count - 2).events[0].ID, count-1)

	log.withhold()
	sendValues(&log, &threads.State{})
	Equal(t, len(log.read(count).events), 0)
	log.end()
	Equal(t, len(log.read(count).events), 1)
	Equal(t, log.read(count).last, true)
}

func TestOnlySoMuchOfARunIsStored(t *testing.T) {
	live := liveRun{options: runOptions{Resumable: true}}
	for range 8 {
		sendEvent(&live.log, messagesEvent, strings.Repeat("x", maxSavedBytes/4))
		if events, size := live.unsaved(); len(events) > 0 {
			live.markSaved(events, size)
		}
	}
	Equal(t, live.savedID, 4)
}

func TestAReaderBehindTheLogIsServedFromTheStoreOrTold(t *testing.T) {
	ada := startServer(t)
	s := &server{Options: Options{Store: ada.store, Mask: strings.Clone}, runContext: t.Context()}
	for resumable, want := range map[string]string{"true": "id: 1\n", "false": "event: notice"} {
		body := `{"stream_resumable":` + resumable + `,"input":{"messages":["hi"]}}`
		response := ada.open("POST "+ada.addThread()+"/runs/stream", body)
		ada.readAll(response)
		_, id, _ := strings.Cut(response.Header.Get("Content-Location"), "/runs/")
		record, err := ada.store.GetRun(Context(t), id)
		Must(t, err)
		state, err := ada.store.Load(Context(t), record.Thread)
		Must(t, err)

		// Every event has left this log.
		live := &liveRun{run: &agent.Run{State: state}, done: make(chan struct{})}
		live.log.lastID = record.EventCount
		close(live.done)
		recorder := httptest.NewRecorder()
		follower := streamFollower{server: s, run: record, live: live}
		follower.respond(request{Request: httptest.NewRequest(http.MethodGet, "/", nil), response: recorder})
		Contains(t, recorder.Body.String(), want, "Hello there")
	}
}
