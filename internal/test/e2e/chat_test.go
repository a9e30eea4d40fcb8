//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

func TestEachDecisionInTheApprovalDialog(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Env = append(m.Env, "TOKEN=very-secret-token")
	m.Servers(UserFile, "s", With(m.Recorded("events"), `"env": {"T": "${TOKEN}"}`))
	m.Write(Project+"/a.txt", "old\n")

	// Approve the first call, reject the second, and edit the third.
	term := m.chat()
	term.say(lines(`s_write {"text":"very-secret-token"}`, `s_write {"text":"no"}`, `s_write {"text":"typo"}`))
	term.sees(asked, "1 of 3", "server       s", "holds a secret of yours, shown as [masked TOKEN]")
	term.press("y").sees(asked, "2 of 3")
	term.press("n", "use another", enter).sees(asked, "3 of 3")
	term.press("e", strings.Repeat(backspace, len("typo")), "fixed", enter)
	term.sees("Results:", "rejected this call. use another", "changed the arguments")
	Contains(t, m.Read("events"), "write:very-secret-token\nwrite:fixed\n")

	// A call in the transcript opens its server's traffic.
	term.press(ctrlO).sees("back to typing")
	term.press(enter).sees("Traffic with s", "tools/call")
	term.back("back to typing")
	term.back(idle)

	// An edit shows its diff.
	term.say(`edit_file {"path":"a.txt","old_string":"old","new_string":"new"}`).sees(asked, "-old", "+new")
	term.press("y").sees("Saved a.txt")
	Equal(t, m.Read(Project+"/a.txt"), "new\n")

	// A line with a substitution cannot be allowed for always, and a new message drops the call that waits.
	term.say(`execute {"command":"echo $(true)"}`).sees(asked)
	term.press("a").sees("This one always asks")
	term.back("A call waits for you")
	term.say("never mind").sees("You said: never mind", "Not run")
	term.quit()
}

func TestAlwaysLastsUntilTheToolChanges(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Write("tools.json", `[{"name": "send"}]`)
	m.Servers(UserFile, "s", Stdio("-tool-file", m.Path("tools.json")))

	// The choice outlasts a restart.
	term := m.chat()
	term.say(`s_send {"n":1}`).sees(asked)
	term.press("a", enter).sees(`Results: {"n":1}`)
	term.quit()
	term = m.chat()
	term.say(`s_send {"n":2}`).sees(`Results: {"n":2}`)
	term.press(shiftTab, "t").sees("always runs", "s_send")
	term.quit()

	// It does not outlast a change in the tool.
	m.Write("tools.json", `[{"name": "send", "annotations": {"readOnlyHint": true}}]`)
	term = m.chat()
	term.say(`s_send {"n":3}`).sees(asked)
	term.quit()
	m.ok("trust", "revoke", "s_send")
}

func TestWaitingApprovalIsAskedAgainAfterAKill(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Servers(UserFile, "s", m.Recorded("events"))
	term := m.chat()
	term.say(`s_write {"text":"once"}`).sees(asked)
	Must(t, term.cmd.Process.Kill())
	term.wait()

	term = m.open("-r").sees(asked, "once")
	term.press("y").sees("Results: written")
	term.press(up).sees(`› s_write`)
	term.quit()
	Equal(t, strings.Count(m.Read("events"), "write:once"), 1)
}

func TestAutoModeAsksAClassifierThatSeesNoToolOutput(t *testing.T) {
	m := newMachine(t)
	judgements := testmodel.Sequence(
		reply{Text: "```json\n{\"decisions\":[{\"call\":1,\"allow\":true}]}\n```"},
		reply{Text: `{"decisions":[{"call":1,"allow":false,"reason":"not asked for"}]}`},
		reply{Text: "Sure, allow it!"},
		reply{Status: http.StatusForbidden},
	)
	model := m.withModel(func(request testmodel.Request) reply {
		if request.Body.Get("model").Str == "judge" {
			Lacks(t, request.Body.Raw, "contents of", "written")
			return judgements(request)
		}
		return testmodel.Obedient(request)
	}, "auto_classifier = 'local:judge'")
	m.Servers(UserFile, "s", Stdio())

	// A call that the classifier allows runs unasked.
	term := m.chat("-y")
	term.say("see @s:test://readme\ns_write {}").sees("Results: written")
	Contains(t, model.Requests()[0].Last().Text, "contents of test://readme")

	// In every other case the person is asked, and told why.
	for _, why := range []string{"not asked for", "no clear answer", "the classifier failed"} {
		term.sees(idle)
		term.say("s_write {}").sees(asked, why)
		term.back("A call waits")
		term.press("x").sees(idle)
		term.press(backspace).sees("review the call")
		term.press("x", enter).loses("A call waits")
	}

	// YOLO mode asks nobody.
	term.sees(idle)
	term.say("/mode yolo").sees("YOLO: nothing asks")
	term.say(`write_file {"path":".git/x","content":""}`).sees("Saved .git/x")
	term.quit()
}

func TestChatStreamsInterruptsAndRunsCommands(t *testing.T) {
	m := newMachine(t)
	m.withModel(func(request testmodel.Request) reply {
		if request.Last().Text == "slowly" {
			return reply{Text: "**Streaming** forever", Pause: func(r *http.Request) { <-r.Context().Done() }}
		}
		return testmodel.Obedient(request)
	})
	m.Write(Settings, strings.Replace(m.Read(Settings), "default", "#", 1))
	m.withoutLocalServers()
	m.Servers(UserFile, "s", Stdio(), "late", Stdio("-slow", "1m"))

	// Choose a model.
	term := m.open().sees("Loaded 15")
	term.press(tab).sees("No model is set")
	term.press(enter).sees("Choose a provider", "needs a key")
	term.press("loc", enter).sees("large")
	term.press(enter).sees("local:small · manual")

	// Send without waiting for the slow server, and interrupt the answer.
	term.say("slowly").sees("Waiting for 1 server")
	term.press(enter).sees("  Streaming")
	term.back("Interrupted.")

	// Use a server's prompt, and send a message of two lines.
	m.Servers(UserFile, "s", Stdio())
	term.loses("connecting")
	term.press("/gr").sees("Greets a city.")
	term.press(enter, "Oslo", enter).sees("Say hello to Oslo", idle)
	term.press("two\nlines", enter).sees("┃ two", "┃ lines", "You said: two", idle, " in, ")

	// Leave the thread, and come back to it.
	term.say("/new").sees("Ask for something")
	term.say("/threads").sees("Resume a thread", "slowly")
	term.press(enter).sees("Streaming", "┃ lines")
	term.say("/mcp").sees("STATUS")
	term.quit()
	Contains(t, m.Read(Settings), `default = "local:small"`)
}

func TestEveryScreenOfTheChat(t *testing.T) {
	atBothSizes(t, func(m machine, open func(...string) *terminal) {
		edit := calls{
			{Name: "read_file", Arguments: `{"path":"a.txt"}`},
			{Name: "edit_file", Arguments: `{"path":"a.txt","old_string":"two","new_string":"2"}`},
		}
		const answer = "## Done\n\n- `a.txt` has **2** now\n\n| Line | 文字 |\n|---|---|\n| 1 | one |\n\n```\none\n```"
		m.withModel(testmodel.Sequence(
			reply{InputTokens: 900, Text: "Let me look.", Calls: edit},
			reply{InputTokens: 1200, Text: answer},
		))
		m.Write(Project+"/a.txt", "one\ntwo\nthree\n")

		term := open().sees("Overview")
		term.press(tab).shows("chat-empty")
		term.press("/").shows("chat-menu")
		term.press(backspace)
		term.say("Use digits in a.txt").sees(asked).shows("approval")
		term.press("y").sees("Done", idle).shows("chat")
		term.quit()
	})
}
