package serve

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func TestToolEventsFollowACall(t *testing.T) {
	call := llm.Call{ID: "c", Name: "login", Arguments: `{"with":"` + testSecret + `"}`}
	edited := threads.PlannedCall{Call: llm.Call{ID: "c", Name: "login", Arguments: `{"n":1}`}, Edited: true}
	start := threads.Step{Started: []string{"c"}}
	cases := []struct {
		name  string
		steps []threads.Step
		want  string
	}{
		{name: "a start", steps: []threads.Step{start}, want: `["on_tool_start","c","login",{"with":"***"}]`},
		{
			name:  "a start after an edit",
			steps: []threads.Step{{Plan: &threads.Plan{Calls: []threads.PlannedCall{edited}}}, start},
			want:  `["on_tool_start","c","login",{"n":1}]`,
		},
		{
			name:  "a result",
			steps: []threads.Step{{Message: &llm.Message{Role: llm.ToolRole, CallID: "c", Text: "in"}}},
			want:  `["on_tool_end","c","login","in"]`,
		},
		{
			name:  "a failure",
			steps: []threads.Step{{Message: &llm.Message{Role: llm.ToolRole, CallID: "c", Text: "no", Failed: true}}},
			want:  `["on_tool_error","c","login","no"]`,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			run := &agent.Run{State: &threads.State{}}
			run.State.Apply(threads.Step{Message: &llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}})
			for _, step := range c.steps {
				run.State.Apply(step)
			}
			last := agent.Event{Step: &c.steps[len(c.steps)-1]}
			events := encode(toolEventsOf(run, last, strings.NewReplacer(testSecret, "***").Replace))
			Equal(t, gjson.GetBytes(events, "#.[event,toolCallId,name,input,output.content,error]").Raw, "["+c.want+"]")
		})
	}
}
