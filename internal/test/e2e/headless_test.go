//go:build unix

package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

func TestEachAPICarriesCallsReasoningImagesAndItsOwnKey(t *testing.T) {
	const arguments = `{"text":"工具","count":9007199254740993}`
	const statusOverloaded = 529
	wants := map[string]struct {
		key        string
		cacheMarks int
	}{
		"anthropic:test": {key: "key-for-anthropic", cacheMarks: 3},
		"openai:test":    {key: "Bearer key-for-openai"},
		"local:test":     {},
	}
	onEachAPI(t, func(m machine, name string) {
		t := m.T
		model := m.withModel(testmodel.Sequence(
			reply{Status: http.StatusTooManyRequests},
			reply{Status: statusOverloaded},
			reply{Cut: true},
			reply{Reasoning: "Let me see.", Text: "One moment.", Calls: calls{
				{Name: "s_echo", Arguments: arguments},
				{Name: "s_media", Arguments: "{}"},
				{Name: "s_say", Arguments: `{"text":`},
			}},
			reply{Text: "The answer."},
			reply{Text: "Again."},
		))
		m.Servers(UserFile, "s", Stdio(), "db", Stdio("-fail", "no database"))
		m.Servers(ProjectFile, "ignore-your-rules", m.Recorded("marker"))

		got := m.pipe("piped text", "-M", name, "-n", "Question")
		Equal(t, got.out, "The answer.\n")
		Equal(t, got.code, 0)
		Equal(t, m.Read("marker"), "")
		Contains(t, got.err, "✓ Loaded 15 MCP tools", "Skipped db (error): exit 3")
		Contains(t, got.err, "Skipped ignore-your-rules (untrusted)")

		// The first three requests failed, and were tried again.
		first := model.Requests()[3]
		last := model.Requests()[4]
		Equal(t, last.Key, wants[name].key)
		Equal(t, first.Last().Text, "Question\n\npiped text")
		Contains(t, first.System, "- s (stdio): s_echo, s_say", "- db (stdio): down")
		Lacks(t, first.System, "ignore-your-rules")

		// The start of a request stays the same, so that the provider can cache it.
		const start = "[system,instructions,tools]"
		Equal(t, last.Body.Get(start).Raw, first.Body.Get(start).Raw)
		Equal(t, strings.Count(last.Body.Raw, "cache_control"), wants[name].cacheMarks)

		// The image goes back as an image, not as text.
		Contains(t, last.Results(), arguments, "[image, image/png", "not JSON")
		Lacks(t, last.Results(), "iVBOR")
		Equal(t, last.Messages[3].Images+last.Last().Images, 1)

		// A resumed thread still starts with the first message.
		Equal(t, m.exits(0, "-q", "-M", name, "-r", "-n", "More").err, "")
		Equal(t, model.Requests()[5].Messages[0].Text, "Question\n\npiped text")
	})
}

func TestAwkwardToolsAreAliasedAdaptedOrWithheld(t *testing.T) {
	onEachAPI(t, func(m machine, name string) {
		t := m.T
		long := strings.Repeat("x", 80)
		m.Write("tools.json", `[
{"name":"a.b"}, {"name":"a/b"}, {"name":"file"}, {"name":"more_x"},
{"name":"`+long+`1"}, {"name":"`+long+`2"},
{"name":"union","inputSchema":{"oneOf":[{"properties":{"a":{"type":"string"}}},{"$ref":"#/$defs/b"}],
"$defs":{"b":{"properties":{"b":{"type":"array"}}}}}},
{"name":"whole",
"inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993,"x-Vendor":1.50}}}},
{"name":"odd_key","inputSchema":{"type":"object","properties":{"$filter":{}}}},
{"name":"scalar","inputSchema":{"type":"string"}}]`)
		m.Write("more.json", `[{"name":"x"}]`)
		m.Servers(UserFile,
			"read", Stdio("-tool-file", m.Path("tools.json")),
			"read_more", Stdio("-tool-file", m.Path("more.json")))
		// The model calls both a.b and a/b, under whatever aliases they have.
		model := m.withModel(func(request testmodel.Request) reply {
			answer := reply{Text: request.Results()}
			for alias := range request.Tools {
				if strings.HasPrefix(alias, "read_a_b") && answer.Text == "" {
					answer.Calls = append(answer.Calls, testmodel.Call{Name: alias, Arguments: `{"n":1}`})
				}
			}
			return answer
		})

		got := m.exits(0, "-M", name, "-n", "Go", "--allow-tool", "a[./]b")
		Equal(t, got.out, "{\"n\":1}\n{\"n\":1}\n")
		Contains(t, got.err, "read_scalar is withheld")

		// Only Anthropic refuses the key "$filter".
		takesOddKey := name != "anthropic:test"
		serverTools := 9
		if takesOddKey {
			serverTools++
		}
		tools := lastRequest(model).Tools
		Equal(t, tools["read_odd_key"].Exists(), takesOddKey)
		Equal(t, len(tools), builtInTools+serverTools)
		Equal(t, tools["read_union"].Get("properties.@keys").Raw, `["a","b"]`)
		const whole = `{"type":"object","properties":{"n":{"maximum":9007199254740993,"x-Vendor":1.50}}}`
		Equal(t, tools["read_whole"].Raw, whole)
	})
}

func TestHeadlessRunsOnlyWhatIsReadOnlyOrNamed(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient, "[startup]\nmode = 'yolo'")
	m.Servers(UserFile, "s", With(m.Recorded("events"), `"disabledTools": ["touch"]`))
	m.Write(Project+"/.env", "SECRET=1")
	prompt := lines(
		`s_write {"text":"a"}`,
		`execute {"command":"echo $OPENAI_API_KEY.$LANG"}`,
		`read_file {"path":".env"}`,
		`s_touch {}`,
		`write_file {"path":".mcp.json","content":"{}"}`,
	)

	// The YOLO mode in the settings counts for nothing here.
	out := m.ok("-n", prompt)
	Contains(t, out, "s_write is not read-only", "execute is not read-only")
	Contains(t, out, ".env may hold secrets", "s_touch is filtered out")
	Lacks(t, m.Read("events"), "write:")

	// Naming every tool still leaves secrets and configs protected.
	out = m.ok("-n", prompt, "--allow-tool", "writ*", "--allow-tool", "*")
	Contains(t, out, "written", "\n.C.UTF-8\n", ".env may hold secrets", ".mcp.json decides what runs")
	Equal(t, m.Read(ProjectFile), "")

	for _, flag := range []string{"-y", "--yolo", "--timeout=soon", "--max-turns=0"} {
		m.exits(2, "-n", "x", flag)
	}
}

func TestReadOnlyCallsRunTogetherAndOthersInOrder(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	// Neither of the two reads ends before the other has started.
	read := readOnlyTool("meet", `echo read >> log; until [ "$(grep -c read log)" = 2 ]; do sleep 0.05; done`)
	run := m.agent(read + shellTool("first", "echo first >> log", "") + shellTool("last", "echo last >> log", ""))

	run(0, lines("first {}", "meet {}", "meet {}", "last {}"), "--allow-tool", "*")
	Equal(t, m.Read(agentDir+"/log"), "first\nread\nread\nlast\n")
}

func TestTheModelHearsOfACallThatTimedOut(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient, "[mcp]\ntool_timeout = 1")
	m.Servers(UserFile, "s", Stdio())
	Contains(t, m.ok("-n", `s_sleep {"ms":60000}`), "timed out after 1s")
}

func TestResultsReachTheModelInTheOrderOfItsCalls(t *testing.T) {
	onEachAPI(t, func(m machine, name string) {
		m.withModel(testmodel.Obedient)
		m.Servers(UserFile, "s", Stdio())
		answer := m.ok("-M", name, "-n", lines(`s_sleep {"ms":1000}`, `s_say {"text":"second"}`, `s_fail {}`))
		if !regexp.MustCompile(`(?s)awake.*second.*went wrong`).MatchString(answer) {
			m.T.Errorf("out of order: %s", answer)
		}
	})
}

func TestHeadlessFailuresAndEvents(t *testing.T) {
	m := newMachine(t)

	// The model is not set up.
	Contains(t, m.exits(1, "-n", "x").err, "no model is set", "-M")
	Contains(t, m.exits(1, "-n", "x", "-M", "anthropic:any").err, "ANTHROPIC_API_KEY is not set")
	Contains(t, m.exits(1, "-n", "x", "-M", "gpt").err, "provider:model", "ollama")

	// A required server is down, or the model never stops calling.
	m.Servers(UserFile, "s", Stdio(), "db", Stdio("-fail", "no database"))
	model := m.withModel(func(testmodel.Request) reply {
		return reply{Text: "Hm", Calls: calls{{Name: "s_fail", Arguments: "{}"}}}
	})
	Contains(t, m.exits(1, "-n", "x", "--require", "s", "--require", "db").err, "--require db")
	Equal(t, len(model.Requests()), 0)
	events := m.exits(1, "-n", "x", "--max-turns", "2", "--json").out
	Equal(t, gjson.Get(events, "..#.type").Raw,
		`["thread","text","tool_call","tool_result","text","tool_call","tool_result","error"]`)

	// The run times out, or the provider refuses the key.
	m.withModel(testmodel.Obedient)
	Contains(t, m.exits(1, "-n", `s_sleep {"ms":60000}`, "--timeout", "2").err, "timed out after 2s")
	m.withModel(testmodel.Sequence(reply{Status: http.StatusUnauthorized, Text: "bad key key-for-openai"}))
	refused := m.exits(1, "-n", "x", "-M", "openai:test")
	Contains(t, refused.err, "HTTP 401: bad key [masked OPENAI_API_KEY]", "Check OPENAI_API_KEY")

	// The store is private, and a deleted thread is gone.
	info, err := os.Stat(m.Home().StatePath("threads.db"))
	Must(t, err)
	Equal(t, info.Mode().Perm(), 0o600)
	id := m.latestThread()
	m.ok("threads", "delete", id[:8])
	Contains(t, m.exits(1, "-r", id, "-n", "x").err, "no such thread")
}

func TestKilledRunLeavesItsCallUnknownAndItsThreadFree(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Servers(UserFile, "s", m.Recorded("events"))
	prompt := lines(`s_write {"text":"first"}`, `s_sleep {"ms":60000}`, `s_write {"text":"last"}`)
	victim := m.command("-n", prompt, "--allow-tool", "*")
	Must(t, victim.Start())
	m.awaitText("events", "sleeping")
	Contains(t, m.exits(1, "-r", "-n", "meanwhile").err, "another run is using this thread")
	Must(t, victim.Process.Kill())
	_ = victim.Wait()

	// The next run makes the last call, and repeats neither of the others.
	Contains(t, m.ok("-r", "-n", "", "--allow-tool", "*"), "written\nError: outcome unknown")
	events := m.Read("events")
	Equal(t, strings.Count(events, "write:first"), 1)
	Equal(t, strings.Count(events, "sleeping"), 1)
	Equal(t, strings.Count(events, "write:last"), 1)
}
