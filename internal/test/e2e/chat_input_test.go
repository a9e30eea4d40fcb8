//go:build unix

package e2e

import (
	"net/http"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// stallsOnSlowly is obedient, except that its answer to "slowly" never ends.
func stallsOnSlowly(request testmodel.Request) reply {
	if request.Last().Text == "slowly" {
		return reply{Text: "Streaming forever", Pause: func(r *http.Request) { <-r.Context().Done() }}
	}
	return testmodel.Obedient(request)
}

func TestAQueuedMessagePassesMiddlewareAtTheNextStep(t *testing.T) {
	m := newMachine(t)
	model := m.withModel(testmodel.Obedient)
	gate := m.Path("gate")
	m.agent(readOnlyTool("hold", "until rm "+gate+"; do sleep 0.05; done") +
		"[[middleware]]\ntype = 'pii'\npii_type = 'email'\n" +
		shellHook("input", `grep -q rude && echo '{"action":"deny","message":"be kind"}' || echo '{"action":"allow"}'`))
	term := m.chat("--agent", "agent")

	term.say("hold {}").sees("running").say("tell a@b.example").sees("Queued: tell a@b.example")
	m.Write("gate", "")
	term.sees("You said: tell [REDACTED_EMAIL]", idle).loses("Queued")
	Equal(t, len(model.Requests()), 2)

	// A message that middleware refuses stops the run, and comes back.
	term.say("hold {}").sees("running").say("something rude").sees("Queued: something rude")
	m.Write("gate", "")
	term.sees("be kind", "› something rude")
	Lacks(t, allRequests(model), "rude", "a@b.example")
	term.quit()
}

func TestAQueuedMessageWaitsOutAnApproval(t *testing.T) {
	m := newMachine(t)
	queued := make(chan struct{})
	untilQueued := func(r *http.Request) {
		select {
		case <-queued:
		case <-r.Context().Done():
		}
	}
	m.withModel(func(request testmodel.Request) reply {
		answer := testmodel.Obedient(request)
		if answer.Calls != nil {
			answer.Text = "Thinking it over"
			answer.Pause = untilQueued
		}
		return answer
	})
	term := m.chat()
	term.say(`execute {"command":"touch made"}`).sees("Thinking")
	term.say("and then this").sees("Queued: and then this")
	close(queued)
	term.sees(asked).press("y").sees("You said: and then this")
	Equal(t, m.Read(Project+"/made"), "")
	term.quit()
}

func TestCtrlCInterruptsThenClearsThenQuits(t *testing.T) {
	m := newMachine(t)
	m.withModel(stallsOnSlowly)
	term := m.chat()
	term.say("slowly").sees("Streaming").say("next").sees("Queued: next")
	term.press(ctrlC).sees("Interrupted.", "› next")
	term.press(ctrlC).sees("Cleared the chat's draft", "Ask anything")
	term.press(up).sees("› next")
	term.press(ctrlC).sees("Ask anything")
	Equal(t, term.press(ctrlC).wait(), 0)
}

func TestHistoryLastsUntilItsThreadIsDeleted(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	term := m.chat()
	term.say("the first").sees("You said: the first", idle)
	term.say("/clear").loses("You said")
	term.say("the second").sees("You said: the second", idle)
	term.quit()

	term = m.chat()
	term.press(up).sees("› the second").press(up).sees("› the first")
	term.press(down, down).sees("Ask anything")
	m.ok("threads", "delete", m.latestThread())
	term.press(up).sees("› the first")
	term.quit()
}

func TestCompactLeavesTheModelASummary(t *testing.T) {
	m := newMachine(t)
	model := m.withModel(testmodel.Sequence(reply{Text: "Noted."}, reply{Text: "The gist."}, reply{Text: "Fine."}))
	term := m.chat()
	term.say("/compact").sees("nothing new to summarise", idle)
	term.say("a long story").sees("Noted.", idle)
	term.say("/compact").sees("the model sees a summary", idle)
	term.say("go on").sees("Fine.", "a long story")
	Contains(t, lastRequest(model).Body.Raw, "The gist.", "go on")
	Lacks(t, lastRequest(model).Body.Raw, "a long story")
	term.quit()
}

func TestAPathCompletesAndAttachesItsFile(t *testing.T) {
	m := newMachine(t)
	model := m.withModel(func(testmodel.Request) reply { return reply{Text: "Seen."} })
	m.Write(Project+"/docs/my notes.txt", "buy milk with key-for-openai")
	m.Write(Project+"/dot.png", "\x89PNG\r\n\x1a\n\x00")
	m.Write(Project+"/.gitignore", "built\n")
	m.Write(Project+"/built/notes", "")
	m.Write(Project+"/.env", "PASSWORD=hunter2")
	term := m.chat()

	term.press("@dot.png and @notes").sees("› @dot.png and @notes", `@"docs/my notes.txt"`)
	Lacks(t, term.screen(), "built/notes")
	term.press(tab, "for @ann at ann@dot.png", enter).sees("Seen.", "attached", idle)
	Contains(t, lastRequest(model).Body.Raw, "buy milk", "data:image/png;base64,", "for @ann at ann@dot.png")

	term.say("read @.env now").sees(".env may hold secrets", "› read @.env now")
	Lacks(t, allRequests(model), "hunter2", "key-for-openai")
	term.quit()
}
