package threads_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func open(t *testing.T, location string) *threads.Store {
	t.Helper()
	store, err := threads.Open(Context(t), location)
	Must(t, err)
	t.Cleanup(store.Close)
	return store
}

func said(seq int, text string) threads.Step {
	return threads.Step{Seq: seq, Message: &llm.Message{Role: llm.User, Text: text}}
}

func TestStoreOnSQLite(t *testing.T) { testStore(t, filepath.Join(t.TempDir(), "a b?#.db")) }

// twoProcesses is one database that has been opened twice, as two processes would open it.
type twoProcesses struct{ one, other *threads.Store }

// testStore holds what must be true of every database.
func testStore(t *testing.T, location string) {
	var p twoProcesses
	var opening sync.WaitGroup
	opening.Go(func() { p.one = open(t, location) })
	opening.Go(func() { p.other = open(t, location) })
	opening.Wait()

	t.Run("one run at a time appends in order", p.testAppend)
	t.Run("another process cancels a run", p.testCancel)
	t.Run("scopes keep threads apart", p.testScopes)
	t.Run("a search counts only the threads that it keeps", p.testSearch)
	t.Run("edits to memory at once lose nothing", p.testMemory)
	t.Run("a run has succeeded, is under way or is lost", p.testRunRecords)
	t.Run("events are read once each, and go with their thread", p.testEvents)
	t.Run("only what is old and unused expires", p.testExpiry)
	t.Run("a load is exact, and outlives threads", p.testLoad)
	t.Run("racing requests share a day's tokens", p.testTokens)
	t.Run("only an agent's idle served threads are deleted", p.testDeleteIdle)
	t.Run("changes to metadata at once lose nothing", p.testMetadata)
	t.Run("a branch keeps the steps that it leaves", p.testBranches)
	t.Run("a summary alone begins no branch", p.testSummaryOnABranch)
	t.Run("a thread that waits for an operator is found", p.testWaiting)
}

func create(t *testing.T, store *threads.Store, scope threads.Scope) string {
	thread, err := store.Create(Context(t), threads.Thread{Scope: scope})
	Must(t, err)
	return thread.ID
}

func keepAll(threads.Thread) bool { return true }

func (p twoProcesses) testAppend(t *testing.T) {
	ctx := Context(t)
	id := create(t, p.one, threads.Scope{})
	lease, err := p.one.Lease(ctx, id, "run-1")
	Must(t, err)
	for _, store := range []*threads.Store{p.one, p.other} {
		_, err = store.Lease(ctx, id, "run-2")
		Equal(t, err, threads.ErrBusy)
	}
	Equal(t, p.other.Delete(ctx, id), threads.ErrBusy)
	first := said(0, "first \x00 工具")
	Must(t, lease.Append(first))
	Fails(t, lease.Append(said(0, "repeated")), "taken over")
	lease.Release(threads.Interrupted)
	Fails(t, lease.Append(said(1, "late")), "taken over")

	state, err := p.other.Load(ctx, id)
	Must(t, err)
	Equal(t, state.Messages, []llm.Message{*first.Message})
	thread, err := p.other.Find(ctx, id[:8])
	Must(t, err)
	Equal(t, thread.Title, `first \x00 工具`)
	Equal(t, thread.Status, "interrupted")

	Must(t, p.other.Delete(ctx, id))
	state, err = p.one.Load(ctx, id)
	Must(t, err)
	Equal(t, state.Steps, nil)
	_, err = p.one.Lease(ctx, id, "run-2")
	Equal(t, err, threads.ErrNotFound)
}

func (p twoProcesses) testCancel(t *testing.T) {
	id := create(t, p.one, threads.Scope{})
	lease, err := p.one.Lease(Context(t), id, "run-3")
	Must(t, err)
	defer lease.Release(threads.AsBefore)
	for run, want := range map[string]bool{"run-0": false, "run-3": true} {
		running, err := p.other.Cancel(Context(t), id, run)
		Must(t, err)
		Equal(t, running, want)
	}
	thread, err := p.other.Get(Context(t), id)
	Must(t, err)
	Equal(t, thread.Cancelled, true)
	Eventually(t, "the cancellation", func() bool { return lease.Ended.Err() != nil })
}

func (p twoProcesses) testScopes(t *testing.T) {
	ctx := Context(t)
	scope := threads.Scope{Agent: "a", Served: true}
	served := create(t, p.one, scope)
	own := create(t, p.one, threads.Scope{Agent: "a"})
	_, err := p.one.Create(ctx, threads.Thread{ID: served})
	Equal(t, errors.Is(err, threads.ErrExists), true)
	Fails(t, p.one.Assign(ctx, own, "ada"), "never served")
	Must(t, p.one.Assign(ctx, served, "ada"))
	for owner, want := range map[string]int{"": 0, "ada": 1} {
		scope.Owner = owner
		listed, err := p.other.Search(ctx, threads.Query{Scope: scope, Limit: 1, Keep: keepAll})
		Must(t, err)
		Equal(t, len(listed), want)
	}
}

func (p twoProcesses) testSearch(t *testing.T) {
	scope := threads.Scope{Agent: "searched"}
	for id := range strings.SplitSeq("abcdefghi", "") {
		_, err := p.one.Create(Context(t), threads.Thread{ID: id, Scope: scope})
		Must(t, err)
	}
	for name, test := range map[string]struct {
		query threads.Query
		want  string
	}{
		"descending":      {query: threads.Query{Limit: 2}, want: "ie"},
		"ascending":       {query: threads.Query{Limit: 2, Ascending: true}, want: "ae"},
		"after an offset": {query: threads.Query{Offset: 1, Limit: 1}, want: "e"},
		"fewer are left":  {query: threads.Query{Offset: 2, Limit: 5}, want: "a"},
		"past the end":    {query: threads.Query{Offset: 7, Limit: 5}, want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.query.Scope = scope
			test.query.Order = threads.ByID
			test.query.Keep = func(thread threads.Thread) bool { return strings.Contains("aei", thread.ID) }
			found, err := p.other.Search(Context(t), test.query)
			Must(t, err)
			var ids strings.Builder
			for _, thread := range found {
				ids.WriteString(thread.ID)
			}
			Equal(t, ids.String(), test.want)
		})
	}
}

func (p twoProcesses) testMemory(t *testing.T) {
	ctx := Context(t)
	addOne := func(old string, _ bool) (string, error) { return old + "x", nil }
	var edits sync.WaitGroup
	for range 10 {
		for _, store := range []*threads.Store{p.one, p.other} {
			edits.Go(func() { Equal(t, store.Memory("a").Update(ctx, "n", addOne), nil) })
		}
	}
	edits.Wait()
	content, err := p.one.Memory("a").Read(ctx, "n")
	Must(t, err)
	Equal(t, content, strings.Repeat("x", 20))
}

func (p twoProcesses) testMetadata(t *testing.T) {
	ctx := Context(t)
	id := create(t, p.one, threads.Scope{})
	addOne := func(old string) (string, error) { return old + " ", nil }
	var changes sync.WaitGroup
	for range 10 {
		for _, store := range []*threads.Store{p.one, p.other} {
			changes.Go(func() {
				_, err := store.ChangeMetadata(ctx, id, addOne)
				Equal(t, err, nil)
			})
		}
	}
	changes.Wait()
	thread, err := p.one.Get(ctx, id)
	Must(t, err)
	Equal(t, thread.Metadata, "{}"+strings.Repeat(" ", 20))
}

func (p twoProcesses) testBranches(t *testing.T) {
	id := create(t, p.one, threads.Scope{})
	lease, err := p.one.Lease(Context(t), id, "branching")
	Must(t, err)
	defer lease.Release(threads.AsBefore)
	answer := func(text string) *llm.Message { return &llm.Message{Role: llm.Assistant, Text: text} }
	Must(t, lease.Append(threads.Step{Message: answer("first")}))
	state, err := p.one.Load(Context(t), id)
	Must(t, err)
	Must(t, lease.Append(state.At(0).Place(threads.Step{Message: answer("second")})))

	state, err = p.other.Load(Context(t), id)
	Must(t, err)
	Equal(t, state.Messages, []llm.Message{*answer("second")})
	Equal(t, state.At(1).Messages, []llm.Message{*answer("first")})
	Equal(t, state.Answers, 2)
}

func (p twoProcesses) testSummaryOnABranch(t *testing.T) {
	id := create(t, p.one, threads.Scope{})
	lease, err := p.one.Lease(Context(t), id, "summarising")
	Must(t, err)
	defer lease.Release(threads.AsBefore)
	state := &threads.State{}
	add := func(step threads.Step) {
		Must(t, lease.Append(state.Place(step)))
		state.Apply(step)
	}
	checkLatest := func(steps int, summary string) {
		stored, err := p.other.Load(Context(t), id)
		Must(t, err)
		Equal(t, len(stored.Log), steps)
		Equal(t, stored.Summary.Text, summary)
		Equal(t, state.Latest().Steps, stored.Steps)
	}
	add(said(0, "question"))
	add(threads.Step{Summary: &threads.Summary{Text: "first"}})
	checkLatest(2, "first")

	state = state.At(1)
	add(threads.Step{Sandbox: &threads.Sandbox{Lost: true}})
	add(threads.Step{Summary: &threads.Summary{Text: "second"}})
	checkLatest(2, "first")
	add(threads.Step{Message: &llm.Message{Role: llm.Assistant, Text: "answer"}})
	checkLatest(5, "second")
	add(threads.Step{Summary: &threads.Summary{Text: "third"}})
	checkLatest(6, "third")
}

func (p twoProcesses) testWaiting(t *testing.T) {
	plan := &threads.Plan{Calls: []threads.PlannedCall{{Action: threads.Ask, NeedsOperator: true}}}
	storePlan := func(agent string) (*threads.Lease, string) {
		id := create(t, p.one, threads.Scope{Agent: agent, Served: true})
		lease, err := p.one.Lease(Context(t), id, id)
		Must(t, err)
		Must(t, lease.Append(threads.Step{Plan: plan}))
		return lease, id
	}
	lease, waiting := storePlan("waiting")
	lease.Release(threads.Interrupted)
	lease, _ = storePlan("waiting")
	lease.Release(threads.Idle)
	lease, _ = storePlan("another")
	defer lease.Release(threads.AsBefore)
	lease, unreleased := storePlan("waiting")
	defer lease.Release(threads.AsBefore)

	found, err := p.other.MayWaitForOperator(Context(t), "waiting")
	Must(t, err)
	var ids []string
	for _, thread := range found {
		ids = append(ids, thread.ID)
	}
	Equal(t, ids, []string{waiting, unreleased})
}

func TestTheLeaseOfAProcessThatHasEndedIsTakenOverAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "threads.db")
	ended, err := threads.Open(Context(t), path)
	Must(t, err)
	id := create(t, ended, threads.Scope{})
	_, err = ended.Lease(Context(t), id, "run-1")
	Must(t, err)
	ended.Close()

	lease, err := open(t, path).Lease(Context(t), id, "run-2")
	Must(t, err)
	lease.Release(threads.Idle)
}

func TestAnAddressOfAnotherKindIsRefusedAndNotRepeated(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{"other://u:hunter2@db", "host=db password=hunter2", "dbname=x password=hunter2"} {
		_, err := threads.Open(Context(t), location)
		Fails(t, err, "starts with postgres://")
		Lacks(t, err.Error(), "hunter2")
	}
}

func TestNewerOrForeignFileIsRefusedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "threads.db")
	open(t, path)
	db, err := sql.Open("sqlite", path)
	Must(t, err)
	defer db.Close()
	_, err = db.Exec(`INSERT INTO patchbay_schema VALUES (999)`)
	Must(t, err)
	_, err = threads.Open(Context(t), path)
	Fails(t, err, "newer patchbay")

	text := strings.Repeat("someone's notes\n", 100)
	Must(t, os.WriteFile(path+".txt", []byte(text), 0o600))
	_, err = threads.Open(Context(t), path+".txt")
	Fails(t, err, "not a database")
	kept, _ := os.ReadFile(path + ".txt")
	Equal(t, string(kept), text)
}
