//go:build unix

package e2e

import (
	"database/sql"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// refusedEverywhere checks that no route starts a run for a user, and returns the last Retry-After.
func refusedEverywhere(t *testing.T, user api, why string) int {
	t.Helper()
	var seconds int
	for _, prefix := range []string{user.thread(), ""} {
		for _, route := range []string{"/runs", "/runs/wait", "/runs/stream"} {
			response := user.begin("POST "+prefix+route, input("hi"))
			Contains(t, readBody(response), why)
			Equal(t, response.StatusCode, http.StatusTooManyRequests)
			var err error
			seconds, err = strconv.Atoi(response.Header.Get("Retry-After"))
			Must(t, err)
		}
	}
	return seconds
}

func TestRunsAtOnceAreLimitedAcrossReplicas(t *testing.T) {
	m := newMachine(t)
	testRunsAtOnce(t, m, m.Path("shared.db"))
}

func testRunsAtOnce(t *testing.T, m machine, store string) {
	m.withModel(testmodel.Obedient)
	keys := m.keySet()
	m.agent(readOnlyTool("hold", "sleep 60") + keys.identity() + "[limits]\nruns_per_user = 3\n")
	one := m.serve("--store", store).as(keys.token("ada"))
	two := m.serve("--store", store).as(keys.token("ada"))

	// Twenty requests race, with threads and without.
	started := make(chan string, 20)
	var racers sync.WaitGroup
	for range 5 {
		for _, replica := range []api{one, two} {
			for _, prefix := range []string{replica.thread(), ""} {
				racers.Go(func() {
					response := replica.begin("POST "+prefix+"/runs", input("hold {}"))
					readBody(response)
					if response.StatusCode != http.StatusTooManyRequests {
						started <- response.Header.Get("Content-Location")
					}
				})
			}
		}
	}
	racers.Wait()
	close(started)
	Equal(t, len(started), 3)
	Equal(t, refusedEverywhere(t, two, "as many runs"), 1)
	two.as(keys.token("bob")).do(200, "POST /runs/wait", input("hi"))

	// A run that ends frees its place, and so does one whose replica is killed.
	for run := range started {
		two.do(409, "DELETE "+run, "")
		readBody(two.begin("POST "+run+"/cancel?wait=1", ""))
	}
	for range 3 {
		one.do(200, "POST /runs", input("hold {}"))
	}
	two.do(429, "POST /runs/wait", input("hi"))
	one.kill()
	Eventually(t, "the killed replica's runs to stop counting", func() bool {
		response := two.begin("POST /runs/wait", input("hi"))
		readBody(response)
		return response.StatusCode == http.StatusOK
	})
}

func TestTokensADayAreLimitedAcrossReplicas(t *testing.T) {
	m := newMachine(t)
	testTokensADay(t, m, m.Path("shared.db"))
}

func testTokensADay(t *testing.T, m machine, store string) {
	testEnded := make(chan struct{})
	model := m.withModel(func(request testmodel.Request) reply {
		if strings.HasPrefix(request.Last().Text, "hang") {
			<-testEnded
		}
		return reply{Calls: calls{{Name: "look", Arguments: "{}"}}, InputTokens: 4000}
	})
	t.Cleanup(func() { close(testEnded) })
	keys := m.keySet()
	m.agent(readOnlyTool("look", "cat") + keys.identity() + "[limits]\ntokens_per_user_per_day = 10_000\n")
	one := m.serve("--store", store)
	two := m.serve("--store", store)

	// A run that would never end stops with the request that crosses the limit. Deleting it gives nothing back.
	ada := one.as(keys.token("ada"))
	thread := ada.thread()
	Contains(t, ada.do(200, "POST "+thread+"/runs/wait", input("go")).Get("__error__.message").Str, "tokens for today")
	Equal(t, len(model.Requests()), 3)
	ada.do(204, "DELETE "+thread, "")
	wait := time.Duration(refusedEverywhere(t, two.as(keys.token("ada")), "tokens for today")) * time.Second
	Equal(t, (wait-threads.UntilNextDay(time.Now())).Abs() < WaitLimit, true)

	// A request counts even if it is cancelled, or its replica is killed, before the model answers.
	long := input("hang" + strings.Repeat(" word", 10_000))
	bob := one.as(keys.token("bob"))
	run := bob.begin("POST /runs", long)
	readBody(run)
	one.as(keys.token("eve")).do(200, "POST /runs", long)
	Eventually(t, "both requests", func() bool { return len(model.Requests()) == 5 })
	readBody(bob.begin("POST "+run.Header.Get("Content-Location")+"/cancel?wait=1", ""))
	one.kill()
	two.as(keys.token("bob")).do(429, "POST /runs/wait", input("hi"))
	two.as(keys.token("eve")).do(429, "POST /runs/wait", input("hi"))
}

func TestAnAPIKeyIsOneUserAndThePersonIsNone(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	run := m.agent("[limits]\ntokens_per_user_per_day = 1\n")
	Contains(t, m.ok("agent", "check", "agent"), "counts as one user")
	run(0, "hi")
	keyed := m.serve()
	keyed.do(200, "POST /runs/wait", `{"input":{"messages":["hi"]},"context":{"user":"ada"}}`)
	keyed.do(429, "POST /runs/wait", `{"input":{"messages":["hi"]},"context":{"user":"bob"}}`)
	run(0, "hi")
}

func TestIdleThreadsAreDeletedOnlyWhenAskedFor(t *testing.T) {
	m := newMachine(t)
	testIdleThreads(t, m, m.Path("shared.db"))
}

// ageThreads makes it a month since any thread in a store has changed.
func ageThreads(t *testing.T, store string) {
	driver := "pgx"
	if !threads.IsPostgres(store) {
		driver = "sqlite"
		store += "?_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, store)
	Must(t, err)
	defer db.Close()
	_, err = db.ExecContext(Context(t), `UPDATE threads SET updated = $1`, time.Now().AddDate(0, 0, -31).UnixMicro())
	Must(t, err)
}

func testIdleThreads(t *testing.T, m machine, store string) {
	m.withModel(testmodel.Obedient)
	m.agent("")
	opened, err := threads.Open(Context(t), store)
	Must(t, err)
	defer opened.Close()
	first := m.serve("--store", store)
	old := first.thread()
	renamed := first.thread()
	first.do(200, "POST "+old+"/runs/wait", input("hi"))
	served, err := opened.Get(Context(t), strings.TrimPrefix(old, "/threads/"))
	Must(t, err)
	personal, err := opened.Create(Context(t), threads.Thread{Scope: threads.Scope{Agent: served.Agent}})
	Must(t, err)

	ageThreads(t, store)
	recent := m.serve("--store", store).thread()
	first.do(200, "GET "+old, "")
	first.do(200, "PATCH "+renamed, `{"metadata":{"title":"Kept \u0000"}}`)

	m.agent("[limits]\ndelete_threads_after_idle_days = 30\n")
	sweeper := m.serve("--store", store)
	sweeper.logged("deleted idle threads", `"count":1`)
	sweeper.do(404, "GET "+old, "")
	sweeper.do(200, "GET "+recent, "")
	Equal(t, sweeper.do(200, "GET "+renamed, "").Get("metadata.title").Str, "Kept \x00")
	Contains(t, m.ok("threads", "list", "--json", "--store", store), personal.ID)
}
