//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/jsontext"
)

const toolsChanged = "notifications/tools/list_changed"

func TestGatewayPassesSchemasResultsAndErrorsUnchanged(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", With(m.Recorded("a", "-odd"), `"disabledTools": ["write"]`))
	m.Servers(ProjectFile, "repo", m.Recorded("repo"))
	through := m.gateway("{}")
	straight := direct(t, "-odd")

	// Only a tool's name changes on the way.
	listed := through.do("tools/list", "{}").Get("result.tools")
	own := straight.do("tools/list", "{}").Get("result.tools")
	for _, name := range []string{"echo", "odd_schema"} {
		original := own.Get(`#(name=="` + name + `")`).Raw
		Equal(t, listed.Get(`#(name=="a_`+name+`")`).Raw, strings.Replace(original, name, "a_"+name, 1))
	}
	for _, name := range []string{"echo", "fail", "refuse"} {
		const arguments = `{"text":"é","n":9007199254740993}`
		const outcome = "{result,error}"
		Equal(t, through.call("a_"+name, arguments).Get(outcome).Raw, straight.call(name, arguments).Get(outcome).Raw)
	}

	// A filtered tool and an untrusted server are out of reach.
	Lacks(t, listed.Raw, "a_write", "repo_")
	Equal(t, through.call("a_write", `{"text":"x"}`).Get("error.code").Int(), -32602)
	Equal(t, through.call("a_echo", `[]`).Get("error.code").Int(), -32602)
	Contains(t, textOf(through.call("repo_echo", "null")), "untrusted", "patchbay trust allow repo")

	Equal(t, through.close(), 0)
	Lacks(t, m.Read("a"), "write:")
	Equal(t, m.Read("repo"), "")
	Equal(t, running(m.Started("a")[0]), false)
}

func TestGatewayRoutesResourcesAndPrompts(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", Stdio())
	c := m.gateway("{}")
	read := func(uri string) gjson.Result { return c.do("resources/read", `{"uri":"`+uri+`"}`) }

	// With one server, addresses stay as they are.
	Contains(t, read("test://city/Oslo").Raw, "contents of test://city/Oslo")
	Equal(t, read("other://x").Get("error.code").Int(), -32002)
	Equal(t, c.do("resources/list", "{}").Get("result.resources.0.uri").Str, "test://readme")

	// With two that have the same addresses, each gets its server's prefix.
	m.Servers(UserFile, "a", Stdio(), "b", Stdio())
	c.receives("notifications/resources/list_changed")
	c.receives("notifications/prompts/list_changed")
	Contains(t, c.do("resources/list", "{}").Raw, `"patchbay://a/test://readme"`, `"patchbay://b/test://readme"`)
	Contains(t, c.do("resources/templates/list", "{}").Raw, `"patchbay://b/test://city/{name}"`)
	c.call("b_touch", "{}")
	Contains(t, read("patchbay://a/test://readme").Raw, "version 1")
	Contains(t, read("patchbay://b/test://readme").Raw, "version 2")
	Contains(t, read("test://readme").Get("error.message").Str, "the servers a, b each have")

	// Prompts and completions go to the right server.
	Contains(t, c.do("prompts/get", `{"name":"b_greet","arguments":{"name":"Lima"}}`).Raw, "Say hello to Lima")
	Equal(t, c.do("prompts/list", "{}").Get("result.prompts.#.name").Raw, `["a_greet","b_greet"]`)
	for _, ref := range []string{
		`{"type":"ref/prompt","name":"a_greet"}`,
		`{"type":"ref/resource","uri":"patchbay://a/test://city/{name}"}`,
	} {
		completion := c.do("completion/complete", `{"ref":`+ref+`,"argument":{"name":"name","value":"L"}}`)
		Contains(t, completion.Raw, `["Lagos", "Lima"]`)
	}
}

func TestGatewayPassesProgressCancellationAndQuestions(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	c := m.gateway(`{"elicitation":{}}`)

	// A call reports progress, and is cancelled.
	params := With(callOf("a_sleep", `{"ms":60000}`), `"_meta":{"progressToken":9007199254740993}`)
	id, _ := c.begin("tools/call", params)
	Contains(t, c.receives("notifications/progress").Raw, `"progressToken":9007199254740993`, `"total":2`, "half way")
	c.send(`"method":"notifications/cancelled","params":{"requestId":` + id + `}`)
	m.awaitText("a", "cancelled")

	// A question reaches the client, and its answer reaches the server.
	_, wait := c.begin("tools/call", callOf("a_ask", "{}"))
	question := c.receives("elicitation/create")
	Contains(t, question.Raw, "Who are you?", `{"name":{"type":"string"},"age":`)
	c.send(`"id":` + question.Get("id").Raw + `,"result":{"action":"accept","content":{"name":"Ada"}}`)
	Contains(t, textOf(wait()), `"accept"`, `"name":"Ada"`)

	// This client takes no links.
	Contains(t, textOf(c.call("a_ask", `{"url":"https://example.com"}`)), "decline")

	// The cancelled request has had no reply.
	c.mu.Lock()
	defer c.mu.Unlock()
	Equal(t, c.waiting[id] != nil, true)
}

// gatedServer defines a server that starts only once the file "go" exists.
func (m machine) gatedServer() string {
	const gated = `until [ -e "$0" ]; do sleep 0.05; done; exec "$@"`
	args := jsontext.List([]string{"-c", gated, m.Path("go"), testBinary(m.T), testserver.Word})
	return `{"command": "sh", "args": ` + args + `}`
}

func TestGatewayWaitsForASlowServerIfItsClientListsOnlyOnce(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "slow", m.gatedServer())
	c := m.gateway("{}")
	const asCodex = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"codex-mcp-client","version":"1"},` +
		`"io.modelcontextprotocol/clientCapabilities":{}}}`
	_, wait := c.begin("tools/list", asCodex)
	// No other list waits longer than this one.
	Equal(t, c.do("prompts/list", "{}").Get("result.prompts").Raw, "[]")
	m.Write("go", "")
	Contains(t, wait().Raw, "slow_echo")
}

func TestGatewayAnnouncesSlowServersAndNewTools(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "quick", Stdio(), "slow", m.gatedServer())

	c := m.gateway("{}")
	first := c.toolNames()
	Contains(t, first, "quick_echo")
	Lacks(t, first, "slow_echo")

	m.Write("go", "")
	c.receives(toolsChanged)
	Contains(t, c.toolNames(), "slow_echo")

	c.call("quick_grow", `{"definition":{"name":"new one","inputSchema":{"type":"object"}}}`)
	c.receives(toolsChanged)
	Contains(t, c.toolNames(), "quick_new_one_h")
}

func TestGatewayWorksAfterALoginWithNoRestart(t *testing.T) {
	m := newMachine(t)
	m.withIssuer()
	c := m.gateway("{}")
	Lacks(t, c.toolNames(), "tracker_")
	refused := c.call("tracker_whoami", "{}")
	Equal(t, refused.Get("result.isError").Bool(), true)
	Contains(t, textOf(refused), "patchbay mcp login tracker")

	m.logIn(m.byPaste, "tracker", "--no-browser")
	c.receives(toolsChanged)
	name := gjson.Get(c.toolNames(), `#(%"tracker_*")`).Str
	answer := c.call(name, "{}")
	Equal(t, answer.Get("result.content").IsArray(), true)
	Equal(t, answer.Get("result.isError").Bool(), false)
}

func TestGatewayDoesNotRecurse(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile,
		"a", m.Recorded("a"),
		"plain", fmt.Sprintf(`{"command": %q, "args": ["gateway"]}`, m.binary),
		"wrapped", fmt.Sprintf(`{"command": "sh", "args": ["-c", "exec \"$0\" gateway", %q]}`, m.binary))

	c := m.gateway("{}")
	Lacks(t, c.toolNames(), "plain_", "wrapped_")
	Contains(t, textOf(c.call("plain_a_echo", "{}")), "patchbay's own gateway")
	Contains(t, textOf(c.call("wrapped_a_echo", "{}")), "would go on for ever")
	Equal(t, len(m.Started("a")), 1)
}

func TestGatewayAnswersWhatAScriptPipesIn(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", Stdio())
	unterminated := strings.TrimSuffix(callLine("x", "a_sleep", `{"ms":50}`), "\n")

	got := m.pipe("not json\r\n\n"+unterminated, "gateway")

	Equal(t, got.code, 0)
	Contains(t, got.out, "-32700", `"id":"x"`, "awake")
}

func TestGatewaySaysWhyAServerIsLeftOut(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", Stdio(), "broken", `{"command": "no-such-program"}`)
	cmd := m.command("gateway")
	stderr := m.keepStderr(cmd)
	dialRPC(t, cmd, "{}")
	m.awaitText(stderr, `Left out: server "broken" failed`)
}

func TestGatewayLosesAndCrossesNoneOfAThousandCalls(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s0", Stdio(), "s1", Stdio())
	c := m.gateway("{}")
	var waits []func() gjson.Result
	for i := range 1000 {
		_, wait := c.begin("tools/call", callOf(fmt.Sprintf("s%d_say", i%2), fmt.Sprintf(`{"text":"%d"}`, i)))
		waits = append(waits, wait)
	}
	for i, wait := range waits {
		Equal(t, textOf(wait()), fmt.Sprint(i))
	}
}

func TestPrintedEntriesAreReadBackAsTheirClientsReadThem(t *testing.T) {
	m := newMachine(t)
	for client, file := range map[string]string{
		"Claude Code": ".claude.json",
		"cursor":      ".cursor/mcp.json",
		"vscode":      ".config/Code/User/mcp.json",
		"codex":       ".codex/config.toml",
		"gemini-cli":  ".gemini/settings.json",
	} {
		m.Write("home/"+file, m.ok("gateway", "--print-config", client))
	}
	got := m.pipe("", "mcp", "import")
	Equal(t, strings.Count(got.out+got.err, "patchbay's own gateway"), 5)

	// The entries for HTTP have each client's own keys, and the same token.
	gemini := gjson.Get(m.ok("gateway", "--print-config", "gemini", "--listen", "8765"), "mcpServers.patchbay")
	Equal(t, gemini.Get("httpUrl").Str, "http://127.0.0.1:8765/mcp")
	var codex map[string]map[string]struct {
		Headers map[string]string `toml:"http_headers"`
	}
	Must(t, toml.Unmarshal([]byte(m.ok("gateway", "--print-config", "codex", "--listen", "8765")), &codex))
	Equal(t, codex["mcp_servers"]["patchbay"].Headers["Authorization"], gemini.Get("headers.Authorization").Str)
	Contains(t, m.exits(2, "gateway", "--print-config", "emacs").err, "claude-code, cursor")
	Contains(t, m.exits(2, "gateway", "--print-config", "cursor", "--listen", "0").err, "needs the port")
}

func TestGatewayAnnouncesAListThatCameLate(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "quick", Stdio(), "slow", Stdio("-prompts-after", m.Path("go")))
	c := m.gateway("{}")
	Equal(t, c.do("prompts/list", "{}").Get("result.prompts.#.name").Raw, `["quick_greet"]`)
	m.Write("go", "")
	c.receives("notifications/prompts/list_changed")
	Equal(t, c.do("prompts/list", "{}").Get("result.prompts.#.name").Raw, `["quick_greet","slow_greet"]`)
}

func TestGatewayKeepsQuestionsAndSubscriptionsApart(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"))
	c := m.gateway("{}")
	newest := func(params string) string {
		return With(params, `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`)
	}

	// Three questions wait beside a long call. One of them is answered, and only once.
	c.begin("tools/call", newest(callOf("a_sleep", `{"ms":60000}`)))
	m.awaitText("a", "sleeping")
	var states []string
	for range 3 {
		states = append(states, c.do("tools/call", newest(callOf("a_ask", "{}"))).Get("result.requestState").Raw)
	}
	const responses = `"inputResponses":{"question":{"action":"accept","content":{"name":"Ada"}}}`
	answer := With(callOf("a_ask", "{}"), `"requestState":`+states[1]+`,`+responses)
	Contains(t, textOf(c.do("tools/call", newest(answer))), "Ada")
	Equal(t, c.do("tools/call", newest(answer)).Get("error.code").Int(), -32602)

	// Of two subscriptions, the one that asked for tools hears of a new tool.
	c.toolNames()
	first, _ := c.begin("subscriptions/listen", newest(`{"notifications":{"toolsListChanged":true}}`))
	c.begin("subscriptions/listen", newest(`{"notifications":{"promptsListChanged":true}}`))
	c.receives("notifications/subscriptions/acknowledged")
	c.receives("notifications/subscriptions/acknowledged")
	c.call("a_grow", `{"definition":{"name":"sloppy"}}`)
	// One of the two notices is for the handshake of the older revision.
	Contains(t, c.receives(toolsChanged).Raw+c.receives(toolsChanged).Raw, `subscriptionId":`+first)
	Contains(t, c.call("a_sloppy", "{}").Get("error.message").Str, "boom")
}
