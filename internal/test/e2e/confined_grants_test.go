//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/jsontext"
)

const (
	confinementsFile = "home/.deepagents/.state/patchbay/confined.json"
	// startsFile is the record of a server. One that is confined cannot write it unless it is granted "home/out".
	startsFile = "home/out/starts"
)

// withRecordedServer returns a machine that can confine, with the server "s" in a file.
func withRecordedServer(t *testing.T, file string) machine {
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
	m := newMachine(t)
	m.Write(startsFile, "")
	m.Servers(file, "s", m.Recorded(startsFile))
	return m
}

// neverRanUnconfined checks that no process of "s" has written outside its grants.
func (m machine) neverRanUnconfined() {
	m.T.Helper()
	Equal(m.T, m.Read(startsFile), "")
}

func TestAConfinedServerIsConfinedInEveryFace(t *testing.T) {
	m := withRecordedServer(t, ProjectFile)
	m.withModel(testmodel.Sequence(
		reply{Calls: calls{{Name: "s_write", Arguments: `{"text":"by the agent"}`}}},
		reply{Text: "Done."},
	), "[startup]\nmode = 'yolo'")
	got := m.exits(0, "trust", "allow", "s", "--confined")
	Contains(t, got.out, "s is confined.", "Writes: only its private folder", "Network: none")
	Lacks(t, got.out, "all your access")
	Lacks(t, m.Read(Settings), "fingerprint")
	m.Write("copy.json", m.Read(ProjectFile))

	for _, flags := range [][]string{
		nil, {"--trust-project-mcp"}, {"--mcp-config", ".mcp.json"}, {"--mcp-config", m.Path("copy.json")},
	} {
		Contains(t, m.ok(append(flags, "mcp", "call", "s", "write", "text=x")...), "written")
	}
	Contains(t, m.ok("mcp", "list"), "tokens; confined")
	m.pipe("", "mcp", "check", "s")
	Contains(t, m.ok("__complete", "mcp", "call", "s", ""), "whoami")
	Equal(t, m.ok("-n", "Write."), "Done.\n")
	Equal(t, textOf(m.gateway("{}").call("s_write", `{"text":"x"}`)), "written")
	term, entry := m.listening()
	Contains(t, postCall(entry, "s_write", `{"text":"x"}`), "written")
	term.quit()
	m.neverRanUnconfined()

	m.ok("mcp", "confine", "s", "--add", "--write", "~/out")
	m.ok("mcp", "call", "s", "write", "text=granted")
	Contains(t, m.Read(startsFile), "write:granted")
}

func TestConfinedApprovalsAreListedAndRevoked(t *testing.T) {
	m := withRecordedServer(t, ProjectFile)
	m.ok("trust", "allow", "s")
	m.ok("mcp", "confine", "s", "--read", "../../out", "--network")
	Lacks(t, m.Read(Settings), "fingerprint")
	Contains(t, m.ok("trust", "list"), "allowed, confined", "--read '~/out' --network")
	Contains(t, m.ok("mcp", "config"), "confined, with --read")
	Contains(t, m.ok("doctor"), ", confined")
	want := fmt.Sprintf(`[true,{"read":[%q],"write":[],"hosts":[],"network":true}]`, m.Path("home/out"))
	lists := map[string]string{"trust list": "approvals", "mcp list": "servers", "mcp config": "servers"}
	for command, list := range lists {
		report := m.ok(append(strings.Fields(command), "--json")...)
		Equal(t, gjson.Get(report, list+".0.[confined,grants]|@ugly").Raw, want)
	}

	m.Servers(ProjectFile, "s", m.Recorded(startsFile, "-tools", "1"))
	Contains(t, m.ok("mcp", "list"), "args changed since you approved it")
	Contains(t, m.ok("mcp", "list", "--trust-project-mcp"), "tokens; confined")
	Contains(t, m.exits(0, "trust", "allow", "s").err, "stays so")
	Contains(t, m.ok("mcp", "list"), "tokens; confined")

	m.ok("trust", "revoke", "s")
	Contains(t, m.ok("mcp", "list"), "untrusted")
	Contains(t, m.ok("mcp", "list", "--trust-project-mcp"), "tokens; confined")
	m.neverRanUnconfined()
}

func TestConfiningAppliesToARunningGateway(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	client := m.gateway("{}")
	where := func() string { return gjson.Get(textOf(client.call("s_whoami", "{}")), "dir").Str }
	usual := where()
	first := m.Started(startsFile)[0]

	Contains(t, m.exits(0, "mcp", "confine", "s").err, "dcode runs your own servers with all your access")
	Eventually(t, "the confined process", func() bool { return strings.Contains(where(), "/confined/s-") })
	Eventually(t, "the end of the first process", func() bool { return !running(first) })
	Equal(t, m.Started(startsFile), []int{first})

	Contains(t, m.ok("mcp", "confine", "s", "--off"), "all your access")
	Eventually(t, "a process in the usual folder", func() bool { return where() == usual })
}

func TestConfiningASharedServerEndsItsProcess(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	m.share("s")
	unconfined := m.sharedPID()
	m.Write(startsFile, "")
	m.ok("mcp", "confine", "s")
	Eventually(t, "the end of the unconfined process", func() bool { return !running(unconfined) })
	m.Write(startsFile, "")

	confined := m.sharedPID()
	m.Write("home/src/blog/.git/HEAD", "")
	Equal(t, int(m.whoamiIn("home/src/blog").Get("pid").Int()), confined)
	m.ok("mcp", "confine", "s")
	Equal(t, m.sharedPID(), confined)
	m.pipe("", "mcp", "check", "s")
	m.neverRanUnconfined()

	m.ok("mcp", "confine", "s", "--write", m.Path("home/out"))
	widened := m.sharedPID()
	Equal(t, m.Started(startsFile), []int{widened})
	Equal(t, running(confined), false)
}

func TestConfiningAProjectsServerAppliesToARunningPanel(t *testing.T) {
	m := withRecordedServer(t, ProjectFile)
	term := m.open("--trust-project-mcp").sees("● s")
	first := m.Started(startsFile)[0]
	m.ok("mcp", "confine", "s", "--write", "~/out")
	Eventually(t, "a second process", func() bool { return len(m.Started(startsFile)) == 2 })
	Eventually(t, "the end of the first", func() bool { return !running(first) })
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", m.Started(startsFile)[1]))
	Must(t, err)
	Contains(t, string(environment), "HOME="+m.Home().StatePath("confined", "s-"))
	term.quit()
}

func TestAConfinedPluginReadsItsOwnFolder(t *testing.T) {
	m := withRecordedServer(t, PluginRoot+"/unused.json")
	m.InstallPlugin()
	m.Write(PluginRoot+"/start", "#!/bin/sh\nexec \"$@\"\n")
	args := jsontext.List([]string{testBinary(t), testserver.Word, "-record", m.Path(startsFile)})
	m.Servers(PluginRoot+"/.mcp.json", "s", `{"command": "${CLAUDE_PLUGIN_ROOT}/start", "args": `+args+`}`)
	m.ok("mcp", "confine", PluginPrefix+"s", "--read", testBinary(t))
	Contains(t, m.ok("mcp", "call", PluginPrefix+"s", "say", "text=hello"), "hello")
	m.neverRanUnconfined()
}

func TestADamagedRecordOfConfinementsStartsNothing(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	m.ok("mcp", "confine", "s")
	m.Write(confinementsFile, m.Read(confinementsFile)[:30])
	Contains(t, m.exits(1, "mcp", "call", "s", "whoami").err, "confined.json: it is damaged")
	Contains(t, m.exits(1, "mcp", "list").out, "no local server starts")
	m.neverRanUnconfined()
}

func TestConfiningRefusesWhatItCannotKeep(t *testing.T) {
	m := withRecordedServer(t, UserFile)
	m.Servers(ProjectFile, "far", Remote("https://example.invalid/mcp"), "near", Stdio())
	Must(t, os.Symlink(m.Path("home/.deepagents"), m.Path("link")))
	for _, c := range []struct {
		args []string
		says string
	}{
		{args: []string{"mcp", "confine", "far"}, says: "is a remote server"},
		{args: []string{"trust", "allow", "near", "far", "--confined"}, says: "is a remote server"},
		{args: []string{"trust", "allow", "s", "--confined"}, says: "patchbay mcp confine s"},
		{args: []string{"trust", "allow", "near", "--network"}, says: "add --confined"},
		{args: []string{"mcp", "confine", "--", "npx", "x"}, says: "Add it first"},
		{args: []string{"mcp", "confine", "s", "--off", "--network"}, says: "takes no grants"},
		{args: []string{"mcp", "confine", "s", "--add", "--network"}, says: "is not confined"},
		{args: []string{"mcp", "confine", "s", "--write", ""}, says: "give the path"},
		{args: []string{"mcp", "confine", "s", "--write", "missing"}, says: "does not exist"},
		{args: []string{"mcp", "confine", "s", "--read", m.Path("link")}, says: "may reach ~/.deepagents"},
		{args: []string{"mcp", "confine", "s", "--host", "two words"}, says: "two words"},
	} {
		got := m.pipe("", c.args...)
		Contains(t, got.err, c.says)
		Equal(t, got.code != 0, true)
	}
	Lacks(t, m.ok("mcp", "config")+m.ok("trust", "list"), "confined,", "allowed,")
	Contains(t, m.exits(0, "mcp", "confine", "s", "--write", ".git").err, "warning: ", ".git")
	Contains(t, m.exits(0, "mcp", "confine", "s").err, "No longer granted: --write")
}
