//go:build interop

package e2e

import (
	"os"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

// keyringMachine is a machine whose programs all find a real keyring.
func keyringMachine(t *testing.T) machine {
	m := newMachine(t)
	m.withGnomeKeyring()
	return m
}

func (m machine) lockKeyring() {
	collections := []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login"}
	service := m.bus().Object(secretService, "/org/freedesktop/secrets")
	// The daemon sometimes takes a connection's first call before it knows the caller, and would then lock nothing.
	Must(m.T, service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Err)
	var locked []dbus.ObjectPath
	var prompt dbus.ObjectPath
	Must(m.T, service.Call("org.freedesktop.Secret.Service.Lock", 0, collections).Store(&locked, &prompt))
	Equal(m.T, locked, collections)
}

func TestInteropSealedSecret(t *testing.T) {
	m := keyringMachine(t)
	everything := `{"command": ` + jsontext.Quote(peer(t, "mcp-server-everything")) + `}`
	m.Servers(UserFile, "named", With(everything, `"env": {"GIVEN": "${PEM:-default}"}`), "other", everything)
	given := func() string { return gjson.Get(m.ok("mcp", "call", "named", "get-env"), "GIVEN").Str }

	Contains(t, m.setSecret("PEM", samplePEM), "sealed under your keyring", "dcode cannot read it")
	Equal(t, given(), samplePEM)
	Lacks(t, m.ok("mcp", "call", "other", "get-env"), "line of the key")
	term := m.open("mcp", "call", "named", "get-env").sees("[masked PEM]")
	Equal(t, term.wait(), 0)
	Lacks(t, term.output(), "line of the key")
	before, err := os.ReadFile(m.Home().SecretsFile())
	Must(t, err)
	Lacks(t, string(before), "line of the key")

	// What needs no value works while the keyring is locked, and the rest says so.
	m.lockKeyring()
	Contains(t, m.ok("secret", "list"), "PEM", "sealed")
	Contains(t, m.ok("mcp", "config"), ".mcp.json")
	m.ok("mcp", "call", "other", "get-env")
	Contains(t, m.exits(1, "mcp", "call", "named", "get-env").err, "the secret PEM is sealed", "keyring is locked")
	Contains(t, m.pipe("new", "secret", "set", "PEM").err, "was not stored", "keyring is locked")

	m.Env = append(m.Env, "DBUS_SESSION_BUS_ADDRESS=")
	Contains(t, m.exits(1, "mcp", "call", "named", "get-env").err, "this session has no keyring")
	after, err := os.ReadFile(m.Home().SecretsFile())
	Must(t, err)
	Equal(t, after, before)
	_, err = os.Stat(m.Path(DotEnv))
	Equal(t, os.IsNotExist(err), true)
}

func TestInteropSealedSecretsApplyLive(t *testing.T) { keyringMachine(t).checkSecretsApplyLive() }

func TestInteropAnIdleServerLeavesTheKeyringShut(t *testing.T) {
	m := keyringMachine(t)
	m.withServerThatNames("${PLACE}")
	m.setSecret("PLACE", "behind the clock")
	first := m.gateway("{}")
	Contains(t, first.toolNames(), "named_whoami")
	first.close()

	m.lockKeyring()
	second := m.gateway("{}")
	Contains(t, second.toolNames(), "named_whoami")
	Contains(t, second.call("named_whoami", "{}").Raw, "keyring is locked")
}

func TestInteropSealedSecretsStayFromTheAgent(t *testing.T) {
	keyringMachine(t).checkSecretsStayFromTheAgent()
}

func TestInteropThePickerSealsAKey(t *testing.T) {
	m := keyringMachine(t)
	m.withGuardedGroq()
	term := m.chat().say("/model groq:large").sees("The key for groq", "dcode cannot")
	term.say(pickerKey).sees("groq:large · manual", "sealed under your keyring")
	term.say("hello").sees("You said: hello", idle)
	term.quit()
	Lacks(t, term.output(), "Zq8")
	Contains(t, m.ok("-n", "again", "-M", "groq:large"), "You said: again")

	m.lockKeyring()
	Contains(t, m.exits(1, "-n", "again", "-M", "groq:large").err, "keyring is locked")
}

func TestInteropThePanelFollowsASealedSecret(t *testing.T) {
	keyringMachine(t).checkThePanelFollowsASecret()
}
