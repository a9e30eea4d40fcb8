//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// share shares a server, and stops the holder when the test ends.
func (m machine) share(name string) {
	m.T.Helper()
	m.stopSharedAtEnd()
	m.ok("mcp", "share", name)
}

// withShared gives the machine the shared server "s", whose record is "events".
func withShared(t *testing.T) machine {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.Recorded("events"))
	m.share("s")
	return m
}

// withVariables returns the machine as a client with other variables sees it.
func (m machine) withVariables(env ...string) machine {
	world := *m.World
	world.Env = slices.Concat(m.Env, env)
	m.World = &world
	return m
}

// whoamiIn calls "s" from a command that runs in a folder.
func (m machine) whoamiIn(folder string) gjson.Result {
	m.T.Helper()
	cmd := m.command("mcp", "call", "--trust-project-mcp", "s", "whoami")
	cmd.Dir = m.Path(folder)
	out, err := cmd.Output()
	Must(m.T, err)
	return gjson.ParseBytes(out)
}

func (m machine) sharedPID() int { return int(m.whoamiIn(Project).Get("pid").Int()) }

// killHolderOf kills the parent of a shared server, and waits until the server has gone too.
func killHolderOf(t *testing.T, server int) {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server))
	Must(t, err)
	_, afterName, _ := strings.Cut(string(stat), ") ")
	holder, err := strconv.Atoi(strings.Fields(afterName)[1])
	Must(t, err)
	if holder == 1 {
		t.Fatal("the server has no holder")
	}
	Must(t, syscall.Kill(holder, syscall.SIGKILL))
	Eventually(t, "the server's end", func() bool { return !running(server) })
}

func TestSharingMakesEveryFaceMeetOnOneProcess(t *testing.T) {
	m := newMachine(t).withVariables("TERM=xterm", "DISPLAY=:7")
	m.withModel(testmodel.Obedient, "[startup]\nmode = 'yolo'")
	m.Servers(UserFile, "s", m.Recorded("events"))
	m.Write("home/src/blog/.git/HEAD", "")
	m.share("s")

	first := m.whoamiIn(Project)
	pid := int(first.Get("pid").Int())
	Contains(t, first.Get("env").Raw, "DISPLAY=:7", "LANG=C.UTF-8")
	Lacks(t, first.Get("env").Raw, "TERM=", "CLAUDE_PROJECT_DIR")
	Equal(t, m.whoamiIn("home/src/blog").Get("pid").Int(), int64(pid))
	Contains(t, m.ok("-n", "s_whoami {}"), fmt.Sprint(`"pid":`, pid))
	Contains(t, m.ok("mcp", "list"), fmt.Sprint("shared, process ", pid))
	Equal(t, gjson.Get(m.ok("mcp", "list", "--json"), "servers.0.shared").Bool(), true)
	Contains(t, m.ok("mcp", "config"), "shared: one process")
	Contains(t, m.pipe("", "doctor").out, "all your clients share")

	fromEditor := m.command("gateway")
	fromEditor.Env = []string{"HOME=" + m.Path("home"), "PATH=/usr/bin:/bin", "LANG=en_GB.UTF-8"}
	Equal(t, pidIn(dialRPC(t, fromEditor, "{}").call("s_whoami", "{}")), pid)

	m.open().sees("● ok").press(enter, "6").sees("one process serves all", fmt.Sprint(pid)).quit()
	Equal(t, m.Started("events"), []int{pid})
	Equal(t, running(pid), true)
}

func TestSharingNamesTheVariableThatKeepsClientsApart(t *testing.T) {
	m := newMachine(t).withVariables("SHOP_KEY=first-secret")
	m.Servers(UserFile, "s", With(Stdio(), `"env": {"API_KEY": "${SHOP_KEY}"}`))
	m.share("s")
	pid := m.sharedPID()

	other := m.withVariables("SHOP_KEY=second-secret", "TZ=Asia/Tokyo").exits(0, "mcp", "call", "s", "whoami")
	Equal(t, gjson.Get(other.out, "pid").Int() == int64(pid), false)
	Contains(t, other.err, "API_KEY", "TZ")
	Lacks(t, other.err, "-secret", "Tokyo")
	Lacks(t, m.Read("home/.deepagents/.state/patchbay/shared.json"), "-secret")
}

func TestSharingIsNotInheritedByAnotherProject(t *testing.T) {
	m := newMachine(t)
	const other = "home/src/blog"
	m.Write(other+"/.git/HEAD", "")
	m.Servers(ProjectFile, "s", Stdio())
	m.Servers(other+"/.mcp.json", "s", Stdio())
	before := m.Read(ProjectFile)
	m.share("s")
	Equal(t, m.Read(ProjectFile), before)

	pid := m.sharedPID()
	Equal(t, m.sharedPID(), pid)
	Equal(t, running(int(m.whoamiIn(other).Get("pid").Int())), false)
	// A process that runs already is no way round trust.
	Contains(t, m.exits(1, "mcp", "call", "s", "whoami").err, "untrusted")
}

func TestSharingIsRefusedWhereThereIsNoProcessToShare(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "far", Remote("http://127.0.0.1:1/mcp"))
	Contains(t, m.exits(1, "mcp", "share", "far").err, "remote server")
	Contains(t, m.exits(1, "mcp", "share", "nobody").err, "there is no server")
	Contains(t, m.exits(2, "mcp", "share", "--", "npx", "thing").err, "Add it first")
	Contains(t, m.exits(2, "mcp", "share", "http://127.0.0.1:1/mcp").err, "Add it first")
}

func TestSharingAppliesLive(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	client := m.gateway("{}")
	own := pidIn(client.call("s_whoami", "{}"))

	m.share("s")
	held := m.sharedPID()
	Eventually(t, "the gateway's move", func() bool { return pidIn(client.call("s_whoami", "{}")) == held })
	Eventually(t, "the end of its own process", func() bool { return !running(own) })

	m.ok("mcp", "share", "--off", "s")
	Equal(t, running(held), false)
	Equal(t, running(m.sharedPID()), false)
}

func TestSharingEndsWithTheEntry(t *testing.T) {
	m := withShared(t)
	m.ok("mcp", "remove", "s")
	m.Servers(UserFile, "s", Stdio())
	Lacks(t, m.ok("mcp", "list"), "shared")
}

func TestSharingLeavesNoProcessOfAWithdrawnServer(t *testing.T) {
	for _, command := range []string{"mcp share --off", "mcp disable", "mcp remove", "trust deny", "trust revoke"} {
		t.Run(command, func(t *testing.T) {
			m := newMachine(t)
			m.Servers(ProjectFile, "s", m.Recorded("events"))
			m.ok("trust", "allow", "s")
			m.share("s")
			pid := pidIn(m.gateway("{}").call("s_whoami", "{}"))
			m.ok(append(strings.Fields(command), "s")...)
			Equal(t, running(pid), false)
		})
	}
}

func TestSharingAgainKeepsTheProcessUnlessTheShellDiffers(t *testing.T) {
	m := withShared(t)
	pid := m.sharedPID()
	m.ok("mcp", "share", "s")
	Equal(t, m.sharedPID(), pid)
	m.withVariables("LANG=de_DE.UTF-8").ok("mcp", "share", "s")
	Equal(t, running(pid), false)
	Contains(t, m.whoamiIn(Project).Get("env").Raw, "LANG=de_DE.UTF-8")
}

func TestSharingEndsForOneProjectAlone(t *testing.T) {
	m := withShared(t)
	const other = "home/src/blog"
	m.Write(other+"/.git/HEAD", "")
	own := m.whoamiIn(other).Get("pid").Int()
	m.Servers(ProjectFile, "s", Stdio())
	m.ok("trust", "allow", "s")
	m.share("s")
	projects := m.sharedPID()
	m.ok("mcp", "share", "--off", "s")
	Equal(t, running(projects), false)
	Equal(t, m.whoamiIn(other).Get("pid").Int(), own)
}

func TestSharingFromThePanel(t *testing.T) {
	m := withShared(t)
	m.ok("mcp", "share", "--off", "s")
	term := m.open().sees("● ok").press("H").sees("Shared s:")
	pid := m.sharedPID()
	term.press(enter, "4").sees(fmt.Sprint("using the shared process ", pid))

	term.press("r")
	Eventually(t, "the restart", func() bool { return !running(pid) })
	next := m.sharedPID()
	term.sees(fmt.Sprint("using the shared process ", next)).press("H").sees("s is not shared")
	Equal(t, running(next), false)
	term.quit()
}

func TestThePanelShowsAStoppedSharedServerAsIdleUntilAsked(t *testing.T) {
	m := withShared(t)
	term := m.open().sees("● ok")
	first := m.sharedPID()
	m.ok("mcp", "stop", "s")
	term.sees("○ idle").press(enter).sees("it was stopped by", "Press r to start it now")
	Equal(t, m.Started("events"), []int{first})

	term.press("r")
	Eventually(t, "the next process", func() bool { return len(m.Started("events")) == 2 })
	term.quit()
}

func TestSharingRestartsOnceForAWatchAndNotForOtherCallers(t *testing.T) {
	m := withShared(t)
	m.Write(Project+"/src/main.js", "1")
	first := m.sharedPID()
	client := m.gateway("{}")
	Equal(t, pidIn(client.call("s_whoami", "{}")), first)
	term := m.open("--watch", "s=src").sees("● ok")

	m.Write(Project+"/src/main.js", "2")
	Eventually(t, "the restart", func() bool { return !running(first) })
	next := m.sharedPID()
	reply := client.call("s_whoami", "{}")
	Equal(t, pidIn(reply), next)
	Contains(t, reply.Raw, "started afresh")
	Equal(t, m.Started("events"), []int{first, next})
	term.quit()
}

func TestSharingRepeatsNoCallAfterAKillAndSaysSo(t *testing.T) {
	m := withShared(t)
	client := m.gateway("{}")
	pid := pidIn(client.call("s_whoami", "{}"))
	_, wait := client.begin("tools/call", callOf("s_sleep", `{"ms":60000}`))
	m.awaitText("events", "sleeping")

	killHolderOf(t, pid)
	Contains(t, wait().Raw, "not repeated")
	reply := client.call("s_whoami", "{}")
	Contains(t, reply.Raw, "started afresh")
	Lacks(t, client.call("s_whoami", "{}").Raw, "afresh")
	Equal(t, strings.Count(m.Read("events"), "sleeping"), 1)
	client.close()

	killHolderOf(t, pidIn(reply))
	next := m.exits(0, "mcp", "call", "s", "whoami")
	Contains(t, next.err, "afresh")
	Lacks(t, next.out, "afresh")
	Equal(t, m.exits(0, "mcp", "call", "s", "whoami").err, "")

	killHolderOf(t, m.sharedPID())
	m.withModel(testmodel.Obedient, "[startup]\nmode = 'yolo'")
	Contains(t, m.exits(0, "-n", "s_whoami {}").err, "afresh")
}

func TestSharingTellsTheAgentOfAKillInMidRun(t *testing.T) {
	m := withShared(t)
	m.withModel(testmodel.Obedient, "[startup]\nmode = 'yolo'")
	var answer strings.Builder
	run := m.command("-n", lines(`s_sleep {"ms":60000}`, `s_write {"text":"next"}`), "--allow-tool", "write")
	run.Stdout = &answer
	Must(t, run.Start())
	m.awaitText("events", "sleeping")

	killHolderOf(t, m.Started("events")[0])
	Must(t, run.Wait())
	Contains(t, answer.String(), "not repeated", "started afresh")
	Equal(t, strings.Count(m.Read("events"), "sleeping"), 1)
}

func TestSharingStartsAStoppedServerAtAGatewaysNextCall(t *testing.T) {
	m := withShared(t)
	pid := m.sharedPID()
	client := m.gateway("{}")
	Equal(t, pidIn(client.call("s_whoami", "{}")), pid)
	m.ok("mcp", "stop", "s")
	Equal(t, running(pid), false)
	Contains(t, client.toolNames(), "s_whoami")
	Equal(t, m.Started("events"), []int{pid})
	Contains(t, client.call("s_whoami", "{}").Raw, "started afresh")
}

func TestSharingKeepsNoProcessThatWasStartedOnlyToBeListed(t *testing.T) {
	m := withShared(t)
	Contains(t, m.gateway("{}").toolNames(), "s_whoami")
	m.awaitRest("events", 1)

	m.ageLists()
	client := m.gateway("{}")
	client.toolNames()
	m.awaitRest("events", 2)

	pid := pidIn(client.call("s_whoami", "{}"))
	client.close()
	Equal(t, m.sharedPID(), pid)
}

func TestSharingLeavesACheckItsOwnProcess(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", m.Recorded("events", "-banner"))
	alone := m.pipe("", "mcp", "check", "s")
	Contains(t, alone.out, "stdout")
	m.share("s")
	Equal(t, m.pipe("", "mcp", "check", "s"), alone)
	Equal(t, slices.ContainsFunc(m.Started("events"), running), false)
	m.open().sees("● ok").press(enter, "7").sees("stdout").quit()
}

func TestALoginThatExpiresInMidCallIsAdvisedByURL(t *testing.T) {
	m := newMachine(t)
	issuer := m.Issuer()
	address := issuer.URL + "/mcp"
	m.logIn(m.byPaste, address)
	issuer.Override("/token", JSON(http.StatusBadRequest, `{"error":"invalid_grant"}`))
	issuer.Override("/mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The test fails on a body that is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if gjson.GetBytes(body, "method").Str == "tools/call" {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		issuer.Issuer.ServeHTTP(w, r)
	})
	Contains(t, m.exits(1, "mcp", "call", address, "whoami").err, "`patchbay mcp login "+address+"`")
}

func BenchmarkRepeatedCallOnASharedServer(b *testing.B) {
	m := machineFor(b)
	m.Servers(UserFile, "s", Stdio())
	m.share("s")
	m.ok("mcp", "call", "s", "whoami")
	for b.Loop() {
		m.ok("mcp", "call", "s", "whoami")
	}
}
