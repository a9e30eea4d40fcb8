package activity_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/activity"
)

// burst is few enough calls that none is dropped from the queue.
const burst = 1000

// BenchmarkCall measures what a call waits for.
func BenchmarkCall(b *testing.B) {
	store := newStore(b)
	recorder := newRecorder(store)
	for i := 1; b.Loop(); i++ {
		recorder.Begin(callOf("read_file")).End(activity.OK, 12)
		if i%burst == 0 {
			b.StopTimer()
			recorder.Close()
			recorder = newRecorder(store)
			b.StartTimer()
		}
	}
	recorder.Close()
}

// BenchmarkBurst measures all the work for each call of a busy gateway, with the writing.
func BenchmarkBurst(b *testing.B) {
	store := newStore(b)
	for b.Loop() {
		recorder := newRecorder(store)
		for range burst {
			recorder.Begin(callOf("read_file")).End(activity.OK, 12)
		}
		recorder.Close()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*burst), "ns/call")
}

// BenchmarkCommand measures what recording adds to a process that makes one call and exits.
func BenchmarkCommand(b *testing.B) {
	store := newStore(b)
	fill(b, store)
	for b.Loop() {
		record(store, "read_file")
	}
}

func BenchmarkFullStore(b *testing.B) {
	store := newStore(b)
	fill(b, store)
	b.Run("all", func(b *testing.B) {
		count := 0
		for b.Loop() {
			count = len(readAll(b, store))
		}
		b.ReportMetric(float64(count), "records")
	})
	b.Run("usage", func(b *testing.B) {
		for b.Loop() {
			_, err := store.Usage("file", "fs")
			Must(b, err)
		}
	})
	b.Run("latest", func(b *testing.B) {
		for b.Loop() {
			poll(b, store.Follow(200))
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		follower := store.Follow(0)
		for b.Loop() {
			poll(b, follower)
		}
	})
}
