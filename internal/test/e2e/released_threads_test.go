//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

const sampleServedThread = "/threads/11111111-1111-4111-8111-111111111111"

// sampleThread is the id of the thread whose title starts so.
func (m machine) sampleThread(title string) string {
	m.T.Helper()
	store, err := threads.Open(Context(m.T), m.Path(sampleState+"/threads.db"))
	Must(m.T, err)
	defer store.Close()
	all, err := store.List(Context(m.T))
	Must(m.T, err)
	for _, thread := range all {
		if strings.HasPrefix(thread.Title, title) {
			return thread.ID
		}
	}
	m.T.Fatalf("no thread is called %q", title)
	return ""
}

// checkKept checks that all of a stored value is in the loaded one, which may have more.
func checkKept(t *testing.T, path string, stored, loaded gjson.Result) {
	if !stored.IsObject() && !stored.IsArray() {
		if stored.Type != loaded.Type || stored.String() != loaded.String() {
			t.Errorf("%s was %.200s, and is now %.200q", path, stored.Raw, loaded.Raw)
		}
		return
	}
	stored.ForEach(func(key, member gjson.Result) bool {
		checkKept(t, path+"."+key.String(), member, loaded.Get(key.String()))
		return true
	})
}

// checkStepsLoadWhole compares the rows of a store, before the present code has touched it, with what that loads.
func checkStepsLoadWhole(t *testing.T, driver, location string, wantThreads int) {
	db, err := sql.Open(driver, location)
	Must(t, err)
	defer db.Close()
	rows, err := db.Query(`SELECT thread, body FROM steps ORDER BY thread, seq`)
	Must(t, err)
	defer rows.Close()
	stored := map[string][]string{}
	for rows.Next() {
		var thread, body string
		Must(t, rows.Scan(&thread, &body))
		stored[thread] = append(stored[thread], body)
	}
	Must(t, rows.Err())
	Equal(t, len(stored), wantThreads)

	store, err := threads.Open(Context(t), location)
	Must(t, err)
	defer store.Close()
	for thread, bodies := range stored {
		state, err := store.Load(Context(t), thread)
		Must(t, err)
		loaded, err := json.Marshal(state.Log)
		Must(t, err)
		checkKept(t, thread, gjson.Parse("["+strings.Join(bodies, ",")+"]"), gjson.ParseBytes(loaded))
	}
}

func TestReleasedStepsLoadWhole(t *testing.T) {
	m, _ := upgraded(t)
	checkStepsLoadWhole(t, "sqlite", m.Path(sampleState+"/threads.db"), 10)
}

func TestReleasedThreadGoesOnInEachAPI(t *testing.T) {
	m, model := upgraded(t)
	for i, provider := range []string{"anthropic", "openai", "local"} {
		id := m.sampleThread("Calls on " + provider)
		Contains(t, m.ok("threads", "show", id), "One moment.", "Zürich 工具", "It is on its way.")
		Equal(t, m.ok("-M", provider+":test", "-r="+id, "-n", "More"), "You said: More\n")
		request := model.Requests()[i]
		Equal(t, request.Messages[1].Calls, []string{"call_1", "call_2", "call_3"})
		Equal(t, request.Messages[1].Signed, true)
		Contains(t, request.Body.Raw, "iVBOR", "missing.txt does not exist", "9007199254740993", "It is on its way.")
	}
}

func TestReleasedSummaryStandsForTheOlderTurns(t *testing.T) {
	m, model := upgraded(t)
	id := m.sampleThread("Count")
	m.ok("-r="+id, "-n", "fourth")
	Contains(t, model.Requests()[0].Body.Raw, "They counted.", "third", "Three.")
	Lacks(t, model.Requests()[0].Body.Raw, "One.")
	Contains(t, m.ok("threads", "show", id), "One.")
}

func TestReleasedCutResultCanBeReadAndItsOmissionHolds(t *testing.T) {
	m, model := upgraded(t)
	const readOn = `read_result {"id":"call_JBWPH34IG2IHTFZIQL7NU2APG4","offset":13800}`
	Contains(t, m.ok("-r="+m.sampleThread("Losses"), "-n", readOn), "2999\n3000")
	Lacks(t, model.Requests()[0].Body.Raw, "iVBOR")
}

func TestReleasedWaitingEditIsAskedAndMade(t *testing.T) {
	m, _ := upgraded(t)
	term := m.open("-r="+m.sampleThread("Waiting edit")).sees(asked, "-two", "+2")
	term.press("y").sees("Results: Saved")
	term.quit()
	Equal(t, m.Read(Project+"/notes.txt"), "one\n2\n")
}

func TestReleasedWaitingCallRunsWithItsContext(t *testing.T) {
	m, _ := upgraded(t)
	term := m.open("--agent", "agent", "-r="+m.sampleThread("Waiting refund"))
	term.sees(asked)
	term.press("y").sees(`Results: refunded {"n":7} for T-1`)
	term.quit()
}

// checkServedSample expects the served thread and the memory that both sample stores hold.
func checkServedSample(m machine, storeFlags ...string) {
	t := m.T
	showMemory := append([]string{"memory", "show", "--agent", "agent"}, storeFlags...)
	Contains(t, m.ok(showMemory...), "Refunds take three days.")

	server := m.serve(storeFlags...)
	thread := server.do(200, "GET "+sampleServedThread, "")
	Equal(t, thread.Get("status").Str, "interrupted")
	Equal(t, thread.Get("metadata.topic").Str, "refunds")

	values := server.do(200, "POST "+sampleServedThread+"/runs/wait", approveOneAsk)
	Equal(t, values.Get("messages.1.content").Str, "You said: Hello")
	Contains(t, lastSaid(values), `refunded {"n":8} for T-2`)
}

func TestReleasedServedThreadGoesOnWithItsMemory(t *testing.T) {
	m, model := upgraded(t)
	checkServedSample(m)
	Contains(t, model.Requests()[0].Body.Raw, "Refunds take three days.")
}
