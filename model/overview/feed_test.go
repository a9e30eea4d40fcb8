package overview

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/internal/presence"
	"patchbay/internal/sys/footprint"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/redact"
	"patchbay/mcp/activity"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
	"patchbay/ui"
)

type fixedClients []presence.Client

func (c fixedClients) Clients() []presence.Client { return c }

// rig is an Overview on a real store. Each process takes as many megabytes as its id.
type rig struct {
	*panel.Driver
	store activity.Store
}

func newRig(t *testing.T, clients ...presence.Client) *rig {
	return newRigWith(t, func(services *Services) { services.Register = fixedClients(clients) })
}

func newRigWith(t *testing.T, change func(*Services)) *rig {
	// Neither folder exists yet, as in a new home.
	state := filepath.Join(t.TempDir(), "state")
	r := &rig{store: activity.Store{Dir: filepath.Join(state, "activity")}}
	server := panel.Server("db", panel.Tool(`{"name":"query","description":"Runs **one** query."}`))
	server.Info.PID = 30
	snapshot := panel.Snapshot(server)
	services := Services{
		Context:     t.Context(),
		Calls:       r.store,
		Register:    fixedClients(nil),
		RegisterDir: filepath.Join(state, "clients"),
		Settle:      func(context.Context) error { return nil },
		Measure:     measure,
	}
	change(&services)
	r.Driver = panel.Drive(t, snapshot, New(services, snapshot, ""), nil)
	return r
}

func measure(_ context.Context, roots []int) map[int]footprint.Usage {
	found := usages{}
	for _, root := range roots {
		found[root] = footprint.Usage{Processes: 2, Bytes: int64(root) * 1_000_000}
	}
	return found
}

func (r *rig) record(outcome activity.Outcome, tools ...string) {
	recorder := activity.NewRecorder(r.store, "/src/shop", &redact.Redactor{})
	for _, name := range tools {
		recorder.Begin(activity.Call{Client: "editor", Server: "db", Tool: name}).End(outcome, 1200)
	}
	recorder.Close()
}

func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("tool%03d", i)
	}
	return names
}

func TestTheFeedShowsPastCallsThenNewOnesAndEmptiesWithTheStore(t *testing.T) {
	r := newRig(t)
	r.record(activity.OK, "earlier")
	r.Send(Visibility{InView: true}).Sees("editor", "earlier", "✓")
	r.Send(screen.Resize{Size: ui.Size{Width: 200, Height: 50}}).Sees("shop", "1.2 kB")
	r.record(activity.TimedOut, "later")
	view := r.Sees("later", "✕ timeout").View()
	Equal(t, strings.Index(view, "later") < strings.Index(view, "earlier"), true)
	Must(t, r.store.Clear())
	r.Sees("No calls yet").Lacks("earlier")
}

func TestCallsMadeOutOfViewAppearOnceOnReturn(t *testing.T) {
	r := newRig(t)
	r.record(activity.OK, "earlier")
	r.Send(Visibility{InView: true}).Sees("earlier").Send(Visibility{})
	r.record(activity.OK, "meanwhile")
	view := r.Send(Visibility{InView: true}).Sees("meanwhile").View()
	Equal(t, strings.Count(view, "earlier"), 1)
}

func TestScrolledCallsStayInPlaceAndOnlyTheLatestAreKept(t *testing.T) {
	r := newRig(t)
	r.record(activity.OK, numbered(keptCalls+100)...)
	r.Send(Visibility{InView: true}).Sees("tool599").Press("J", "J").Sees("↑ 2 newer").Lacks("tool598")
	r.record(activity.OK, "fresh")
	r.Sees("↑ 3 newer", "tool597").Lacks("tool598")
	r.Press("A").Sees("fresh").Lacks("Servers").Press("end").Sees("tool101").Lacks("tool100")
	// The keys of a server must not act on one that is out of view.
	Equal(t, r.Screen.(Model).Selected(), nil)
	r.Press("esc").Sees("Servers", "fresh")
}

func TestMemoryIsMeasuredOnlyInViewAndASharedProcessCountsOnce(t *testing.T) {
	shared := presence.Process{Server: "browser", PID: 200, Shared: true}
	r := newRig(t,
		presence.Client{Name: "one", Processes: []presence.Process{shared, {Server: "db", PID: 50}}},
		presence.Client{Name: "two", Processes: []presence.Process{shared}})
	_, effects := r.Screen.Update(screen.Refresh{Snapshot: r.Screen.(Model).snapshot})
	Equal(t, len(effects), 0)
	r.Send(Visibility{InView: true}).Sees("30 · 30 MB in 2 processes", "one 250 MB", "two 200 MB")
	r.Press("A").Sees("their servers take 250 MB", "shared  pid 200  200 MB", "pid 50   50 MB")

	running := r.Screen.(Model).meter.task
	r.Send(Visibility{})
	<-running.ctx.Done()
	_, effects = r.Screen.Update(measured{task: running})
	Equal(t, len(effects), 0)
}

func TestTheFirstCallOfANewHomeAppears(t *testing.T) {
	r := newRig(t)
	r.Send(Visibility{InView: true}).Sees("No calls yet")
	r.record(activity.OK, "first")
	r.Sees("editor", "first")
}

func TestNothingIsReadOrMeasuredUntilTheServersHaveStarted(t *testing.T) {
	var settled, tooEarly atomic.Bool
	note := func() { tooEarly.CompareAndSwap(false, !settled.Load()) }
	r := newRigWith(t, func(services *Services) {
		services.Settle = func(context.Context) error {
			settled.Store(true)
			return nil
		}
		services.Register = noClients(note)
	})
	r.Send(Visibility{InView: true})
	Equal(t, r.Screen.(Model).meter.task, nil)
	r.Sees("30 MB")
	Equal(t, tooEarly.Load(), false)
}

// noClients is a register that calls a function whenever it is read.
type noClients func()

func (read noClients) Clients() []presence.Client {
	read()
	return nil
}

func TestACallBringsTheNextMeasurementForward(t *testing.T) {
	var megabytes atomic.Int64
	megabytes.Store(30)
	r := newRigWith(t, func(services *Services) {
		services.Measure = func(context.Context, []int) map[int]footprint.Usage {
			return usages{30: {Bytes: megabytes.Load() * 1_000_000}}
		}
	})
	r.Send(Visibility{InView: true}).Sees("30 MB")
	// This stands for the passing of the rest that follows a measurement.
	rested := r.Screen.(Model)
	rested.meter.restUntil = rested.now
	r.Screen = rested
	Equal(t, rested.meter.isQuiet, true)

	megabytes.Store(80)
	r.record(activity.OK, "grow")
	r.Sees("80 MB")
}

func TestOnlyWhatCausesNoEventIsPolledFor(t *testing.T) {
	Equal(t, news{}.longestWait(), time.Minute)
	Equal(t, news{clients: make([]presence.Client, 1)}.longestWait(), 3*time.Second)
	Equal(t, news{failure: "permission denied"}.longestWait(), 3*time.Second)
}

func TestAToolsRowHasNoMarksOfStyle(t *testing.T) {
	newRig(t).Send(screen.Resize{Size: ui.Size{Width: 140, Height: 40}}).Sees("Runs one query.")
}

func TestAnEdgeNamesOnlyWholeToolsAndCountsTheRest(t *testing.T) {
	tools := []tool.Definition{{Name: "read_file"}, {Name: "write_file"}, {Name: "list_directory"}}
	for width, want := range map[int]string{
		39: "read_file · write_file · list_directory",
		38: "read_file · write_file · and 1 more",
		30: "read_file · and 2 more",
	} {
		Equal(t, toolNames(tools, width).String(), want)
	}
}

func TestThePanesFillEverySizeWhateverTheNames(t *testing.T) {
	odd := "\x1b[2J名前\n" + strings.Repeat("x", 300)
	clients := make([]presence.Client, 12)
	for i := range clients {
		clients[i] = presence.Client{Name: odd, Project: odd, Processes: []presence.Process{{Server: odd, PID: i}}}
	}
	r := newRig(t, clients...)
	r.record(activity.Cancelled, append(numbered(80), odd)...)
	r.Send(Visibility{InView: true}).Sees("tool079")
	for _, width := range []int{40, 57, 80, 109, 110, 200} {
		for height := 9; height < 60; height += 1 + height/20 {
			size := ui.Size{Width: width, Height: height}
			for range 2 {
				lines := r.Send(screen.Resize{Size: size}).Press("A").Screen.View()
				Equal(t, len(lines), height)
				for _, line := range lines {
					if line.Width() != width || strings.ContainsAny(line.String(), "\x1b\n") {
						t.Fatalf("at %v there is the row %q", size, line.String())
					}
				}
			}
		}
	}
}

func TestMemorySizesFitTheirColumn(t *testing.T) {
	for bytes, want := range map[int64]string{
		0:              "",
		4096:           "1 MB",
		999_999_999:    "999 MB",
		1_250_000_001:  "1.3 GB",
		9_990_000_000:  "9 GB",
		64_000_000_000: "64 GB",
	} {
		Equal(t, memorySize(bytes), want)
	}
}

func TestATimeOfAnotherDayHasItsDate(t *testing.T) {
	now := time.Date(2026, time.March, 4, 0, 10, 0, 0, time.Local)
	Equal(t, moment(now.Add(-time.Minute).UTC(), now, time.TimeOnly), "00:09:00")
	Equal(t, moment(now.Add(-time.Hour).UTC(), now, time.TimeOnly), "Mar 3 23:10")
}

func BenchmarkViewWithCalls(b *testing.B) {
	for _, count := range []int{50, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			m := New(Services{}, panel.Snapshot(panel.Server("db")), "")
			var update activity.Update
			for _, name := range numbered(count) {
				update.Records = append(update.Records, activity.Record{Client: "editor", Server: "db", Tool: name})
			}
			m.feed.take(update, "")
			sized, _ := m.Update(screen.Resize{Size: ui.Size{Width: 200, Height: 57}})
			for b.Loop() {
				sized.View()
			}
		})
	}
}
