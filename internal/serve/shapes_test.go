package serve

import (
	"testing"
	"time"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func TestMessagesAreWrittenAsLangChainWritesThem(t *testing.T) {
	calls := []llm.Call{{ID: "c1", Name: "read", Arguments: `{"n":1.50}`}, {ID: "c2", Name: "write", Arguments: `{}`}}
	all := []llm.Message{
		{Role: llm.User, Text: "hi"},
		{Role: llm.Assistant, Calls: calls, Usage: llm.Usage{Input: 3, Output: 4}},
		{Role: llm.ToolRole, CallID: "c1", Text: "ok"},
		{Role: llm.ToolRole, CallID: "c2", Text: "no", Failed: true},
		*threads.Fragment(llm.Message{Text: "I was"}),
	}
	const empty = `"additional_kwargs":{},"response_metadata":{}`
	want := []string{
		`{"type":"human","id":"t-0","content":"hi",` + empty + `}`,
		`{"type":"ai","id":"t-1","content":"",` + empty + `,"tool_calls":[` +
			`{"type":"tool_call","id":"c1","name":"read","args":{"n":1.50}},` +
			`{"type":"tool_call","id":"c2","name":"write","args":{}}],` +
			`"usage_metadata":{"input_tokens":3,"output_tokens":4,"total_tokens":7}}`,
		`{"type":"tool","id":"t-2","content":"ok",` + empty + `,"tool_call_id":"c1","name":"read","status":"success"}`,
		`{"type":"tool","id":"t-3","content":"no",` + empty + `,"tool_call_id":"c2","name":"write","status":"error"}`,
		`{"type":"ai","id":"t-4","content":"I was","additional_kwargs":{},"response_metadata":{"incomplete":true},` +
			`"tool_calls":[]}`,
	}
	state := &threads.State{}
	for i := range all {
		state.Apply(threads.Step{Message: &all[i]})
		Equal(t, string(encode(messageOf("t", state, i))), want[i])
	}

	chunk := lastChunkOf(messageOf("t", state, 1), false)
	Contains(t, string(encode(chunk)), `{"type":"tool_call_chunk","id":"c2","name":"write","args":"{}","index":1}`)
}

func TestAnEmptyThreadHasEmptyListsAndNotNulls(t *testing.T) {
	const stamp = `"2027-01-02T02:00:00Z"`
	local := time.Date(2027, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600))
	thread := threads.Thread{ID: "t", Metadata: "{}", Status: threads.Idle, Created: local, Updated: local}

	Equal(t, string(encode(threadBodyOf(thread, &threads.State{}))),
		`{"thread_id":"t","created_at":`+stamp+`,"updated_at":`+stamp+`,"state_updated_at":`+stamp+
			`,"metadata":{},"status":"idle","config":{},"values":{"messages":[]},"error":null,"interrupts":{}}`)
	Equal(t, string(encode(stateBodyOf(thread, &threads.State{}))),
		`{"values":{"messages":[]},"next":[],"tasks":[],"interrupts":[],"metadata":{},"created_at":`+stamp+
			`,"checkpoint":{"thread_id":"t","checkpoint_ns":"","checkpoint_id":"00000000"},"parent_checkpoint":null,`+
			`"checkpoint_id":"00000000","parent_checkpoint_id":null}`)
}

func TestTheNextNodeFollowsFromTheLastMessage(t *testing.T) {
	cases := []struct {
		name string
		last llm.Message
		want []node
	}{
		{name: "a question", last: llm.Message{Role: llm.User}, want: []node{modelNode}},
		{name: "a call", last: llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "c"}}}, want: []node{toolsNode}},
		{name: "an answer", last: llm.Message{Role: llm.Assistant, Text: "done"}, want: []node{}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var state threads.State
			state.Apply(threads.Step{Message: &c.last})
			Equal(t, nextNodes(&state), c.want)
		})
	}
}

func TestAnInterruptHoldsOnlyTheCallsThatWait(t *testing.T) {
	plan := &threads.Plan{ID: "p", Calls: []threads.PlannedCall{
		{Call: llm.Call{Name: "read", Arguments: `{}`}, Action: threads.Run},
		{
			Call:    llm.Call{Name: "edit", Arguments: `{}`},
			Action:  threads.Ask,
			Diff:    "+a",
			Allowed: []threads.DecisionType{"reject"},
		},
	}}
	Equal(t, string(encode(interruptsOf(plan))),
		`[{"id":"p","value":{"action_requests":[`+
			`{"name":"edit","args":{},"description":"edit needs approval: it is not read-only\n\n+a"}],`+
			`"review_configs":[{"action_name":"edit","allowed_decisions":["reject"]}]}}]`)
}
