//go:build linux

package e2e

import (
	"strings"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

const otherProject = "home/src/blog"

// okIn runs a command in a folder.
func (m machine) okIn(folder string, args ...string) {
	m.T.Helper()
	cmd := m.command(args...)
	cmd.Dir = m.Path(folder)
	Must(m.T, cmd.Run())
}

func TestWithdrawingASharedServerSparesOthersOfItsName(t *testing.T) {
	cases := []struct{ name, command, otherFile string }{
		{name: "revoked, beside another project's", command: "trust revoke", otherFile: otherProject + "/.mcp.json"},
		{name: "revoked, beside the person's own", command: "trust revoke", otherFile: UserFile},
		{name: "denied, beside the person's own", command: "trust deny", otherFile: UserFile},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t)
			m.Write(otherProject+"/.git/HEAD", "")
			m.Servers(c.otherFile, "s", Stdio())
			m.Servers(ProjectFile, "s", Stdio())
			m.ok("trust", "allow", "s")
			m.share("s")
			m.okIn(otherProject, "mcp", "share", "s")
			withdrawn := m.sharedPID()
			other := int(m.whoamiIn(otherProject).Get("pid").Int())

			m.ok(append(strings.Fields(c.command), "s")...)
			Equal(t, running(withdrawn), false)
			Equal(t, running(other), true)
		})
	}
}

func TestConfiningASharedServerEndsItsProcessesInEveryProject(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	m.Servers(UserFile, "s", With(m.Recorded(startsFile), `"env": {"ROOT": "${workspaceFolder}"}`))
	m.share("s")
	const namesakes = "home/src/wiki"
	m.Write(namesakes+"/.git/HEAD", "")
	m.Servers(namesakes+"/.mcp.json", "s", Stdio())
	m.okIn(namesakes, "trust", "allow", "s")
	m.okIn(namesakes, "mcp", "share", "s")
	namesake := int(m.whoamiIn(namesakes).Get("pid").Int())
	Equal(t, running(namesake), true)
	m.Write(otherProject+"/.git/HEAD", "")
	elsewhere := int(m.whoamiIn(otherProject).Get("pid").Int())
	here := m.sharedPID()
	client := m.gateway("{}")
	Equal(t, pidIn(client.call("s_whoami", "{}")), here)

	m.ok("mcp", "confine", "s")
	Equal(t, running(here), false)
	Equal(t, running(elsewhere), false)
	Equal(t, running(namesake), true)
	Eventually(t, "the confined process", func() bool {
		return strings.Contains(textOf(client.call("s_whoami", "{}")), "/confined/s-")
	})
	Equal(t, m.Started(startsFile), []int{elsewhere, here})
}

func TestASubscriptionDoesNotStartAStoppedServerAgain(t *testing.T) {
	m := withShared(t)
	first := m.sharedPID()
	client := m.gateway("{}")
	Equal(t, client.do("resources/subscribe", `{"uri":"test://readme"}`).Get("result").Raw, "{}")
	m.ok("mcp", "stop", "s")
	// Nothing marks a start that does not happen, so this gives one the time that it would take.
	time.Sleep(time.Second)
	Equal(t, m.Started("events"), []int{first})

	next := pidIn(client.call("s_whoami", "{}"))
	Equal(t, m.Started("events"), []int{first, next})
	Equal(t, strings.Count(m.Read("events"), "resources/subscribe"), 2)
}
