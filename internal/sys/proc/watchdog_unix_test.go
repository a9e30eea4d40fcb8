//go:build unix

package proc

import (
	"os/exec"
	"testing"
)

func TestAKilledWatchdogIsReplacedAtTheNextStart(t *testing.T) {
	t.Parallel()
	watchdog := &Watchdog{}
	start := func() *Process {
		process, err := watchdog.Start(exec.Command("/bin/sh", "-c", "sleep 20"))
		if err != nil {
			t.Fatal(err)
		}
		return process
	}
	earlier := start()
	if err := watchdog.script.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// Its input breaks only once it has gone.
	_, _ = watchdog.script.Process.Wait()
	later := start()

	watchdog.Close()
	for _, process := range []*Process{earlier, later} {
		if outcome := process.Outcome(); outcome != "signal: terminated" {
			t.Errorf("a child ended with %q, so the watchdog did not end it", outcome)
		}
	}
}
