package presence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

func newRegister(t *testing.T) Register {
	return Register{dir: filepath.Join(t.TempDir(), "clients")}
}

func enter(t *testing.T, r Register, client Client) *Entry {
	t.Helper()
	entry, err := r.Enter(t.Context())
	Must(t, err)
	t.Cleanup(entry.Leave)
	Must(t, entry.Write(client))
	return entry
}

func names(r Register) string {
	var all []string
	for _, client := range r.Clients() {
		all = append(all, client.Name)
	}
	return strings.Join(all, " ")
}

func countFiles(t *testing.T, r Register) int {
	t.Helper()
	files, err := os.ReadDir(r.dir)
	Must(t, err)
	return len(files)
}

func TestClientsAreListedInTheOrderOfTheirComingUntilTheyLeave(t *testing.T) {
	r := newRegister(t)
	Equal(t, names(r), "")
	early := Client{Name: "z", Project: "/p", Since: time.Now(), Processes: []Process{{Server: "db", PID: 7}}}
	late := enter(t, r, Client{Name: "a", Since: early.Since.Add(time.Second)})
	enter(t, r, early)
	Equal(t, names(r), "z a")
	Equal(t, r.Clients()[0].Equal(early), true)
	late.Leave()
	Equal(t, countFiles(t, r), 2)
	Equal(t, names(r), "z")
}

func TestARecordWhoseLockIsFreeIsRemovedThoughItsProcessIDIsInUse(t *testing.T) {
	r := newRegister(t)
	dead := Client{Name: "dead", Processes: []Process{{Server: "db", PID: os.Getpid()}}}
	enter(t, r, dead).unlock()
	Equal(t, names(r), "")
	Equal(t, countFiles(t, r), 0)

	for range 5 {
		enter(t, r, dead).unlock()
	}
	Equal(t, countFiles(t, r), 2)
}

func TestOtherFilesAreRemovedOnlyWhenOldAndNotHeld(t *testing.T) {
	r := newRegister(t)
	live := enter(t, r, Client{Name: "live"})
	old := []string{live.lockPath, live.recordPath, r.path("OLD", lockSuffix), r.path("", ".patchbay-1.tmp")}
	for _, path := range []string{old[2], old[3], r.path("STARTING", lockSuffix)} {
		Must(t, os.WriteFile(path, nil, privateFile))
	}
	for _, path := range old {
		Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*strayAge)))
	}
	Equal(t, names(r), "live")
	Equal(t, countFiles(t, r), 3)
}

func TestALiveRecordThatCannotBeReadIsLeftAlone(t *testing.T) {
	for _, text := range []string{`{"version":2,"client":{"name":"newer"}}`, `{"version":1,"cli`, ""} {
		r := newRegister(t)
		entry := enter(t, r, Client{})
		Must(t, os.WriteFile(entry.recordPath, []byte(text), privateFile))
		Equal(t, len(r.Clients()), 0)
		Equal(t, countFiles(t, r), 2)
	}
}

func TestProcessIDsOfAnotherMachineAreDropped(t *testing.T) {
	r := newRegister(t)
	const text = `{"version":1,"machine":"elsewhere","client":{"processes":[{"server":"db","pid":1}]}}`
	Must(t, os.WriteFile(enter(t, r, Client{}).recordPath, []byte(text), privateFile))
	Equal(t, r.Clients()[0].Processes[0], Process{Server: "db"})
}

func TestALongNameIsCutBetweenCharacters(t *testing.T) {
	r := newRegister(t)
	enter(t, r, Client{Name: strings.Repeat("€", maxRecordSize)})
	Equal(t, names(r), strings.Repeat("€", maxNameBytes/len("€")))
}
