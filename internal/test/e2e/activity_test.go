//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	testserver "patchbay/internal/test/server"
)

const (
	activityDir  = "home/.deepagents/.state/patchbay/activity"
	activityFile = activityDir + "/v1-00000001.jsonl"
)

// recordedCalls lists the recorded calls, each as its client, server, tool and outcome on a line.
func (m machine) recordedCalls(args ...string) string {
	m.T.Helper()
	var calls strings.Builder
	for line := range strings.Lines(m.ok(append([]string{"activity", "--json"}, args...)...)) {
		call := gjson.Parse(line)
		fmt.Fprintln(&calls, call.Get("client"), call.Get("server"), call.Get("tool"), call.Get("outcome"))
	}
	return calls.String()
}

func (m machine) awaitRecordedCall(call string) {
	m.T.Helper()
	Eventually(m.T, "the record of "+call, func() bool { return strings.Contains(m.recordedCalls(), call+"\n") })
}

func TestActivityRecordsEveryFace(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.withModel(testmodel.Obedient)
	const arguments = `{"text":"private words"}`

	m.ok("mcp", "call", "s", "say", arguments)
	m.ok("-n", "s_say "+arguments, "--allow-tool", "*")
	client := m.gateway("{}")
	client.call("s_say", arguments)
	client.close()
	Equal(t, m.recordedCalls(), "command s say ok\n-n s say ok\neditor s say ok\n")

	term, entry := m.listening()
	Contains(t, postCall(entry, "s_say", arguments), "private words")
	m.awaitRecordedCall("my-editor s say ok")
	term.sees("Loaded 15").tool("whoami")
	term.press(enter)
	m.awaitRecordedCall("panel s whoami ok")
	m.chat("--allow-tool", "*").say("s_say " + arguments).sees("Results:")
	m.awaitRecordedCall("chat s say ok")

	m.agent("[interrupt_on]\nfar__say = false\n")
	_, remote := m.Listen(testserver.Options{})
	connector := With(Remote(remote.URL+"/mcp"), `"transport": "http"`)
	m.Write(agentDir+"/connectors/far.json", `{"mcp_servers": {"far": `+connector+`}}`)
	served := m.serve()
	served.do(200, "POST "+served.thread()+"/runs/wait", input("far__say "+arguments))
	m.awaitRecordedCall("serve far say ok")

	Equal(t, strings.Count(m.recordedCalls(), "\n"), 7)
	Lacks(t, m.Read(activityFile), "private")
}

func TestActivityHasOutcomesAndNoTexts(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.exits(1, "mcp", "call", "s", "fail")
	m.exits(1, "mcp", "call", "s", "refuse")
	m.exits(1, "mcp", "call", "s", "crash")
	m.exits(1, "mcp", "call", "s", "sleep", "ms=60000", "--timeout", "1")
	m.ok("mcp", "call", "s", "big", "bytes=5000")
	m.ok("mcp", "call", "s", "sleep", "ms=100")
	Equal(t, m.recordedCalls(), lines("command s fail error", "command s refuse failed", "command s crash unknown",
		"command s sleep timeout", "command s big ok", "command s sleep ok", ""))
	Lacks(t, m.Read(activityFile), "went wrong", "not today")

	calls := strings.Split(m.ok("activity", "--json"), "\n")
	Equal(t, gjson.Get(calls[5], "durationMs").Num >= 100, true)
	Equal(t, gjson.Get(calls[4], "bytes").Int() >= 5000, true)
	Equal(t, gjson.Get(calls[4], "project").Str, m.Path(Project))
	Contains(t, m.ok("activity"), "CLIENT", "command  s       refuse  failed", "~/src/shop")
}

func TestActivityRecordsCallsThatReachNoServer(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", With(Stdio(), `"disabledTools": ["write"]`), "down", Stdio("-fail", "no key"))
	m.Servers(ProjectFile, "theirs", Stdio())
	m.exits(1, "mcp", "call", "s", "write")
	m.exits(1, "mcp", "call", "s", "text=private")
	m.exits(1, "mcp", "call", "down", "say")
	// Nobody is there to approve this call.
	m.withModel(testmodel.Obedient)
	m.pipe("", "-n", `s_grow {"definition":{}}`)
	client := m.gateway("{}")
	for _, name := range []string{"s_write", "down_say", "theirs_say", "nobodys"} {
		client.call(name, "{}")
	}
	client.call("s_say", "[]")
	client.close()
	Equal(t, m.recordedCalls(), lines("command s write unsent", "command s  unsent", "command down say unsent",
		"-n s grow unsent", "editor s write unsent", "editor down say unsent", "editor theirs say unsent",
		"editor  nobodys unsent", "editor s say unsent", ""))
	Lacks(t, m.Read(activityFile), "private")
}

func TestActivityCountsTheStartOfAServerOnDemand(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio("-slow", "300ms"))
	m.ok("mcp", "list")
	client := m.gateway("{}")
	client.call("s_whoami", "{}")
	client.close()
	Equal(t, gjson.Get(m.ok("activity", "--json"), "durationMs").Num >= 300, true)
}

func TestActivityRecordsACancelledCall(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	client := m.gateway("{}")
	params := With(callOf("s_sleep", `{"ms":60000}`), `"_meta":{"progressToken":1}`)
	id, _ := client.begin("tools/call", params)
	client.receives("notifications/progress")
	client.send(`"method":"notifications/cancelled","params":{"requestId":` + id + `}`)
	m.awaitRecordedCall("editor s sleep cancelled")
}

func TestActivityOfTwentyCommandsAtOnce(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	var commands []*exec.Cmd
	for range 20 {
		cmd := m.command("mcp", "call", "s", "whoami")
		Must(t, cmd.Start())
		commands = append(commands, cmd)
	}
	for _, cmd := range commands {
		Must(t, cmd.Wait())
	}
	Equal(t, m.recordedCalls(), strings.Repeat("command s whoami ok\n", 20))
}

func TestActivityNeverFailsACall(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	Must(t, os.MkdirAll(filepath.Dir(m.Path(activityDir)), 0o700))
	Must(t, syscall.Mkfifo(m.Path(activityDir), 0o600))
	run := m.exits(0, "mcp", "call", "s", "say", "text=hello")
	Equal(t, run.out+run.err, "hello\n")
	Contains(t, m.exits(1, "activity").err, "cannot read the record of calls")
	Must(t, os.Remove(m.Path(activityDir)))

	// The limit on a file's size, which is 512 or 1,024 bytes by the shell, tears a line as a full disk does.
	for range 6 {
		cmd := exec.Command("sh", "-c", `ulimit -f 1; exec "$0" mcp call s say text=hello`, m.binary)
		cmd.Dir = m.Path(Project)
		cmd.Env = m.Env
		output, err := cmd.Output()
		Must(t, err)
		Equal(t, string(output), "hello\n")
	}
	before := m.recordedCalls()
	Equal(t, strings.Count(before, "\n") < 6, true)
	m.ok("mcp", "call", "s", "whoami")
	Contains(t, m.recordedCalls(), before, "command s whoami ok\n")
}

func TestActivitySinceClearAndANewerVersion(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	Contains(t, m.exits(0, "activity").err, "No calls are recorded.")
	m.Write(activityFile, `{"version":1,"time":"2020-06-15T10:00:00Z","client":"\u001b[2Jold","outcome":"ok"}`+"\n")
	m.Write(activityDir+"/v2-00000001.jsonl", "newer")
	m.ok("mcp", "call", "s", "whoami")
	Equal(t, m.recordedCalls("--since", "1h"), "command s whoami ok\n")
	Equal(t, m.recordedCalls("--since", "2020-06-17"), "command s whoami ok\n")
	Contains(t, m.recordedCalls("--since", "2020-06-14"), "old")
	Lacks(t, m.ok("activity")+m.ok("activity", "--json"), "\x1b")
	Contains(t, m.exits(2, "activity", "--since", "soon").err, "such as 90m")
	Contains(t, m.exits(2, "activity", "cleer").err, `did you mean "clear"`)

	Contains(t, m.exits(0, "activity", "clear").err, "A newer patchbay")
	Equal(t, m.recordedCalls(), "")
	Equal(t, m.Read(activityDir+"/v2-00000001.jsonl"), "newer")
}

func TestActivityIsFollowedAcrossAClear(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.ok("mcp", "call", "s", "whoami")
	cmd := m.command("activity", "--follow", "--json")
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	printed := bufio.NewScanner(stdout)
	printed.Scan()
	Contains(t, printed.Text(), `"tool":"whoami"`)

	m.ok("activity", "clear")
	m.ok("mcp", "call", "s", "say", "text=a")
	printed.Scan()
	Contains(t, printed.Text(), `"tool":"say"`)
	Must(t, cmd.Process.Signal(os.Interrupt))
	Fails(t, cmd.Wait(), "130")
}

func TestActivityIsTurnedOffInARunningGateway(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio(), "marker", Stdio())
	client := m.gateway("{}")
	client.call("s_whoami", "{}")

	// Once the gateway has dropped the other server, it has read the earlier change to that file too.
	m.ok("activity", "off")
	m.ok("mcp", "disable", "marker")
	Eventually(t, "the new settings", func() bool { return !strings.Contains(client.toolNames(), "marker_") })
	client.call("s_fail", "{}")
	m.ok("mcp", "call", "s", "whoami")
	Contains(t, m.exits(0, "activity").err, "not being recorded")

	m.ok("activity", "on")
	m.ok("mcp", "enable", "marker")
	Eventually(t, "the new settings", func() bool { return strings.Contains(client.toolNames(), "marker_") })
	client.call("s_say", `{"text":"a"}`)
	client.close()
	Equal(t, m.recordedCalls(), "editor s whoami ok\neditor s say ok\n")
}

func TestActivityOfTheDemoStaysInItsOwnHome(t *testing.T) {
	m := newMachine(t)
	term := m.open("demo").sees(promptReady, "Loaded 7")
	term.press("n").loses("Not now")
	term.tool("list_notes")
	term.press(enter)
	Eventually(t, "the demo's record", func() bool {
		found, err := exec.Command("grep", "-rl", `"tool":"list_notes","micros"`, m.Root).Output()
		return err == nil && strings.Contains(string(found), "activity")
	})
	Equal(t, m.recordedCalls(), "")
}

func TestActivityNarrowsAFilterToThisProjectsUse(t *testing.T) {
	m := newMachine(t)
	const trusted = "--trust-project-mcp"
	m.Servers(ProjectFile, "s", Stdio())
	m.Write("home/src/other/.git/HEAD", "")
	m.Servers("home/src/other/.mcp.json", "s", Stdio())
	elsewhere := m.command(trusted, "mcp", "call", "s", "whoami")
	elsewhere.Dir = m.Path("home/src/other")
	Must(t, elsewhere.Run())

	term := m.open(trusted).sees("Loaded 15")
	term.press("f").sees("no calls recorded").press(ctrlO).sees("No call of s is recorded yet")
	term.press(enter).sees("tools for this run")

	m.ok(trusted, "mcp", "call", "s", "say", "text=a")
	m.ok(trusted, "mcp", "call", "s", "say", "text=b")
	term.press("f").sees("2 calls in the last", "unused")
	term.press(ctrlO).sees("allowedTools  say", "1 of ", "saves ~")
	term.press(enter).sees("s keeps 1 of")
}
