package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFileThatChangesAtEveryStartStopsRestartingTheServer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "generated.py")
	steps := []struct {
		content                       string
		isStarting                    bool
		restarts, isDelayed, isWarned bool
	}{
		{content: "1", isStarting: true, restarts: true},
		{content: "1", isStarting: true},
		{content: "2", isStarting: true, restarts: true},
		{content: "3", isStarting: true, restarts: true, isDelayed: true},
		{content: "4", isStarting: true, restarts: true, isDelayed: true},
		{content: "5", isStarting: true, restarts: true, isDelayed: true},
		{content: "6", isStarting: true, isWarned: true},
		{content: "6", restarts: true},
		{content: "7", isStarting: true, restarts: true},
	}
	var guard loopGuard
	for i, step := range steps {
		if err := os.WriteFile(path, []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		verdict := guard.judge([]string{path}, startState{number: i, isStarting: step.isStarting})
		restarts := len(verdict.edited) > 0
		isWarned := len(verdict.ignored) > 0
		if restarts != step.restarts || isWarned != step.isWarned || verdict.delay > 0 != step.isDelayed {
			t.Errorf("step %d gave %+v", i, verdict)
		}
	}
}

func TestEverySaveDuringOneSlowStartCounts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "server.py")
	var guard loopGuard
	for save := range 2 * ignoreAfter {
		if err := os.WriteFile(path, []byte{byte(save)}, 0o600); err != nil {
			t.Fatal(err)
		}
		if verdict := guard.judge([]string{path}, startState{isStarting: true}); len(verdict.edited) != 1 {
			t.Errorf("save %d gave %+v", save, verdict)
		}
	}
}

func TestLateNewsOfAFileThatAStartRewroteRestartsNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "generated.py")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var guard loopGuard
	guard.judge([]string{path}, startState{isStarting: true})
	late := startState{number: 1, settled: time.Now().Add(time.Minute)}
	if verdict := guard.judge([]string{path}, late); len(verdict.edited) > 0 {
		t.Errorf("got %+v", verdict)
	}
}
