package activity_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/mcp/activity"
)

const (
	firstFile = "v1-00000001.jsonl"
	goodLine  = `{"version":1,"time":"2026-03-01T10:00:00Z","client":"editor","project":"/shop","server":"fs",` +
		`"tool":"old","micros":1500,"bytes":12,"outcome":"ok","serverId":"0123456789abcdef"}` + "\n"
)

func newStore(t testing.TB) activity.Store {
	return activity.Store{Dir: filepath.Join(t.TempDir(), "activity")}
}

func newRecorder(store activity.Store) *activity.Recorder {
	return activity.NewRecorder(store, "/home/ada/src/shop", &redact.Redactor{})
}

func callOf(tool string) activity.Call {
	return activity.Call{Client: "editor", Server: "fs", Origin: "/home/ada/.mcp.json", Tool: tool}
}

// record is one run that calls some tools.
func record(store activity.Store, tools ...string) {
	recorder := newRecorder(store)
	for _, name := range tools {
		recorder.Begin(callOf(name)).End(activity.OK, 12)
	}
	recorder.Close()
}

func numbered(from, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("tool_", from+i)
	}
	return names
}

func poll(t testing.TB, follower *activity.Follower) activity.Update {
	t.Helper()
	update, err := follower.Poll()
	Must(t, err)
	return update
}

func readAll(t testing.TB, store activity.Store) []activity.Record {
	t.Helper()
	return poll(t, store.Follow(activity.All)).Records
}

func toolsOf(records []activity.Record) string {
	var names []string
	for _, r := range records {
		names = append(names, r.Tool)
	}
	return strings.Join(names, " ")
}

func appendTo(t testing.TB, store activity.Store, name, text string) {
	Must(t, os.MkdirAll(store.Dir, 0o700))
	file, err := os.OpenFile(filepath.Join(store.Dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Must(t, err)
	_, err = file.WriteString(text)
	Must(t, err)
	Must(t, file.Close())
}

// fill writes the files of a full store.
func fill(t testing.TB, store activity.Store) {
	for number := 1; number <= 8; number++ {
		appendTo(t, store, fmt.Sprintf("v1-%08d.jsonl", number), strings.Repeat(goodLine, 1<<20/len(goodLine)+1))
	}
}

func TestTheFirstVersionOfALineIsRead(t *testing.T) {
	store := newStore(t)
	appendTo(t, store, firstFile, goodLine)
	r := readAll(t, store)[0]
	Equal(t, fmt.Sprintln(r.Time.Format(time.DateTime), r.Client, r.Project, r.Server, r.Tool, r.Duration, r.Bytes),
		"2026-03-01 10:00:00 editor /shop fs old 1.5ms 12\n")
	Equal(t, r.Outcome, activity.OK)
}

func TestABadLineLosesNothingElse(t *testing.T) {
	for name, bad := range map[string]string{
		"torn":            goodLine[:70],
		"not JSON":        "hello\n",
		"other JSON":      "[1]\n{}\n{\"version\":1}\nnull\n",
		"zeros":           strings.Repeat("\x00", 5000),
		"very long":       strings.Repeat("[", 300_000),
		"a newer version": strings.Replace(goodLine, `"version":1`, `"version":2`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			follower := store.Follow(activity.All)
			appendTo(t, store, firstFile, goodLine+bad)
			Equal(t, toolsOf(poll(t, follower).Records), "old")
			record(store, "new")
			Equal(t, toolsOf(poll(t, follower).Records), "new")
			Equal(t, toolsOf(readAll(t, store)), "old new")
		})
	}
}

func TestALineIsReadOnceItIsWhole(t *testing.T) {
	store := newStore(t)
	follower := store.Follow(activity.All)
	appendTo(t, store, firstFile, goodLine[:30])
	Equal(t, len(poll(t, follower).Records), 0)
	appendTo(t, store, firstFile, goodLine[30:])
	update, err := follower.Next(Context(t))
	Must(t, err)
	Equal(t, toolsOf(update.Records), "old")
	Equal(t, update.Cleared, false)
}

func TestAFullStoreDropsItsOldestFileAndAFollowerMissesNothing(t *testing.T) {
	store := newStore(t)
	fill(t, store)
	follower := store.Follow(3)
	Equal(t, toolsOf(poll(t, follower).Records), "old old old")
	record(store, "a", "b")
	update := poll(t, follower)
	Equal(t, toolsOf(update.Records), "a b")
	Equal(t, update.Cleared, false)

	entries, err := os.ReadDir(store.Dir)
	Must(t, err)
	Equal(t, len(entries), 8)
	Equal(t, entries[0].Name(), "v1-00000002.jsonl")
}

func TestWritersAtOnceLoseNothingAcrossFiles(t *testing.T) {
	const writers, calls = 20, 600
	store := newStore(t)
	var running sync.WaitGroup
	for writer := range writers {
		running.Go(func() { record(store, numbered(writer*calls, calls)...) })
	}
	running.Wait()
	follower := store.Follow(activity.All)
	seen := map[string]int{}
	Eventually(t, "every call", func() bool {
		for _, r := range poll(t, follower).Records {
			seen[r.Tool]++
			Equal(t, seen[r.Tool], 1)
		}
		return len(seen) == writers*calls
	})
}

func TestAFollowerNoticesThatTheRecordsAreGone(t *testing.T) {
	for name, remove := range map[string]func(activity.Store) error{
		"cleared":            activity.Store.Clear,
		"the folder deleted": func(store activity.Store) error { return os.RemoveAll(store.Dir) },
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			appendTo(t, store, firstFile, goodLine)
			follower := store.Follow(10)
			poll(t, follower)
			Must(t, remove(store))
			record(store, "a", "b")
			update := poll(t, follower)
			Equal(t, update.Cleared, true)
			Equal(t, toolsOf(update.Records), "a b")
			Equal(t, poll(t, follower), activity.Update{})
		})
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	store := newStore(t)
	fill(t, store)
	Equal(t, store.HasNewer(), false)
	others := []string{"v2-00000001.jsonl", "notes.txt", "v1-1.jsonl", firstFile + ".bak"}
	for _, name := range others {
		appendTo(t, store, name, goodLine)
	}
	record(store, "a")
	Must(t, store.Clear())
	Equal(t, len(readAll(t, store)), 0)
	Equal(t, store.HasNewer(), true)
	for _, name := range others {
		text, err := os.ReadFile(filepath.Join(store.Dir, name))
		Must(t, err)
		Equal(t, string(text), goodLine)
	}
}

func TestNamesAreMaskedHarmlessAndBounded(t *testing.T) {
	const secret = "correct-horse-battery"
	for name, test := range map[string]struct{ given, want string }{
		"ordinary":            {given: "read_file <é>", want: "read_file <é>"},
		"a secret":            {given: "a " + secret, want: "a " + redact.Mask("KEY")},
		"a token":             {given: "ghp_" + strings.Repeat("a", 36), want: redact.Mask("token")},
		"a line break":        {given: "a\nb", want: "a b"},
		"long":                {given: "a" + strings.Repeat("é", 9000), want: "a" + strings.Repeat("é", 63) + "…"},
		"a secret at the cut": {given: strings.Repeat("a", 118) + secret},
		"an escape":           {given: "\x1b[2J\u202e\xff"},
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			secrets := &redact.Redactor{}
			secrets.AddSecret("KEY", secret)
			recorder := activity.NewRecorder(store, "/shop", secrets)
			call := activity.Call{Client: test.given, Server: test.given, Origin: secret, Tool: test.given}
			recorder.Begin(call).End(activity.OK, 0)
			recorder.Close()

			r := readAll(t, store)[0]
			for _, stored := range []string{r.Client, r.Server, r.Tool} {
				Lacks(t, stored, "correct", "\x1b", "\u202e")
				if test.want != "" {
					Equal(t, stored, test.want)
				}
			}
			usage, err := store.Usage(secret, test.given)
			Must(t, err)
			Equal(t, usage.Calls(test.given), 1)
		})
	}
}

func TestUsageCountsOneServer(t *testing.T) {
	store := newStore(t)
	long := strings.Repeat("x", 200)
	record(store, "read", "write", "read", long+"a")
	recorder := newRecorder(store)
	recorder.Begin(activity.Call{Server: "fs", Origin: "/other/.mcp.json", Tool: "erase"}).End(activity.OK, 0)
	recorder.Begin(activity.Call{Server: "git", Origin: callOf("").Origin, Tool: "read"}).End(activity.OK, 0)
	recorder.Begin(callOf("erase")).End(activity.Unsent, 0)
	recorder.Close()

	usage, err := store.Usage(callOf("").Origin, "fs")
	Must(t, err)
	Equal(t, usage.Total, 4)
	Equal(t, usage.Since, readAll(t, store)[0].Time)
	for tool, want := range map[string]int{"read": 2, "write": 1, "erase": 0, long + "a": 1, long + "b": 0} {
		Equal(t, usage.Calls(tool), want)
	}
}

func TestNoCallIsRecordedThatRanWhileRecordingWasOff(t *testing.T) {
	store := newStore(t)
	recorder := newRecorder(store)
	before := recorder.Begin(callOf("before"))
	recorder.Switch(false)
	during := recorder.Begin(callOf("during"))
	before.End(activity.OK, 0)
	recorder.Switch(true)
	during.End(activity.OK, 0)
	recorder.Begin(callOf("after")).End(activity.OK, 0)
	recorder.Close()
	Equal(t, toolsOf(readAll(t, store)), "after")
}

func TestACallThatOutlastsTheRunIsRecordedOnce(t *testing.T) {
	store := newStore(t)
	recorder := newRecorder(store)
	pending := recorder.Begin(callOf("slow"))
	recorder.Close()
	pending.End(activity.Failed, 0)
	recorder.Close()
	records := readAll(t, store)
	Equal(t, len(records), 1)
	Equal(t, records[0].Outcome, activity.Cancelled)
}

func TestNothingIsWrittenWithoutACall(t *testing.T) {
	store := newStore(t)
	record(store)
	Must(t, store.Clear())
	Equal(t, len(readAll(t, store)), 0)
	_, err := os.Stat(store.Dir)
	Equal(t, os.IsNotExist(err), true)
}
