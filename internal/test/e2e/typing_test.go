//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const editA = `edit_file {"path":"a.txt","old_string":"old","new_string":"new"}`

// hesitate lets more time pass than a dialog waits for the typing to pause. Here the pause itself is the input.
func (term *terminal) hesitate() {
	time.Sleep(700 * time.Millisecond)
}

// withPausedModel is an obedient model that answers only once release has been called.
func (m machine) withPausedModel() (release func()) {
	released := make(chan struct{})
	m.withModel(func(request testmodel.Request) reply {
		answer := testmodel.Obedient(request)
		answer.Pause = func(r *http.Request) {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		return answer
	})
	return func() { close(released) }
}

func TestADraftNeverAnswersAnApproval(t *testing.T) {
	m := newMachine(t)
	release := m.withPausedModel()
	m.Write(Project+"/a.txt", "old\n")
	term := m.chat()
	term.say(editA).sees("Working")
	term.press("wait, ").sees("› wait,")

	// The approval comes in the middle of a draft, and waits behind it.
	release()
	term.sees(postponed)
	term.hesitate()
	term.press("actually").sees("› wait, actually", postponed)
	term.press(ctrlL).sees(asked, "+new")
	// The draft may still show beside a dialog that is being drawn, so it does not prove that esc has been read.
	term.press(esc).until("the dialog to close", func(screen string) bool { return !strings.Contains(screen, "+new") })
	term.press(enter).sees("You said: wait, actually")
	term.quit()

	Equal(t, m.Read(Project+"/a.txt"), "old\n")
	Lacks(t, m.ok("trust", "list"), "edit_file")
}

func TestAWordTypedAtAnOpenApprovalBecomesADraft(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Write(Project+"/a.txt", "old\n")

	term := m.chat()
	term.say(editA).sees(asked)
	term.press("actually").sees("› actually", postponed)
	term.press(ctrlU).sees(asked)
	term.press("a").sees("Always run edit_file", confirms)
	term.back(asked)
	term.paste("yes").sees("› yes", postponed)
	term.press(enter).sees("You said: yes").loses("Run this call?")
	term.quit()

	Equal(t, m.Read(Project+"/a.txt"), "old\n")
	Lacks(t, m.ok("trust", "list"), "edit_file")
}

func TestADraftNeverAnswersATrustPrompt(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	term := m.chat()
	term.press("wait, ").sees("› wait,")

	m.Servers(ProjectFile, "s", m.Recorded("marker"))
	term.sees(postponed)
	term.hesitate()
	term.press("open", enter).sees(promptReady)
	term.press("p").sees(confirms)
	term.back(promptReady)
	term.press("n").sees("You said: wait, open")
	term.quit()

	Equal(t, m.Read("marker"), "")
	Equal(t, gjson.Get(m.ok("trust", "list", "--json"), "approvals").Raw, "[]")
}

func TestADraftNeverAnswersAServersQuestion(t *testing.T) {
	m := newMachine(t)
	release := m.withPausedModel()
	m.Servers(UserFile, "s", Stdio())
	term := m.chat("--yolo")
	term.say("s_ask {}").sees("Working")
	term.press("my ").sees("› my")

	release()
	term.sees(postponed)
	term.hesitate()
	term.press("secret").sees("› my secret", "The server s asks")
	term.press(ctrlL).sees("Who are you?")
	term.press("Ada", enter).sees("Results:", "Ada", "› my secret")
	term.quit()
}

func TestALargePasteReachesTheModelWhole(t *testing.T) {
	m := newMachine(t)
	model := m.withModel(testmodel.Sequence(reply{Text: "Got it."}))
	text := strings.Repeat("a line\n", 12_000) + "the end"

	term := m.chat()
	term.press("read ")
	term.paste(text).sees("› read [text 1: 12001 lines, 84.0 kB]")
	term.press(" now", enter).sees("Got it.")
	term.quit()
	Equal(t, model.Requests()[0].Last().Text == "read "+text+" now", true)
}

func TestLargeArgumentsStayWholeUnderEdit(t *testing.T) {
	m := newMachine(t)
	rows := "[" + strings.Repeat("7,", 12_000) + "8]"
	call := calls{{Name: "s_send", Arguments: `{"rows":` + rows + `,"to":"a"}`}}
	model := m.withModel(testmodel.Sequence(reply{Calls: call}, reply{Text: "Sent."}))
	m.Write("tools.json", `[{"name": "send"}]`)
	m.Servers(UserFile, "s", Stdio("-tool-file", m.Path("tools.json")))

	term := m.chat()
	term.say("go").sees(asked)
	term.press("e").sees(`"to": "a"`)
	term.press(up, ctrlE, left, "b", enter).sees("Sent.")
	term.quit()
	Contains(t, model.Requests()[1].Last().Text, rows+`,"to":"ab"}`)
}

func TestTheOverviewsCursorFollowsTheTabThatWasLeft(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "first", m.Recorded("first"), "second", m.Recorded("second"))
	term := m.open().sees("Loaded 30")
	term.press(shiftTab).sees("1 Tools")
	term.back("› second")
	term.press("r")
	Eventually(t, "a restart", func() bool { return len(m.Started("second")) == 2 })
	term.quit()
	Equal(t, len(m.Started("first")), 1)
}

func TestTheChatFollowsTheDefaultModel(t *testing.T) {
	m := newMachine(t)
	model := m.withModel(testmodel.Obedient)
	term := m.chat().sees("local:test")
	m.Write(Settings, strings.Replace(m.Read(Settings), "local:test", "local:large", 1))
	term.sees("local:large")
	term.say("hello").sees("You said: hello")
	term.quit()
	Equal(t, model.Requests()[0].Body.Get("model").Str, "large")

	// A model that was named by a flag stays.
	term = m.chat("-M", "local:named").sees("local:named")
	settings := strings.Replace(m.Read(Settings), "local:large", "local:test", 1)
	m.Write(Settings, settings+"\n[patchbay]\nstray = 1\n")
	term.press(shiftTab).sees("stray is ignored")
	term.press(tab).sees("local:named")
	term.quit()
}

func TestAKeyRevealsWhatIsMaskedInTheView(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Env = append(m.Env, "TOKEN=very-secret-token")
	m.Servers(UserFile,
		"s", With(Stdio(), `"env": {"TOKEN": "${TOKEN}"}`),
		"off", With(Stdio(), `"disabled": true, "env": {"API_KEY": "written-out-key"}`))

	// An approval reveals only its own secret.
	term := m.chat()
	term.say(`s_write {"text":"very-secret-token"}`).sees(asked, "[masked TOKEN]")
	term.press("U").sees("very-secret-token")
	Lacks(t, term.screen(), "written-out-key")

	// A server's Config pane reveals its own, and a view with no secret says so.
	term.back(asked)
	term.back("A call waits")
	term.press(shiftTab, down, enter, "6").sees("[masked API_KEY]", "U unmask")
	term.press("U").sees("written-out-key")
	term.back("fingerprint")
	term.press("1", "U").sees("Nothing in this view is masked")
	term.quit()
}
