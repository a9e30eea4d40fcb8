//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/mcp"
)

func TestASubscriptionAndALogLevelOutlastTheServersRestart(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	c := m.gateway("{}")
	Equal(t, c.do("resources/subscribe", `{"uri":"test://readme"}`).Get("result").Raw, "{}")
	Equal(t, c.do("logging/setLevel", `{"level":"debug"}`).Get("result").Raw, "{}")

	restarts := []func(){
		func() { c.call("a_crash", "{}") },
		func() { m.Servers(UserFile, "a", m.Recorded("a", "-odd")) },
	}
	for _, restart := range restarts {
		before := len(m.Read("a"))
		restart()
		// No request of the client's prompts this.
		Eventually(t, "the new subscription", func() bool {
			return strings.Contains(m.Read("a")[before:], "debugging\nresources/subscribe test://readme")
		})
		c.call("a_touch", "{}")
		Equal(t, c.receives("notifications/resources/updated").Get("params.uri").Str, "test://readme")
		c.call("a_log", `{"text":"here","level":"debug"}`)
		Equal(t, c.receives("notifications/message").Get("params").Raw, `{"data":"here","level":"debug","logger":"a"}`)
	}
}

func TestALogLevelAndListsStartNoIdleServer(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	first := m.gateway("{}")
	first.toolNames()
	m.awaitRest("a", 1)
	Equal(t, first.close(), 0)
	before := len(m.Started("a"))

	c := m.gateway("{}")
	c.do("logging/setLevel", `{"level":"debug"}`)
	Contains(t, c.toolNames(), "a_echo")
	Contains(t, c.do("prompts/list", "{}").Raw, "a_greet")
	Contains(t, c.do("resources/list", "{}").Raw, "test://readme")
	Contains(t, c.do("resources/templates/list", "{}").Raw, "test://city")
	Equal(t, len(m.Started("a")), before)

	// The level holds from the server's first call.
	c.call("a_log", `{"text":"here","level":"debug"}`)
	c.receives("notifications/message")
	Contains(t, m.Read("a"), "debugging")
}

func TestUpdatesAndLogsReachOnlyTheirOwnModernClientOverHTTP(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	_, address := m.headlessGateway()
	entry := m.entryFor("--listen", address)
	mine := asClient(t, withQuery(entry, "?client=mine").Raw)
	other := asClient(t, withQuery(entry, "?client=other").Raw)
	Must(t, mine.Hub.Follow(Context(t), mcp.Caller{}, "gate", "test://readme", true))
	m.awaitText("a", "resources/subscribe test://readme")

	Call(t, other, "gate", "a_touch", "{}")
	Call(t, mine, "gate", "a_touch", "{}")
	updates := func() int { return mine.Snapshot().Servers[0].Followed["test://readme"] }
	Eventually(t, "the update", func() bool { return updates() > 0 })

	Lacks(t, postCall(withQuery(entry, "?client=mine"), "a_log", `{"text":"unasked"}`), "notifications/message")
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/logLevel":"warning"}`
	call := requestOf("tools/call", With(callOf("a_log", `{"text":"asked"}`), meta))
	_, body := post(withQuery(entry, "?client=mine"), call,
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "a_log")
	Contains(t, body, `{"data":"asked","level":"warning","logger":"a"}`, "logged")
	Equal(t, updates(), 1)

	mine.Close()
	m.awaitText("a", "resources/unsubscribe test://readme")
}

func TestASharedServersSubscriptionsAndLogLevelsStayWithEachClient(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	m.stopSharedAtEnd()
	m.ok("mcp", "share", "a")
	const readme = `{"uri":"test://readme"}`
	first := m.gateway("{}")
	second := m.gateway("{}")
	bystander := m.gateway("{}")
	bystander.call("a_echo", "{}")
	first.do("resources/subscribe", readme)
	second.do("resources/subscribe", readme)
	second.do("logging/setLevel", `{"level":"debug"}`)
	Equal(t, strings.Count(m.Read("a"), "resources/subscribe"), 1)
	Equal(t, first.close(), 0)

	bystander.call("a_touch", "{}")
	bystander.call("a_log", `{"text":"here","level":"debug"}`)
	Equal(t, second.receives("notifications/resources/updated").Get("params").Raw, readme)
	Equal(t, second.receives("notifications/message").Get("params.logger").Str, "a")
	Equal(t, bystander.close(), 0)
	Lacks(t, fmt.Sprint(bystander.notices()), "resources/updated", "notifications/message")
	Lacks(t, m.Read("a"), "resources/unsubscribe")

	Equal(t, second.close(), 0)
	m.awaitText("a", "resources/unsubscribe")
}

// notices returns the messages that no test has taken.
func (c *rpcClient) notices() []gjson.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.others)
}
