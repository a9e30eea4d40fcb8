//go:build linux || darwin

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/gateway"
	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

const (
	// gate is a client's name for the gateway.
	gate = "gate"
	// noteStart follows the text of a shared server that has started afresh.
	noteStart = "\nNote from patchbay:"
	// clientTimeout leaves time for a server to start.
	clientTimeout = 150 * time.Millisecond
	// failureDelay keeps calls that fail at once from using up those between two faults.
	failureDelay = 5 * time.Millisecond
)

// client is another patchbay, in a home of its own, whose one server is a gateway.
type client struct {
	t      *testing.T
	number int
	work   *workspace.Workspace
	ledger *ledger
	// gatewayMayBeKilled excuses a missing record, since a process that is killed loses its last ones.
	gatewayMayBeKilled bool
}

// httpEntry is the definition with which a client reaches a gateway that listens.
func httpEntry(number int, address string) string {
	url := gateway.URL(address)
	// One client of each gateway speaks revision 2026-07-28, and the others fall back to sessions.
	if number%clientsPerFace == clientsPerFace-1 {
		url += fmt.Sprint("?client=", number)
	}
	return With(Remote(url), `"headers": {"Authorization": "Bearer `+gatewayToken+`"}`)
}

func newClient(t *testing.T, number int, entry string, ledger *ledger) *client {
	world := NewWorld(t)
	world.Servers(UserFile, gate, entry)
	return &client{t: t, number: number, work: world.Start(workspace.Options{Live: true}), ledger: ledger}
}

// isBystander reports whether the client never changes a resource of its own server, and so must hear of no change.
func (c *client) isBystander() bool { return c.number%2 == 0 }

func (c *client) keepCalling(ctx context.Context) {
	random := rand.New(rand.NewPCG(*seed, uint64(c.number)+1))
	kinds := []func(context.Context, string) bool{c.say, c.say, c.write, c.write, c.whoami, c.ask, c.sleep, c.touch}
	for ctx.Err() == nil {
		server := []string{ownServer, sharedServer}[random.IntN(2)]
		callCtx, cancel := context.WithTimeout(ctx, clientTimeout)
		worked := kinds[random.IntN(len(kinds))](callCtx, server)
		cancel()
		if !worked {
			time.Sleep(failureDelay)
		}
		if c.isBystander() && c.updates(ownServer) > 0 {
			c.t.Errorf("client %d heard of a change in another client's server", c.number)
			return
		}
	}
}

// call returns the server's text, and whether the call has worked. The caller has taken a number from the ledger.
func (c *client) call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (string, bool) {
	result, err := c.work.Hub.Call(ctx, caller, gate, server+"_"+name, arguments)
	text, _, _ := strings.Cut(result.String(), noteStart)
	return text, err == nil && !result.IsError
}

// say asks for a text whose length gives the call's number, so that the size in an activity record tells the call.
func (c *client) say(ctx context.Context, server string) bool {
	number := c.ledger.next()
	text := strings.Repeat("x", number*bytesPerNumber)
	result, err := c.work.Hub.Call(ctx, mcp.Caller{}, gate, server+"_say", `{"text":"`+text+`"}`)
	if err != nil || result.IsError {
		return false
	}
	got, _, hasNote := strings.Cut(result.String(), noteStart)
	c.expect(got == text, "call %d got the reply to call %d", number, len(got)/bytesPerNumber)
	if !hasNote && !c.gatewayMayBeKilled {
		c.ledger.said.Store(number, true)
	}
	return true
}

func (c *client) write(ctx context.Context, server string) bool {
	number := c.ledger.next()
	got, worked := c.call(ctx, mcp.Caller{}, server, "write", fmt.Sprintf(`{"text":"%d"}`, number))
	if worked {
		c.expect(got == "written", "a write got the reply %.40q", got)
		c.ledger.written.Store(fmt.Sprint("write:", number), true)
		c.ledger.writes.Add(1)
	}
	return worked
}

func (c *client) whoami(ctx context.Context, server string) bool {
	return c.process(ctx, server) != 0
}

// process returns the id of the process that answers, or 0 if none does.
func (c *client) process(ctx context.Context, server string) int {
	c.ledger.next()
	got, worked := c.call(ctx, mcp.Caller{}, server, "whoami", "{}")
	pid := int(gjson.Get(got, "pid").Int())
	if worked && server == ownServer {
		owner, _ := c.ledger.owners.LoadOrStore(pid, c.number)
		c.expect(owner == c.number, "it reached the process of client %d", owner)
	}
	return pid
}

// ask has the server put a question that names the client.
func (c *client) ask(ctx context.Context, server string) bool {
	c.ledger.next()
	link := fmt.Sprint("https://example.com/", c.number)
	caller := mcp.Caller{Ask: func(_ context.Context, question tool.Question) tool.Answer {
		c.expect(question.URL == link, "it was asked about %s", question.URL)
		c.ledger.questions.Add(1)
		return tool.Answer{Action: tool.Decline}
	}}
	_, worked := c.call(ctx, caller, server, "ask", `{"url":"`+link+`"}`)
	return worked
}

// sleep is cancelled on its progress. The server reports once, so a second report is another caller's.
func (c *client) sleep(ctx context.Context, server string) bool {
	c.ledger.next()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var reports atomic.Int64
	caller := mcp.Caller{Progress: func(tool.Progress) {
		count := reports.Add(1)
		c.expect(count == 1, "it got %d reports of progress", count)
		cancel()
	}}
	got, worked := c.call(ctx, caller, server, "sleep", `{"ms":60000}`)
	c.expect(!worked, "a call that never ends got the reply %.40q", got)
	return reports.Load() > 0
}

func (c *client) touch(ctx context.Context, server string) bool {
	if c.isBystander() {
		server = sharedServer
	}
	c.ledger.next()
	_, worked := c.call(ctx, mcp.Caller{}, server, "touch", "{}")
	return worked
}

func (c *client) expect(holds bool, format string, args ...any) {
	if !holds {
		c.t.Errorf("client %d: %s", c.number, fmt.Sprintf(format, args...))
	}
}

func readme(server string) string { return "patchbay://" + server + "/test://readme" }

func (c *client) subscribe() {
	for _, server := range []string{ownServer, sharedServer} {
		// This may fail amid the faults. Once they have stopped, awaitUpdate shows whether it works.
		_ = c.work.Hub.Follow(Context(c.t), mcp.Caller{}, gate, readme(server), true)
	}
}

func (c *client) updates(server string) int {
	state, err := c.work.Hub.State(gate)
	if err != nil {
		return 0
	}
	return state.Followed[readme(server)]
}

func (c *client) awaitUpdate(server string, toucher *client) {
	before := c.updates(server)
	Eventually(c.t, fmt.Sprintf("client %d to hear of a change in %s", c.number, server), func() bool {
		toucher.touch(Context(c.t), server)
		return c.updates(server) > before
	})
}

func (c *client) awaitProcess(server string) int {
	pid := 0
	Eventually(c.t, fmt.Sprintf("client %d to reach %s", c.number, server), func() bool {
		pid = c.process(Context(c.t), server)
		return pid != 0
	})
	return pid
}

// checkOwnServer is for when the faults have stopped. It adds a call that must be recorded, and is asked a question.
func (c *client) checkOwnServer() {
	c.gatewayMayBeKilled = false
	c.expect(c.say(Context(c.t), ownServer), "a call failed after the faults")
	before := c.ledger.questions.Load()
	c.ask(Context(c.t), ownServer)
	c.expect(c.ledger.questions.Load() > before, "no question reached it")
}

func (c *client) awaitTool(name string) {
	Eventually(c.t, fmt.Sprintf("client %d to list %s", c.number, name), func() bool {
		_, _, err := c.work.Hub.AwaitTool(Context(c.t), gate, name)
		return err == nil
	})
}
