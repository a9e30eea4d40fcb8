package serve

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func withStrategy(name, text string) string {
	return With(saying(text), `"multitask_strategy":"`+name+`"`)
}

func twoRunsAtOnce(opts *Options) { opts.MaxRuns = 2 }

func (c testClient) statusOfRun(run string) string { return c.json("GET "+run, "").Get("status").Str }

func TestANewRunCanInterruptTheOneUnderWay(t *testing.T) {
	ada := startServer(t, twoRunsAtOnce, func(opts *Options) { opts.Agent.Policy.Quota.Runs = 1 })
	thread := ada.addThread()
	hanging := ada.inBackground(thread, saying("hang"))
	wait := "POST " + thread + "/runs/wait"
	Equal(t, ada.status(wait, withStrategy("other", "hi")), http.StatusUnprocessableEntity)
	Equal(t, ada.status(wait, withStrategy("rollback", "hi")), http.StatusConflict)
	Contains(t, ada.text(wait, withStrategy("interrupt", "hi")), "Hello there")
	Equal(t, ada.statusOfRun(hanging), "interrupted")
}

func TestARunThatIsRefusedInterruptsNothing(t *testing.T) {
	cases := []struct {
		name, body string
		maxRuns    int
		tokens     int64
		want       int
	}{
		{name: "a full server", body: saying("hi"), maxRuns: 1, want: 429},
		{name: "no tokens left", body: saying("hi"), maxRuns: 2, tokens: 1, want: 429},
		{name: "an unknown checkpoint", body: from(99, "hi"), maxRuns: 2, want: 404},
		{name: "decisions", body: `{"command":` + approval + `}`, maxRuns: 2, want: 409},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			ada := startServer(t, func(opts *Options) {
				opts.MaxRuns = c.maxRuns
				opts.Agent.Policy.Quota.DailyTokens = c.tokens
			})
			thread := ada.addThread()
			hanging := ada.inBackground(thread, saying("hang"))
			Must(t, await(Context(t), ada.hanging))
			Equal(t, ada.status("POST "+thread+"/runs", With(c.body, `"multitask_strategy":"interrupt"`)), c.want)
			Equal(t, ada.statusOfRun(hanging), "running")
		})
	}
}

func TestAQueuedRunFollowsTheOneUnderWay(t *testing.T) {
	ada := startServer(t, twoRunsAtOnce)
	thread := ada.addThread()
	wait := "POST " + thread + "/runs/wait"
	hanging := ada.inBackground(thread, saying("hang"))
	Must(t, await(Context(t), ada.hanging))
	Equal(t, ada.status(wait, `{"multitask_strategy":"enqueue","command":`+approval+`}`), http.StatusConflict)

	result := make(chan string)
	go func() {
		result <- ada.readAll(ada.open(wait, withStrategy("enqueue", "next")))
	}()
	Eventually(t, "the request to wait", func() bool { return len(ada.server.runSlots) == 2 })
	Equal(t, ada.statusOfRun(hanging), "running")
	Equal(t, ada.status("POST "+hanging+"/cancel", ""), http.StatusAccepted)
	Contains(t, <-result, `"hang"`, `"next"`, "Hello there")
}

func TestARunWaitsForOneThatIsBeingCancelled(t *testing.T) {
	s := &server{}
	Equal(t, s.makeWay(t.Context(), &runOrder{}, threads.Thread{Run: "r"}), threads.ErrBusy)
	Equal(t, s.makeWay(t.Context(), &runOrder{}, threads.Thread{Run: "r", Cancelled: true}), nil)
}

func TestAQueueKeepsItsOrderAndItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queues
		leaveFirst, err := q.enter(t.Context(), "thread")
		Must(t, err)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = q.enter(impatient, "thread")
		Equal(t, err, context.DeadlineExceeded)

		var order, want []int
		for i := range maxQueued - 1 {
			want = append(want, i)
			go func() {
				leave, _ := q.enter(t.Context(), "thread")
				order = append(order, i)
				leave()
			}()
			synctest.Wait()
		}
		_, err = q.enter(t.Context(), "thread")
		Equal(t, statusOf(err), http.StatusTooManyRequests)
		leaveFirst()
		synctest.Wait()
		Equal(t, order, want)
		Equal(t, len(q.byThread), 0)
	})
}

func TestACancelledStreamEndsWithANoticeAndNoError(t *testing.T) {
	ada := startServer(t)
	stream := ada.open("POST "+ada.addThread()+"/runs/stream", saying("hang"))
	Equal(t, ada.status("POST "+stream.Header.Get("Content-Location")+"/cancel?wait=1", ""), http.StatusNoContent)
	for _, sent := range []string{ada.readAll(stream), ada.text("GET "+stream.Header.Get("Location"), "")} {
		Contains(t, sent, "event: notice\n"+`data: {"message":"the run was cancelled"}`)
		Lacks(t, sent, "event: error")
	}
}

func TestQueuedRunsAreRefusedAsSoonAsTheDrainBegins(t *testing.T) {
	const queued = 2
	ada := startServer(t, func(opts *Options) { opts.MaxRuns = 1 + queued })
	thread := ada.addThread()
	hanging := ada.inBackground(thread, saying("hang"))
	var requests sync.WaitGroup
	for range queued {
		requests.Go(func() {
			status := ada.status("POST "+thread+"/runs", withStrategy("enqueue", "next"))
			Equal(t, status, http.StatusServiceUnavailable)
		})
	}
	Eventually(t, "the requests to wait", func() bool { return len(ada.server.runSlots) == 1+queued })
	Equal(t, ada.statusOfRun(hanging), "running")

	ada.server.endWaits()
	requests.Wait()
	Equal(t, ada.statusOfRun(hanging), "running")
}
