//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

func (m machine) rememberedFiles() []string {
	files, err := filepath.Glob(m.Home().StatePath("lists", "*.json"))
	Must(m.T, err)
	return files
}

// ageLists makes a check of every remembered list due.
func (m machine) ageLists() {
	longAgo := time.Now().Add(-time.Hour)
	for _, file := range m.rememberedFiles() {
		Must(m.T, os.Chtimes(file, longAgo, longAgo))
	}
}

// freshenLists puts off the check of every remembered list. The server's record is a file among its arguments, and one
// that is as young as the lists would count as an edit.
func (m machine) freshenLists(record string) {
	Must(m.T, os.Chtimes(m.Path(record), time.Time{}, time.Now().Add(-time.Hour)))
	for _, file := range m.rememberedFiles() {
		Must(m.T, os.Chtimes(file, time.Time{}, time.Now()))
	}
}

// awaitRest waits until a server has been started so many times, and none of those processes is left.
func (m machine) awaitRest(record string, starts int) {
	m.T.Helper()
	Eventually(m.T, "the server to be stopped again", func() bool {
		started := m.Started(record)
		return len(started) == starts && !slices.ContainsFunc(started, running)
	})
}

// offering defines a server whose tools come from a file that its command does not name, as an upgrade changes them.
func (m machine) offering(tools string) string {
	m.Write("tools.json", tools)
	return m.Recorded("events", "-tool-file="+m.Path("tools.json"))
}

func everyList(client *rpcClient) string {
	var all []string
	for _, kind := range []string{"tools", "resources", "resources/templates", "prompts"} {
		all = append(all, client.do(kind+"/list", "{}").Get("result").Raw)
	}
	return lines(all...)
}

func TestOnDemandListsStartNothingAndACallStartsOneServer(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "a", m.Recorded("a"), "b", m.Recorded("b", "-tools", "2"))
	first := m.gateway("{}")
	live := everyList(first)
	Contains(t, live, "a_echo", "test://readme", "test://city/{name}", "b_greet")
	m.awaitRest("a", 1)
	m.awaitRest("b", 1)
	Equal(t, everyList(first), live)

	second := m.gateway("{}")
	Equal(t, everyList(second), live)
	Equal(t, len(m.Started("a")), 1)
	Contains(t, textOf(second.call("a_echo", `{"text":"hi"}`)), "hi")
	Equal(t, len(m.Started("a")), 2)
	Equal(t, len(m.Started("b")), 1)
}

func TestOnDemandUsesWhatACommandListedUnderThePresentRules(t *testing.T) {
	m := newMachine(t)
	server := m.offering(`[{"name":"one"},{"name":"two"}]`)
	m.Servers(UserFile, "s", server)
	m.ok("mcp", "list")
	m.ok("mcp", "list")
	Equal(t, len(m.Started("events")), 2)
	m.freshenLists("events")

	m.Servers(UserFile, "s", With(server, `"disabledTools": ["two"]`))
	client := m.gateway("{}")
	Equal(t, client.toolNames(), `["s_one"]`)
	Contains(t, client.call("s_two", "{}").Raw, "there is no tool")
	Equal(t, len(m.Started("events")), 2)

	m.ok("mcp", "disable", "s")
	Equal(t, m.gateway("{}").toolNames(), "[]")
}

func TestOnDemandServesNothingOfAServerThatIsNotTrusted(t *testing.T) {
	m := newMachine(t)
	m.Servers(ProjectFile, "s", m.Recorded("events"))
	m.ok("mcp", "list", "--trust-project-mcp")
	Equal(t, len(m.rememberedFiles()), 1)
	Equal(t, m.gateway("{}").toolNames(), "[]")
}

func TestOnDemandChecksOnceForAllClientsAndAnnounces(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.offering(`[{"name":"old"}]`))
	m.ok("mcp", "list")
	m.Write("tools.json", `[{"name":"new"}]`)
	m.ageLists()

	clients := []*rpcClient{m.gateway("{}"), m.gateway("{}"), m.gateway("{}")}
	Equal(t, clients[0].toolNames(), `["s_old"]`)
	clients[0].receives(toolsChanged)
	for _, client := range clients {
		Eventually(t, "the new tool", func() bool { return client.toolNames() == `["s_new"]` })
	}
	m.awaitRest("events", 2)
}

// openUntilRemembered opens the panel on a server that is new, and returns once its tools are remembered.
func (m machine) openUntilRemembered() *terminal {
	m.Servers(UserFile, "s", m.offering(`[{"name":"old"}]`))
	term := m.open().sees("● ok")
	Eventually(m.T, "the remembered tools", func() bool { return len(m.rememberedFiles()) == 1 })
	return term
}

func TestARunThatEndsKeepsTheListsOfANewerProcess(t *testing.T) {
	m := newMachine(t)
	term := m.openUntilRemembered()
	m.Write("tools.json", `[{"name":"new"}]`)
	m.ok("mcp", "list")
	term.quit()
	Equal(t, m.gateway("{}").toolNames(), `["s_new"]`)
}

func TestARunThatEndsVouchesForItsListsOnlyAsOfItsStart(t *testing.T) {
	m := newMachine(t)
	term := m.openUntilRemembered()
	edited := time.Now()
	term.quit()
	info, err := os.Stat(m.rememberedFiles()[0])
	Must(t, err)
	Equal(t, info.ModTime().Before(edited), true)
}

func TestOnDemandJudgesACallByTheLiveDefinition(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.offering(`[{"name":"echo"},{"name":"gone"}]`))
	m.ok("mcp", "list")
	m.Write("tools.json", `[{"name":"echo","_meta":{"ui":{"visibility":["app"]}}}]`)

	client := m.gateway("{}")
	Equal(t, client.toolNames(), `["s_echo","s_gone"]`)
	Contains(t, client.call("s_echo", "{}").Raw, "only for an MCP App")
	Contains(t, client.call("s_gone", "{}").Raw, "there is no tool")
	client.receives(toolsChanged)
}

func TestOnDemandAnnouncesPromptsThatAFirstCallOrANewEntryChanges(t *testing.T) {
	const promptsChanged = "notifications/prompts/list_changed"
	m := newMachine(t)
	prompting := func(file, prompt string) string {
		m.Write(file, `{"prompts/list": {"prompts": [{"name": "`+prompt+`"}]}}`)
		return m.Recorded(file+".events", "-results="+m.Path(file))
	}
	other := prompting("other", "third")
	remember := func(server, record string) {
		m.Servers(UserFile, "s", server)
		first := m.gateway("{}")
		m.awaitRest(record, 1)
		first.close()
	}
	remember(other, "other.events")
	remember(prompting("one", "first"), "one.events")

	client := m.gateway("{}")
	prompting("one", "second")
	Contains(t, everyList(client), "s_first")
	client.call("s_echo", `{"text":"hi"}`)
	client.receives(promptsChanged)
	Contains(t, everyList(client), "s_second")

	m.Servers(UserFile, "s", other)
	Eventually(t, "the other prompt", func() bool { return strings.Contains(everyList(client), "s_third") })
	client.receives(promptsChanged)
}

func TestOnDemandSaysThatAServerNoLongerStarts(t *testing.T) {
	m := newMachine(t)
	m.Write("start.sh", "exec "+testBinary(t)+" testserver -tools 1\n")
	m.Servers(UserFile, "s", `{"command": "sh", "args": ["`+m.Path("start.sh")+`"]}`)
	m.ok("mcp", "list")
	m.Write("start.sh", "echo the module is missing >&2; exit 3\n")

	cmd := m.command("gateway")
	stderr := m.keepStderr(cmd)
	client := dialRPC(t, cmd, "{}")
	name := client.do("tools/list", "{}").Get("result.tools.0.name").Str
	Contains(t, name, "s_")
	client.receives(toolsChanged)
	Equal(t, client.toolNames(), "[]")
	Contains(t, textOf(client.call(name, "{}")), `server "s" failed`, "the module is missing")
	m.awaitText(stderr, "the module is missing")
	Equal(t, len(m.rememberedFiles()), 0)
}

func TestOnDemandStartsAServerWithTheClientIfItsEntryAsks(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", With(m.Recorded("s"), `"startWithClient": true`), "other", m.Recorded("other"))
	m.ok("mcp", "list")
	m.ageLists()
	Contains(t, m.gateway("{}").toolNames(), "s_echo")
	m.awaitRest("other", 2)
	Equal(t, len(m.Started("s")), 2)
	Equal(t, running(m.Started("s")[1]), true)
}

func TestOnDemandStoresNoSecret(t *testing.T) {
	const secret = "hunter2hunter2hunter2"
	m := newMachine(t)
	server := m.offering(`[{"name":"one","description":"Uses ` + secret + `."}]`)
	m.Servers(UserFile, "s", With(server, `"env": {"API_KEY": "`+secret+`"}`))
	m.ok("mcp", "list")
	stored, err := os.ReadFile(m.rememberedFiles()[0])
	Must(t, err)
	Contains(t, string(stored), "Uses ")
	Lacks(t, string(stored), "hunter2")
	m.freshenLists("events")
	Equal(t, m.gateway("{}").toolNames(), `["s_one"]`)
	Equal(t, len(m.Started("events")), 1)
}
