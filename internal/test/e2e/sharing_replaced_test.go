//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

// firstReplyOfAnother calls "s" until a process other than the given one answers.
func firstReplyOfAnother(t *testing.T, client *rpcClient, pid int) gjson.Result {
	t.Helper()
	var reply gjson.Result
	Eventually(t, "another process", func() bool {
		reply = client.call("s_whoami", "{}")
		return pidIn(reply) != 0 && pidIn(reply) != pid
	})
	return reply
}

func TestAClientIsToldWhenASettingHasReplacedItsProcess(t *testing.T) {
	cases := []struct {
		name        string
		sharedFirst bool
		change      func(machine, *rpcClient)
	}{
		{name: "shared", change: func(m machine, _ *rpcClient) { m.share("s") }},
		{
			name:        "no longer shared",
			sharedFirst: true,
			change:      func(m machine, _ *rpcClient) { m.ok("mcp", "share", "--off", "s") },
		},
		{
			name:        "edited",
			sharedFirst: true,
			change:      func(m machine, _ *rpcClient) { m.Servers(UserFile, "s", m.Recorded("events", "-odd")) },
		},
		{
			name:        "switched off and on",
			sharedFirst: true,
			change: func(m machine, client *rpcClient) {
				m.ok("mcp", "disable", "s")
				Eventually(m.T, "the new list", func() bool { return !strings.Contains(client.toolNames(), "s_") })
				m.ok("mcp", "enable", "s")
			},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t)
			m.Servers(UserFile, "s", m.Recorded("events"))
			if c.sharedFirst {
				m.share("s")
			}
			client := m.gateway("{}")
			first := client.call("s_whoami", "{}")
			Lacks(t, first.Raw, "afresh")

			c.change(m, client)
			Contains(t, firstReplyOfAnother(t, client, pidIn(first)).Raw, "started afresh")
			client.close()
		})
	}
}

func TestASubscriberFollowsAStoppedServerThatAnotherClientStarts(t *testing.T) {
	m := withShared(t)
	first := m.sharedPID()
	client := m.gateway("{}")
	Equal(t, client.do("resources/subscribe", `{"uri":"test://readme"}`).Get("result").Raw, "{}")
	m.ok("mcp", "stop", "s")

	next := m.sharedPID()
	Eventually(t, "the new subscription", func() bool {
		return strings.Count(m.Read("events"), "resources/subscribe") == 2
	})
	m.ok("mcp", "call", "s", "touch")
	Equal(t, client.receives("notifications/resources/updated").Get("params.uri").Str, "test://readme")
	Equal(t, m.Started("events"), []int{first, next})
	client.close()
}

func TestThePanelFollowsAStoppedServerThatAnotherClientStarts(t *testing.T) {
	m := withShared(t)
	term := m.open().sees("● ok")
	first := m.sharedPID()
	m.ok("mcp", "stop", "s")
	term.sees("○ idle")

	next := m.sharedPID()
	term.sees("● ok")
	Equal(t, m.Started("events"), []int{first, next})
	term.quit()
}
