package serve

import (
	"encoding/json"
	"slices"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

// toolStage says what has happened to a call.
type toolStage string

const (
	toolStarted    toolStage = "on_tool_start"
	toolProgressed toolStage = "on_tool_event"
	toolEnded      toolStage = "on_tool_end"
	toolFailed     toolStage = "on_tool_error"
)

// toolEvent is the data of an event of the stream mode "tools". Each stage has one of the last four fields.
type toolEvent struct {
	Stage  toolStage       `json:"event"`
	CallID string          `json:"toolCallId"`
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input,omitempty"`
	Data   *progress       `json:"data,omitempty"`
	Output *message        `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// progress is what an MCP server has reported of a call that is running.
type progress struct {
	Done    float64 `json:"progress"`
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// customType tells apart the events of the stream mode "custom".
type customType string

const (
	customNotice   customType = "notice"
	customProgress customType = "progress"
)

// customEvent is the data of an event of the stream mode "custom".
type customEvent struct {
	Type    customType `json:"type"`
	Message string     `json:"message,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	Name    string     `json:"name,omitempty"`
	Data    *progress  `json:"data,omitempty"`
}

// toolEventsOf returns what an event of a run means to the stream mode "tools".
func toolEventsOf(run *agent.Run, event agent.Event, mask func(string) string) []toolEvent {
	if report := progressOf(run, event); report != nil {
		call := openCall(run.State, event.Activity.CallID)
		return []toolEvent{{Stage: toolProgressed, CallID: call.ID, Name: call.Name, Data: report}}
	}
	if event.Step == nil {
		return nil
	}
	if event.Step.Message != nil && event.Step.Message.Role == llm.ToolRole {
		result := messageOf(run.Thread, run.State, len(run.State.Messages)-1)
		return []toolEvent{toolEndOf(result, event.Step.Message.Failed)}
	}
	var starts []toolEvent
	for _, id := range event.Step.Started {
		call := openCall(run.State, id)
		call.Arguments = mask(call.Arguments)
		input := json.RawMessage(call.Object())
		starts = append(starts, toolEvent{Stage: toolStarted, CallID: id, Name: call.Name, Input: input})
	}
	return starts
}

func toolEndOf(result message, failed bool) toolEvent {
	if failed {
		return toolEvent{Stage: toolFailed, CallID: result.ToolCallID, Name: result.Name, Error: result.Content.Text}
	}
	return toolEvent{Stage: toolEnded, CallID: result.ToolCallID, Name: result.Name, Output: &result}
}

// customEventsOf returns what an event of a run means to the stream mode "custom".
func customEventsOf(run *agent.Run, event agent.Event) []customEvent {
	if event.Notice != "" {
		return []customEvent{{Type: customNotice, Message: event.Notice}}
	}
	if report := progressOf(run, event); report != nil {
		call := openCall(run.State, event.Activity.CallID)
		return []customEvent{{Type: customProgress, CallID: call.ID, Name: call.Name, Data: report}}
	}
	return nil
}

// progressOf returns the report in an event, or nil. Middleware sees only a call's result, so a caller gets none of a
// running command's output, and the words of a report only if there is no middleware that they would get past.
func progressOf(run *agent.Run, event agent.Event) *progress {
	if event.Activity == nil || event.Activity.Progress == nil {
		return nil
	}
	reported := event.Activity.Progress
	report := &progress{Done: reported.Done, Total: reported.Total}
	if !run.HasMiddleware() {
		report.Message = reported.Message
	}
	return report
}

// openCall returns a call that has no result yet, with the arguments that a person gave it if they edited it.
func openCall(state *threads.State, id string) llm.Call {
	if state.Plan != nil {
		for _, planned := range state.Plan.Calls {
			if planned.ID == id && planned.Edited {
				return planned.Call
			}
		}
	}
	index := slices.IndexFunc(state.Open, func(call llm.Call) bool { return call.ID == id })
	if index < 0 {
		return llm.Call{ID: id}
	}
	return state.Open[index]
}
