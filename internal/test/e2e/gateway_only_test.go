//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

// headlessGateway runs `patchbay gateway --listen` until the test ends, and returns it with its address.
func (m machine) headlessGateway(args ...string) (*exec.Cmd, string) {
	m.T.Helper()
	cmd := m.command(append([]string{"gateway", "--listen", "0"}, args...)...)
	endsInOrder(cmd)
	stderr := m.keepStderr(cmd)
	Must(m.T, cmd.Start())
	m.T.Cleanup(func() { _ = cmd.Wait() })
	m.awaitText(stderr, "/mcp")
	return cmd, loopbackAddress(m.Read(stderr))
}

func (m machine) entryFor(args ...string) gjson.Result {
	m.T.Helper()
	config := m.ok(append([]string{"gateway", "--print-config", "claude-code"}, args...)...)
	return gjson.Get(config, "mcpServers.patchbay")
}

// withQuery returns an entry with more at the end of its URL.
func withQuery(entry gjson.Result, more string) gjson.Result {
	address := entry.Get("url")
	return gjson.Parse(strings.Replace(entry.Raw, address.Raw, fmt.Sprintf("%q", address.Str+more), 1))
}

func TestOnlyKeepsOtherServersStoppedAndOutOfReach(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"), "b", m.Recorded("b"), "c", Stdio())
	c := dialRPC(t, m.command("gateway", "--only", "a", "--only", "c"), "{}")
	Contains(t, c.toolNames(), `"a_echo"`, `"c_echo"`)
	for _, list := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		Lacks(t, c.do(list, "{}").Raw, `"b_`, "patchbay://b/")
	}

	const argument = `"argument":{"name":"name","value":"L"}`
	routes := []struct{ method, params, refusal string }{
		{method: "tools/call", params: callOf("b_echo", "{}"), refusal: "--only leaves it out"},
		{method: "prompts/get", params: `{"name":"b_greet"}`, refusal: "--only leaves it out"},
		{method: "resources/read", params: `{"uri":"patchbay://b/test://readme"}`, refusal: "has no server"},
		{method: "resources/subscribe", params: `{"uri":"patchbay://b/test://readme"}`, refusal: "has no server"},
		{
			method:  "completion/complete",
			params:  `{"ref":{"type":"ref/prompt","name":"b_greet"},` + argument + `}`,
			refusal: "--only leaves it out",
		},
		{
			method:  "completion/complete",
			params:  `{"ref":{"type":"ref/resource","uri":"patchbay://b/test://city/{name}"},` + argument + `}`,
			refusal: "has no server",
		},
	}
	for _, route := range routes {
		Contains(t, c.do(route.method, route.params).Raw, route.refusal)
	}
	Contains(t, c.call("b_echo", "{}").Raw, "name it with --only too")

	// A change to the files lets no other server in.
	m.Servers(UserFile, "a", m.Recorded("a"), "b", m.Recorded("b", "-odd"), "d", m.Recorded("d"))
	Eventually(t, "the new list", func() bool { return !strings.Contains(c.toolNames(), "c_echo") })
	Lacks(t, c.toolNames(), "b_", "d_")
	Equal(t, c.close(), 0)
	Equal(t, m.Read("b")+m.Read("d"), "")
}

func TestOnlyChangesNoToolsName(t *testing.T) {
	m := newMachine(t)
	// The tool "b_c" of the server "a" yields to whatever the server "a_b" may have.
	m.Write("tools.json", `[{"name":"b_c","inputSchema":{"type":"object"}}]`)
	m.Servers(UserFile, "a", Stdio("-tool-file", m.Path("tools.json")), "a_b", Stdio())
	name := gjson.Get(m.gateway("{}").toolNames(), "0").Raw
	Equal(t, name == `"a_b_c"`, false)
	Equal(t, dialRPC(t, m.command("gateway", "--only", "a"), "{}").toolNames(), "["+name+"]")
}

func TestOnlyIsCheckedAndIsInEveryEntry(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "first", m.Recorded("first"), "second", Stdio())
	for _, mode := range []string{"", "--listen 0", "--print-config cursor", "--print-config cursor --listen 8765"} {
		run := m.exits(2, strings.Fields("gateway --only frist "+mode)...)
		Contains(t, run.err, `there is no server "frist"`, "first, second")
		Equal(t, run.out, "")
	}
	for _, client := range []string{"claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"} {
		args := []string{"gateway", "--print-config", client, "--only", "first", "--only", "second"}
		Contains(t, strings.Join(strings.Fields(m.ok(args...)), ""), `"--only","first","--only","second"`)
		if client != "claude-desktop" {
			Contains(t, m.ok(append(args, "--listen", "8765")...), "/mcp?only=first&only=second")
		}
	}
	Equal(t, m.Read("first"), "")
}

func TestAnEntryForHTTPGetsOnlyItsServers(t *testing.T) {
	m := newMachine(t)
	remote, listener := m.Listen(testserver.Options{})
	m.Servers(UserFile, "a", Stdio(), "b", Stdio(), "remote", Remote(listener.URL))
	_, address := m.headlessGateway("--only", "a", "--only", "b")
	limited := withQuery(m.entryFor("--listen", address, "--only", "a"), "&client=same")
	whole := withQuery(m.entryFor("--listen", address), "?client=same")

	Contains(t, postCall(whole, "b_say", `{"text":"reached"}`), "reached")
	Contains(t, postCall(limited, "a_say", `{"text":"reached"}`), "reached")
	Contains(t, postCall(limited, "b_say", `{"text":"reached"}`), "--only leaves it out")
	Contains(t, postCall(whole, "remote_say", `{"text":"reached"}`), "--only leaves it out")
	Contains(t, postCall(withQuery(whole, "&only=remote"), "remote_say", "{}"), "started for only a, b")
	Contains(t, postCall(withQuery(whole, "&only=a;b"), "b_say", "{}"), "cannot be read")
	Equal(t, len(remote.Requests()), 0)
}

func TestGatewayListensWithNoPanelBehindTheSameGuards(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	cmd, address := m.headlessGateway()
	entry := m.entryFor("--listen", address)
	handshake := requestOf("initialize", initializeParams("2025-11-25", "{}"))
	guards := []struct {
		header, value string
		status        int
	}{
		{header: "Accept", value: "application/json", status: http.StatusOK},
		{header: "Authorization", value: "Bearer wrong", status: http.StatusUnauthorized},
		{header: "Origin", value: "https://page.example", status: http.StatusForbidden},
		{header: "Host", value: "page.example", status: http.StatusForbidden},
	}
	for _, guard := range guards {
		status, _ := post(entry, handshake, guard.header, guard.value)
		Equal(t, status, guard.status)
	}
	status, body := post(withQuery(entry, "?only=nobody"), handshake)
	Equal(t, status, http.StatusBadRequest)
	Contains(t, body, "there is no server")
	Contains(t, m.exits(1, "gateway", "--listen", address).err, "may have that port")
	Contains(t, postCall(withQuery(entry, "?client=x"), "a_say", `{"text":"reached"}`), "reached")

	Must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait() // The exit code is that of the signal.
	for _, pid := range m.Started("a") {
		Equal(t, running(pid), false)
	}
}

func TestAGatewayThatListensRunsNoServerOfItsOwn(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", With(m.Recorded("a"), `"startWithClient": true`))
	m.ok("mcp", "list")
	_, address := m.headlessGateway()
	entry := withQuery(m.entryFor("--listen", address), "?client=x")
	Contains(t, postCall(entry, "a_say", `{"text":"reached"}`), "reached")
	// One process was for the list, and one is the client's.
	Equal(t, len(m.Started("a")), 2)
}
