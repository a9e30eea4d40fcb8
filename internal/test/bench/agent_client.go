//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	testmodel "patchbay/internal/test/model"
)

const (
	echoCallID = "call_echo"
	// turnDelay is how long the model takes over a turn that only waits for the rest of the tools.
	turnDelay = 100 * time.Millisecond
)

// groupModel takes part in a group for its agents. An agent has all its tools when it sends them to the model.
type groupModel struct {
	servers []server
	group   atomic.Pointer[group]
}

// join starts an agent. The model leaves it waiting for a reply, so it must not end before the group does.
func (m *groupModel) join(g *group, agent *client) error {
	m.group.Store(g)
	output, err := agent.command(agent.headless).CombinedOutput()
	return errors.Join(err, fmt.Errorf("it ended early:\n%s", output))
}

func (m *groupModel) reply(request testmodel.Request) testmodel.Reply {
	g := m.group.Load()
	calls := possibleCalls(request.Body.Get("tools"), "")
	var names []string
	for _, call := range calls {
		names = append(names, call.Name)
	}

	switch {
	case len(calls) == 0:
		// An agent may ask for something on the side, such as a title.
		return testmodel.Reply{Text: "Benchmark"}
	case answersEcho(request):
		g.results <- request.Results()
		<-g.ctx.Done()
	case !hasAllTools(names, m.servers):
		// A gateway leaves a very slow server for later. Any call, even one that fails, brings another turn.
		time.Sleep(turnDelay)
		return testmodel.Reply{Calls: []testmodel.Call{{Name: "no_such_tool", Arguments: "{}"}}}
	case g.arrive():
		call := calls[indexOfTool(names, echoTool)]
		call.ID = echoCallID
		call.Arguments = echoArguments
		return testmodel.Reply{Calls: []testmodel.Call{call}}
	}
	return testmodel.Reply{Text: "Done."}
}

func answersEcho(request testmodel.Request) bool {
	return slices.ContainsFunc(request.Messages, func(m testmodel.Message) bool { return m.Answers == echoCallID })
}

// possibleCalls has a call with no arguments for each tool of a request. Codex puts each server's in a namespace.
func possibleCalls(tools gjson.Result, namespace string) []testmodel.Call {
	var calls []testmodel.Call
	for _, tool := range tools.Array() {
		name := tool.Get("name").Str
		if tool.Get("type").Str == "namespace" {
			calls = append(calls, possibleCalls(tool.Get("tools"), name)...)
		} else {
			calls = append(calls, testmodel.Call{Name: name, Namespace: namespace})
		}
	}
	return calls
}
