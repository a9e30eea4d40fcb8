package workspace

import (
	"os"
	"path/filepath"
	"testing"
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
		verdict := guard.judge([]string{path}, step.isStarting)
		restarts := len(verdict.edited) > 0
		isWarned := len(verdict.ignored) > 0
		if restarts != step.restarts || isWarned != step.isWarned || verdict.delay > 0 != step.isDelayed {
			t.Errorf("step %d gave %+v", i, verdict)
		}
	}
}
