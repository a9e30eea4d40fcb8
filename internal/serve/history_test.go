package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func TestTheHistoryIsAChainFromTheLatestStateToTheEmptyOne(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	history := "POST " + thread + "/history"
	Equal(t, c.text(history, ""), "[]\n")
	c.text("POST "+thread+"/runs/wait", saying("call"))
	Equal(t, c.json(history, "").Get("#.tasks.0.interrupts.#").Raw, "[1,0]")
	c.text("POST "+thread+"/runs/wait", `{"command":`+approval+`}`)

	states := c.json(history, "")
	Equal(t, states.Get("#.values.messages.#").Raw, "[4,3,2,1,0]")
	Equal(t, states.Get("#.next").Raw, `[[],["model"],["tools"],["model"],[]]`)
	Equal(t, treeOf(states), "7<6 6<2 2<1 1<0 0")
	Equal(t, states.Get("0.[checkpoint,parent_checkpoint].#.checkpoint_id").Raw, `["00000007","00000006"]`)
	Equal(t, states.Get("0").Raw, c.json("GET "+thread+"/state", "").Get("@ugly").Raw)
	Equal(t, states.Get("2").Raw, c.json("GET "+thread+"/state/2", "").Get("@ugly").Raw)

	pages := []struct{ body, want string }{
		{body: `{"limit":2}`, want: "7<6 6<2"},
		{body: `{"limit":2,"before":{"configurable":{"checkpoint_id":"6"}}}`, want: "2<1 1<0"},
		{body: `{"before":{"checkpoint_id":"3"}}`, want: "1<0 0"},
		{body: `{"before":"0"}`, want: ""},
	}
	for _, page := range pages {
		Equal(t, treeOf(c.json(history, page.body)), page.want)
	}
	Equal(t, c.status(history, `{"limit":-1}`), http.StatusUnprocessableEntity)
	Equal(t, c.status(history, `{"metadata":{"step":1}}`), http.StatusUnprocessableEntity)
	Equal(t, c.status(history, `{"before":"8"}`), http.StatusNotFound)
}

func TestAnEarlierStateHidesASecretThatWasLearntLater(t *testing.T) {
	var state threads.State
	call := llm.Call{ID: "c", Name: "login", Arguments: `{"with":"` + testSecret + `"}`}
	state.Apply(threads.Step{Message: &llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}})
	state.Apply(threads.Step{Plan: &threads.Plan{Calls: []threads.PlannedCall{{Call: call, Action: threads.Ask}}}})
	state.Apply(threads.Step{Message: &llm.Message{Role: llm.ToolRole, CallID: "c"}})
	masked := state.Masked(strings.NewReplacer(testSecret, "***").Replace)
	shown := string(encode(stateBodyAt(threads.Thread{Metadata: "{}"}, masked, 2)))
	Contains(t, shown, `"with":"***"`)
	Lacks(t, shown, testSecret)
}

func TestARunWithFalsePremisesIsRefused(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	wait := "POST " + thread + "/runs/wait"
	withMessages := func(items string) string { return `{"input":{"messages":[` + items + `]}}` }
	named := func(id string) string { return `{"type":"human","content":"hi","id":` + id + `}` }
	Equal(t, c.json(wait, withMessages(named(`"mine"`))).Get("messages.0.id").Str, "mine")

	generatedID := `"` + strings.TrimPrefix(thread, "/threads/") + `-3"`
	const placeholder = `{"type":"tool","id":"do-not-render-1","tool_call_id":"call-1"},"hi"`
	cases := []struct {
		name, body string
		status     int
	}{
		{name: "two checkpoints", body: `{"checkpoint":{"checkpoint_id":"0"},"checkpoint_id":"1"}`, status: 422},
		{name: "a checkpoint in the config", body: `{"config":{"configurable":{"checkpoint_id":"9"}}}`, status: 404},
		{name: "an unknown checkpoint", body: `{"checkpoint_id":"3"}`, status: 404},
		{name: "a subgraph", body: `{"checkpoint":{"checkpoint_ns":"a","checkpoint_id":"2"}}`, status: 422},
		{name: "a stored id", body: withMessages(named(`"mine"`)), status: 409},
		{name: "the id of a later answer", body: withMessages(named(generatedID)), status: 409},
		{name: "one id twice", body: withMessages(named(`"a"`) + "," + named(`"a"`)), status: 422},
		{name: "an id that is no string", body: withMessages(named(`7`)), status: 422},
		{name: "a result for no call", body: withMessages(placeholder), status: 409},
		{name: "a jump to a node", body: `{"command":{"goto":"tools"}}`, status: 422},
		{name: "an update", body: `{"command":{"goto":"__end__","update":{"messages":[]}}}`, status: 422},
	}
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) { Equal(t, c.status(wait, test.body), test.status) })
	}
	Equal(t, c.status("POST "+thread+"/state", `{"values":{}}`), http.StatusUnprocessableEntity)

	const fromTheLatest = `{"checkpoint":{"checkpoint_ns":"","checkpoint_id":"2"},"input":{"messages":["call"]}}`
	Equal(t, c.json(wait, fromTheLatest).Get("messages.#").Int(), 4)
	Contains(t, c.json(wait, withMessages(placeholder)).Get("messages.4.content").Str, "Not run")
}

func TestAPageMayWriteOnFromWhereItStoppedARun(t *testing.T) {
	cases := []struct {
		name               string
		later              *llm.Message
		addsMessages, want bool
	}{
		{name: "a broken answer", later: threads.Fragment(llm.Message{Text: "I"}), addsMessages: true},
		{name: "a failed call", later: &llm.Message{Role: llm.ToolRole, Failed: true}, addsMessages: true},
		{name: "a call that has ended", later: &llm.Message{Role: llm.ToolRole}, addsMessages: true},
		{name: "a whole answer", later: &llm.Message{Role: llm.Assistant}, addsMessages: true, want: true},
		{name: "answering a broken answer again", later: threads.Fragment(llm.Message{Text: "I"}), want: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			Equal(t, premises{addsMessages: c.addsMessages}.outdates(threads.Step{Message: c.later}), c.want)
		})
	}
}

func TestAJumpToTheEndResolvesAnInterruptAndRunsNothing(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	wait := "POST " + thread + "/runs/wait"
	c.text(wait, saying("call"))
	result := c.json(wait, `{"input":{},"command":{"goto":"__end__"}}`)
	Equal(t, result.Get("messages.#.type").Raw, `["human","ai","tool"]`)
	Contains(t, result.Get("messages.2.content").Str, "Not run")
	Equal(t, c.json("GET "+thread+"/state", "").Get("[next,interrupts]").Raw, "[[],[]]")
	Equal(t, c.json(wait, "").Get("messages.#").Int(), 3)
	Equal(t, c.json(wait, saying("hi")).Get("messages.4.content").Str, "Hello there")
}

func TestUpdatesOfMetadataAddUp(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	const writers = 8
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() { c.status("PATCH "+thread, fmt.Sprintf(`{"metadata":{"k%d":1}}`, i)) })
	}
	writing.Wait()
	metadata := c.json("PATCH "+thread, `{"metadata":{"k0":1.50,"owner":"bob"}}`).Get("metadata")
	Equal(t, len(metadata.Map()), writers)
	Equal(t, metadata.Get("k0").Raw, "1.50")

	half := strings.Repeat("a", maxMetadataBytes/2)
	c.text("PATCH "+thread, `{"metadata":{"a":"`+half+`"}}`)
	for _, body := range []string{`{"metadata":{"b":"` + half + `"}}`, `{"metadata":[1]}`, `{"ttl":{"ttl":1}}`} {
		Equal(t, c.status("PATCH "+thread, body), http.StatusUnprocessableEntity)
	}
}

func BenchmarkHistory(b *testing.B) {
	for _, messages := range []int{10, 1000} {
		var state threads.State
		for range messages {
			state.Apply(threads.Step{Message: &llm.Message{Role: llm.User, Text: strings.Repeat("word ", 100)}})
		}
		latest := checkpointsOf(state.Log)[:defaultSearchLimit]
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			for b.Loop() {
				Must(b, writeHistory(&httptest.ResponseRecorder{}, threads.Thread{Metadata: "{}"}, &state, latest))
			}
		})
	}
}
