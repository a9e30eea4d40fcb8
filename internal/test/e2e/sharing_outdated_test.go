//go:build linux

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

// withSharedSecret shares a server "s" whose entry names the stored secret TOKEN.
func withSharedSecret(t *testing.T) machine {
	m := newMachine(t)
	m.Servers(UserFile, "s", With(Stdio(), `"env": {"TOKEN": "${TOKEN}"}`))
	Equal(t, m.pipe("the first value", "secret", "set", "TOKEN").code, 0)
	m.share("s")
	return m
}

func TestAnOutdatedSharedProcessIsGoneBeforeItsSuccessorStarts(t *testing.T) {
	changes := map[string]func(machine){
		"entry": func(m machine) {
			m.Servers(UserFile, "s", With(Stdio(), `"env": {"TOKEN": "${TOKEN}", "MODE": "new"}`))
		},
		"secret": func(m machine) { Equal(m.T, m.pipe("the second value", "secret", "set", "TOKEN").code, 0) },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			m := withSharedSecret(t)
			old := m.sharedPID()
			change(m)
			Lacks(t, m.exits(0, "mcp", "call", "s", "whoami").err, "a process of its own")
			Equal(t, running(old), false)
		})
	}
}

func TestAnOutdatedSharedProcessEndsWithItsLastCaller(t *testing.T) {
	m := withSharedSecret(t)
	first := m.gateway("{}")
	second := m.gateway("{}")
	old := pidIn(first.call("s_whoami", "{}"))
	Equal(t, pidIn(second.call("s_whoami", "{}")), old)

	Equal(t, m.pipe("the second value", "secret", "set", "TOKEN").code, 0)
	renewed := m.sharedPID()
	Eventually(t, "the end of the old process", func() bool { return !running(old) })
	Equal(t, m.sharedPID(), renewed)
}

func TestASharedProcessIsNotOutdatedByAnotherShellOrProject(t *testing.T) {
	m := withSharedSecret(t)
	m.Servers(UserFile, "s", With(Stdio(), `"env": {"TOKEN": "${TOKEN}"}, "envFile": "${workspaceFolder}/.env"`))
	m.Write(Project+"/.env", "PLACE=here\n")
	m.Write("other/.env", "PLACE=there\n")
	first := m.sharedPID()

	Equal(t, m.withVariables("TOKEN=this shell's own").sharedPID() == first, false)
	Equal(t, int(m.whoamiIn("other").Get("pid").Int()) == first, false)
	Equal(t, m.sharedPID(), first)
}

func TestDeletingASecretEndsOnlyTheSharedProcessesThatNameIt(t *testing.T) {
	m := withSharedSecret(t)
	Equal(t, m.pipe("another value", "secret", "set", "OTHER").code, 0)
	pid := m.sharedPID()
	m.ok("secret", "delete", "OTHER")
	Equal(t, running(pid), true)
	m.ok("secret", "delete", "TOKEN")
	Equal(t, running(pid), false)
}
