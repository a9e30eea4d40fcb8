package mcp_test

import (
	"context"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

func TestAQuestionGoesToNoCallerWhileAnothersCancelledCallMayRun(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio())
	work := w.Start(live())
	accept := func(context.Context, tool.Question) tool.Answer { return tool.Answer{Action: tool.Accept} }
	accepting := mcp.Caller{Session: "b", Ask: accept}
	ask := func() string {
		result, err := work.Hub.Call(Context(t), accepting, "s", "ask", "{}")
		Must(t, err)
		return result.String()
	}
	Contains(t, ask(), "accept")
	ctx, cancel := context.WithCancel(Context(t))
	cancelling := mcp.Caller{Session: "a", Progress: func(tool.Progress) { cancel() }}
	_, err := work.Hub.Call(ctx, cancelling, "s", "sleep", `{"ms":60000}`)
	Fails(t, err, "canceled")
	Contains(t, ask(), "decline")
}

func TestAnothersListKeepsNoQuestionFromItsCaller(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio("-prompts-after", w.Path("never")))
	work := w.Start(live())
	accept := func(context.Context, tool.Question) tool.Answer { return tool.Answer{Action: tool.Accept} }
	ask := func() string {
		result, err := work.Hub.Call(Context(t), mcp.Caller{Session: "b", Ask: accept}, "s", "ask", "{}")
		Must(t, err)
		return result.String()
	}
	ctx, cancel := context.WithCancel(Context(t))
	listed := make(chan error)
	go func() {
		_, err := work.Hub.Prompts(ctx, mcp.Caller{Session: "a", Tag: "list"}, "s")
		listed <- err
	}()
	Eventually(t, "the request", func() bool { return len(work.Hub.Tagged("s", "list")) > 0 })
	Contains(t, ask(), "accept")
	cancel()
	Fails(t, <-listed, "canceled")
	Contains(t, ask(), "accept")
}
