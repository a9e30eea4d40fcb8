//go:build linux || darwin

package holder_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/holder"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/shared"
)

func TestTwentyStartsAtOnceGiveOneProcess(t *testing.T) {
	s := newScene(t)
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() { Equal(t, s.attach(s.launch("s")).call("say", `{"text":"hi"}`), "hi") })
	}
	callers.Wait()
	started := s.Started(record)
	Equal(t, len(started), 1)
	servers, err := s.client.List(Context(t))
	Must(t, err)
	Equal(t, servers, []shared.Server{{Name: "s", PID: started[0], Callers: 20}})
}

func TestTheServerGetsExactlyItsLaunchAndNothingOfItIsStored(t *testing.T) {
	s := newScene(t)
	c := s.attach(s.launch("s"))
	process := gjson.Parse(c.call("whoami", "{}"))
	Equal(t, int(process.Get("pid").Int()), c.PID)
	Equal(t, process.Get("dir").Str, s.Root)
	Equal(t, len(process.Get("env").Array()), 2)
	Contains(t, process.Get("env").Raw, "TOKEN=${not expanded}", "PATCHBAY_IN_GATEWAY=1")

	stored, err := os.ReadDir(s.Home().StatePath())
	Must(t, err)
	for _, entry := range stored {
		Equal(t, entry.Name(), "shared")
	}
}

func TestOnlyEqualLaunchesShare(t *testing.T) {
	changes := map[string]func(*shared.Launch){
		"its arguments": func(l *shared.Launch) { l.Args = append(l.Args, "-odd") },
		"$TOKEN":        func(l *shared.Launch) { l.Env["TOKEN"] = "another" },
		"$EMPTY":        func(l *shared.Launch) { l.Env["EMPTY"] = "" },
		"its directory": func(l *shared.Launch) { l.Dir += "/home" },
		"its project":   func(l *shared.Launch) { l.Root = "/" },
		"its command":   func(l *shared.Launch) { l.Command = "/." + l.Command },
	}
	s := newScene(t)
	first := s.attach(s.launch("s"))
	for difference, change := range changes {
		launch := s.launch("s")
		change(&launch)
		other := s.attach(launch)
		Equal(t, other.PID == first.PID, false)
		Equal(t, strings.HasSuffix(other.Apart, "differs in "+difference), true)
	}
	again := s.attach(s.launch("s"))
	Equal(t, again.Welcome, first.Welcome)
}

func TestHomesHaveHoldersOfTheirOwnHoweverLongTheirPaths(t *testing.T) {
	t.Parallel()
	var holders []int
	for range 2 {
		w := NewWorld(t)
		w.Env = append(w.Env, "DEEPAGENTS_HOME="+w.Path(strings.Repeat("long", 50)))
		s := sceneIn(w)
		holders = append(holders, s.holderOf(s.attach(s.launch("s")).PID))
	}
	Equal(t, holders[0] == holders[1], false)
}

func TestRepliesProgressAndCancellationStayWithTheirCaller(t *testing.T) {
	s := newScene(t)
	leaver := s.attach(s.launch("s"))
	stayer := s.attach(s.launch("s"))
	leaver.beginSleep(time.Minute)
	stayer.beginSleep(time.Second)
	leaver.send(`"method":"notifications/cancelled","params":{"requestId":1}`)
	s.awaitEvent("cancelled")
	Equal(t, stayer.text(), "awake")
	Equal(t, leaver.call("say", `{"text":"mine"}`), "mine")
}

func TestAQuestionReachesOnlyItsCaller(t *testing.T) {
	s := newScene(t)
	asked := s.attach(s.launch("s"))
	other := s.attach(s.launch("s"))
	asked.begin("ask", "{}")
	question := asked.next()
	Equal(t, question.Get("method").Str, "elicitation/create")
	answerTo := `"id":` + question.Get("id").Raw + `,"result":{"action":"accept","content":`
	other.send(answerTo + `{"name":"other"}}`)
	Equal(t, other.call("say", `{"text":"no question"}`), "no question")
	asked.send(answerTo + `{"name":"asked"}}`)
	Contains(t, asked.text(), `"asked"`)
}

func TestAQuestionThatMayBeEitherCallersIsDeclined(t *testing.T) {
	s := newScene(t)
	s.attach(s.launch("s")).beginSleep(time.Minute)
	Contains(t, s.attach(s.launch("s")).call("ask", "{}"), "decline")
}

func TestACallerThatDiesOrStopsReadingHarmsNoOther(t *testing.T) {
	s := newScene(t)
	launch := s.launch("s", "-flood", "1")
	stuck := s.attach(launch)
	stuck.begin("big", `{"bytes":4000000}`)
	dying := s.attach(launch)
	dying.beginSleep(time.Minute)
	Must(t, dying.Close())
	s.awaitEvent("cancelled")

	Equal(t, len(s.attach(launch).call("big", `{"bytes":1000000}`)) >= 1000000, true)
	holderPID := s.holderOf(stuck.PID)
	_, err := s.client.Stop(Context(t), "")
	Must(t, err)
	s.awaitGone(holderPID)
}

func TestAKilledHolderLeavesNoServerAndTheNextCallIsTold(t *testing.T) {
	s := newScene(t)
	launch := s.launch("s", "-stubborn")
	c := s.attach(launch)
	Equal(t, c.Afresh, "")
	c.beginSleep(time.Minute)
	Eventually(t, "the server's child", func() bool { return len(s.Started(record)) == 2 })
	old := s.Started(record)
	Must(t, syscall.Kill(s.holderOf(c.PID), syscall.SIGKILL))
	Contains(t, c.end().Reason, "background process")

	Contains(t, s.attach(launch).Afresh, "afresh")
	for _, pid := range old {
		s.awaitGone(pid)
	}
	next := s.attach(launch)
	Contains(t, next.Afresh, "afresh")
	next.call("say", "{}")
	Equal(t, s.attach(launch).Afresh, "")
	Equal(t, strings.Count(s.Read(record), "sleeping"), 1)
}

func TestACrashEndsTheSessionsAndRepeatsNothing(t *testing.T) {
	s := newScene(t)
	c := s.attach(s.launch("s"))
	c.begin("crash", "{}")
	Equal(t, c.end().Stopped, false)
	next := s.attach(s.launch("s"))
	Contains(t, next.Afresh, "afresh")
	Equal(t, next.PID == c.PID, false)
	Equal(t, strings.Count(s.Read(record), "write:crash"), 1)
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	s := newScene(t)
	_, err := s.client.Attach(Context(t), s.launch("s", "-fail", "no key"), nil)
	Fails(t, err, "exit 3", "no key")
}

func TestEachCallerWaitsForAStartAsLongAsItWants(t *testing.T) {
	s := newScene(t)
	slow := s.launch("s", "-slow", "2s")
	// With the holder up, the short time goes to the server.
	s.attach(s.launch("other"))
	ctx, cancel := context.WithTimeout(Context(t), 300*time.Millisecond)
	defer cancel()
	_, err := s.client.Attach(ctx, slow, nil)
	Fails(t, err, "deadline")
	Equal(t, s.attach(slow).call("say", `{"text":"worth the wait"}`), "worth the wait")
}

func TestRestartAndStop(t *testing.T) {
	s := newScene(t)
	first := s.attach(s.launch("s"))
	other := s.attach(s.launch("other"))
	Must(t, s.client.Restart(Context(t), s.launch("s")))
	Equal(t, *first.end(), shared.EndError{Reason: "it was restarted", Restarted: true})
	Equal(t, isRunning(first.PID), false)

	second := s.attach(s.launch("s"))
	Equal(t, second.Afresh, "")
	stopped, err := s.client.Stop(Context(t), "s")
	Must(t, err)
	Equal(t, stopped, []shared.Server{{Name: "s", PID: second.PID, Callers: 1}})
	Equal(t, second.end().Stopped, true)
	Equal(t, other.call("say", `{"text":"still here"}`), "still here")

	holderPID := s.holderOf(other.PID)
	_, err = s.client.Stop(Context(t), "other")
	Must(t, err)
	s.awaitGone(holderPID)
	Equal(t, s.attach(s.launch("s")).Afresh, "")
}

func TestAProcessThatWasOnlyListedEndsWithItsLastCaller(t *testing.T) {
	cases := []struct {
		name    string
		between func(s scene, lister *caller)
		stays   bool
	}{
		{name: "nothing else happens", between: func(scene, *caller) {}},
		{name: "it calls a tool", between: func(_ scene, lister *caller) { lister.call("say", "{}") }, stays: true},
		{
			name:    "another caller has come and gone",
			between: func(s scene, _ *caller) { Must(s.T, s.attach(s.launch("s")).Close()) },
			stays:   true,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			listing := s
			listing.client.OnlyLists = true
			lister := listing.attach(s.launch("s"))
			c.between(s, lister)
			Must(t, lister.Close())
			Eventually(t, "the callers to be counted out", func() bool {
				servers, err := s.client.List(Context(t))
				return err == nil && (len(servers) == 0 || servers[0].Callers == 0)
			})
			Equal(t, s.attach(s.launch("s")).PID == lister.PID, c.stays)
		})
	}
}

func TestALaterCallerGetsTheRecentLog(t *testing.T) {
	s := newScene(t)
	launch := s.launch("s", "-banner")
	isBanner := func(line shared.LogLine) bool { return line.Text == "Test server ready" }
	for _, past := range []bool{false, true} {
		c := s.attach(launch)
		Eventually(t, "the banner", func() bool {
			c.call("say", "{}")
			return slices.ContainsFunc(c.log, isBanner)
		})
		Equal(t, c.log[slices.IndexFunc(c.log, isBanner)].Past, past)
	}
}

func TestOnlyAServerWithNoCallerIsIdle(t *testing.T) {
	s := newScene(t)
	ended := make(chan error)
	go func() { ended <- holder.Run(Context(t), holder.Options{Home: s.Home(), IdleTimeout: time.Millisecond}) }()
	// A caller that came any sooner would start a holder of its own.
	Eventually(t, "the holder", func() bool {
		_, err := os.Stat(s.client.Socket())
		return err == nil
	})
	kept := s.attach(s.launch("kept"))
	left := s.attach(s.launch("left"))
	Must(t, left.Close())
	s.awaitGone(left.PID)
	Equal(t, kept.call("say", `{"text":"hi"}`), "hi")
	Must(t, kept.Close())
	Must(t, <-ended)
	Equal(t, isRunning(kept.PID), false)
}

func TestTheHolderEndsWithItsHome(t *testing.T) {
	s := newScene(t)
	c := s.attach(s.launch("s"))
	holderPID := s.holderOf(c.PID)
	Must(t, os.RemoveAll(s.Home().Dir))
	s.awaitGone(holderPID)
	Equal(t, isRunning(c.PID), false)
	_, err := os.Stat(s.Home().Dir)
	Equal(t, os.IsNotExist(err), true)
}
