//go:build linux || darwin

package soak

import (
	"strings"
	"sync"
	"sync/atomic"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/activity"
)

// emptySayResult is what the tool "say" returns for no text.
const emptySayResult = `{"content":[{"type":"text","text":""}]}`

// bytesPerNumber sets apart the size of a plain result of "say" from that of one with a note from patchbay.
const bytesPerNumber = 11

// ledger holds what the clients have seen, to compare with what the servers and the activity store say.
type ledger struct {
	world     *World
	calls     atomic.Int64
	questions atomic.Int64
	// writes counts those that worked.
	writes atomic.Int64
	// said holds the numbers of the calls to "say" that worked, and written the events of the writes that did.
	said    sync.Map
	written sync.Map
	// owners holds the number of the first client that each process of ownServer answered, by the process's id.
	owners sync.Map

	// Only the test's own goroutine uses the rest.
	damaged  int
	follower *activity.Follower
	records  []activity.Record
}

func newLedger(world *World) *ledger {
	l := &ledger{world: world, follower: activity.NewStore(world.Home()).Follow(0)}
	l.readActivity()
	return l
}

// next returns the number of a new call.
func (l *ledger) next() int { return int(l.calls.Add(1)) }

// readActivity is called often, since the store drops its oldest records.
func (l *ledger) readActivity() {
	update, err := l.follower.Poll()
	Must(l.world.T, err)
	l.records = append(l.records, update.Records...)
}

func (l *ledger) check() {
	t := l.world.T
	l.readActivity()
	t.Logf("%d calls, %d records, %d questions, %d lists damaged, %d processes of one client and %d shared",
		l.calls.Load(), len(l.records), l.questions.Load(), l.damaged,
		len(l.world.Started(ownServer)), len(l.world.Started(sharedServer)))
	checkWrites(t, strings.Fields(l.world.Read(ownServer)+l.world.Read(sharedServer)), &l.written, crowdFaults())
	l.checkActivity()
}

// checkActivity checks that no call was recorded twice, and that each one that worked was recorded.
func (l *ledger) checkActivity() {
	t := l.world.T
	if int64(len(l.records)) > l.calls.Load() {
		t.Error("there are more records than calls")
	}
	recorded := map[int]int{}
	for _, record := range l.records {
		size := record.Bytes - len(emptySayResult)
		if record.Tool != "say" || record.Outcome != activity.OK || size%bytesPerNumber != 0 {
			continue
		}
		number := size / bytesPerNumber
		recorded[number]++
		if recorded[number] == 2 {
			t.Errorf("call %d was recorded twice", number)
		}
	}
	for number := range l.said.Range {
		if recorded[number.(int)] == 0 {
			t.Errorf("call %d worked, and was not recorded", number)
		}
	}
}
