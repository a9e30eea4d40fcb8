package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/test/kit"
)

func TestReadOnlyCallsRunTogetherAndOthersAlone(t *testing.T) {
	for name, test := range map[string]struct {
		tools, batches []string
	}{
		"reads around writes": {
			tools:   []string{"read", "read", "write", "write", "read"},
			batches: []string{"2 writes=false", "1 writes=true", "1 writes=true", "1 writes=false"},
		},
		"too many reads": {
			tools:   slices.Repeat([]string{"read"}, 17),
			batches: []string{"16 writes=false", "1 writes=false"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, calls(test.tools...))
			h.mustRun(message(Yolo, "go"))
			var batches []string
			for _, step := range h.state().Steps {
				if step.Started != nil {
					batches = append(batches, fmt.Sprintf("%d writes=%t", len(step.Started), step.Writes))
				}
			}
			kit.Equal(t, batches, test.batches)
			kit.Equal(t, len(h.results()), len(test.tools))
		})
	}
}

func TestACallThatADeadRunHadStartedIsNeverRepeated(t *testing.T) {
	for name, test := range map[string]struct {
		request      Request
		ran, results []string
	}{
		"recovery alone": {request: Request{RecoverOnly: true}, results: []string{lostCallResult}},
		"going on": {
			request: Request{Mode: Yolo},
			ran:     []string{"read {}"},
			results: []string{lostCallResult, "ok"},
		},
		"a new message": {request: message(Yolo, "stop"), results: []string{lostCallResult, skippedCallResult}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			answer := calls("write", "read")
			started := threads.Step{Started: []string{answer.message.Calls[0].ID}}
			h.seed(personStep("go"), modelStep(answer), started)
			h.mustRun(test.request)
			kit.Equal(t, h.ran, test.ran)
			kit.Equal(t, h.results(), test.results)
		})
	}
}

func TestACancelledRunGivesEveryCallAResult(t *testing.T) {
	h := newHarness(t, calls("write", "read"))
	ctx, cancel := context.WithCancel(kit.Context(t))
	defer cancel()
	h.tool("write").Run = func(context.Context, tools.Call) tools.Result {
		cancel()
		return tools.Failure("killed")
	}
	_, err := h.runIn(ctx, message(Yolo, "go"))
	kit.Equal(t, errors.Is(err, context.Canceled), true)
	interrupted := "outcome unknown: the run was interrupted while this call was running.\nkilled"
	kit.Equal(t, h.results(), []string{interrupted, skippedCallResult})
	kit.Equal(t, h.status(), threads.Idle)
}

func TestTheModelSeesAnAnswerThatBrokeOffOnlyIfThePersonReplies(t *testing.T) {
	for name, test := range map[string]struct {
		next Request
		sent []string
	}{
		"going on": {next: Request{Mode: Manual}, sent: []string{"go"}},
		"a reply":  {next: message(Manual, "and?"), sent: []string{"go", "half", "and?"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, reply{message: llm.Message{Text: "half"}, err: errors.New("cut")})
			_, err := h.run(message(Manual, "go"))
			kit.Fails(t, err, "cut")
			kit.Equal(t, h.mustRun(test.next).Answer, "done")
			kit.Equal(t, texts(h.model.lastRequest().Messages), test.sent)
		})
	}
}

func TestAToolThatTheProviderRefusesIsWithheldFromThenOn(t *testing.T) {
	h := newHarness(t, reply{err: &llm.RefusedToolError{Name: "write", Reason: "bad schema"}})
	h.mustRun(message(Manual, "first"))
	h.mustRun(message(Manual, "second"))
	var offered []bool
	for _, request := range h.model.requests {
		offered = append(offered, slices.Contains(request.Tools, h.tool("write").Tool))
	}
	kit.Equal(t, offered, []bool{true, false, false})
	kit.Contains(t, h.notices[0], "write is withheld", "bad schema")
}

func TestRepeatedAndInvalidCallIDsAreReplaced(t *testing.T) {
	answer := calls("read", "read", "read")
	for i, id := range []string{"same", "same", "not valid"} {
		answer.message.Calls[i].ID = id
	}
	h := newHarness(t, answer)
	h.mustRun(message(Manual, "go"))
	stored := h.state().Messages[1].Calls
	kit.Equal(t, stored[0].ID, "same")
	kit.Lacks(t, stored[1].ID+stored[2].ID, "same", "not valid")
	kit.Equal(t, len(h.results()), 3)
}

func TestMiddlewareIsToldHowManyCallsCameBefore(t *testing.T) {
	h := newHarness(t, calls("read"), says("done"), calls("read", "read"))
	var counts []middleware.Count
	record := func(_ context.Context, call middleware.ToolCall) (string, error) {
		counts = append(counts, call.Count)
		return call.Arguments, nil
	}
	h.agent.Middleware = middleware.Chain{{Check: record}}
	h.mustRun(message(Manual, "first"))
	h.mustRun(message(Manual, "second"))
	kit.Equal(t, counts, []middleware.Count{{}, {InThread: 1}, {InRun: 1, InThread: 2}})
}

func TestASecretReachesNeitherTheModelNorTheStore(t *testing.T) {
	const secret = "s3cr3t-Value-91"
	for name, leak := range map[string]func(*harness, *Request){
		"a result":         func(h *harness, _ *Request) { h.setReadResult(secret) },
		"an attachment":    func(_ *harness, request *Request) { request.Input[0].Attached = secret },
		"a description":    func(h *harness, _ *Request) { h.tool("read").Description = secret },
		"a schema":         func(h *harness, _ *Request) { h.tool("write").Schema = `{"title":"` + secret + `"}` },
		"the instructions": func(h *harness, _ *Request) { h.agent.Instructions = secret },
		"a denial":         func(h *harness, _ *Request) { h.setEffect("read", tools.Effect{Denied: secret}) },
		"the memory": func(h *harness, _ *Request) {
			h.agent.Memory = func(context.Context) (string, error) { return secret, nil }
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, calls("read"))
			h.agent.Secrets.Add("TOKEN", secret)
			request := message(Manual, "go")
			leak(h, &request)
			h.mustRun(request)
			sent := fmt.Sprint(h.model.requests)
			stored, err := json.Marshal(h.state().Steps)
			kit.Must(t, err)
			kit.Contains(t, sent, "[masked TOKEN]")
			kit.Lacks(t, sent+string(stored), secret)
		})
	}
}

func TestWhenMCPToolsAreLoadedOnDemand(t *testing.T) {
	for name, test := range map[string]struct {
		setting  string
		tools    int
		searches bool
	}{
		"a few":      {setting: "auto", tools: searchAboveTools},
		"many":       {setting: "auto", tools: searchAboveTools + 1, searches: true},
		"forced on":  {setting: "on", tools: 1, searches: true},
		"forced off": {setting: "off", tools: searchAboveTools + 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, callsWith(tools.Search, `{"query":"db_0"}`))
			h.world.Write(kit.Settings, fmt.Sprintf("[patchbay]\ntool_search = %q", test.setting))
			server := tools.Server{Name: "db"}
			for i := range test.tools {
				server.Tools = append(server.Tools, h.newTool(fmt.Sprint("db_", i)))
			}
			h.toolSet.Servers = []tools.Server{server}
			h.mustRun(message(Manual, "go"))
			wanted := server.Tools[0].Tool
			kit.Equal(t, slices.Contains(h.model.requests[0].Tools, wanted), !test.searches)
			kit.Equal(t, slices.Contains(h.model.requests[1].Tools, wanted), true)
		})
	}
}
