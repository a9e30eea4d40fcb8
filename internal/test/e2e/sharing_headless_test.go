//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

func TestAHeadlessRunStartsAStoppedSharedServerAtItsNextStep(t *testing.T) {
	m := withShared(t)
	// The first call ends with the stop, so the run knows of that before its second step.
	m.withModel(testmodel.Sequence(
		reply{Calls: []testmodel.Call{{Name: "s_sleep", Arguments: `{"ms":60000}`}}},
		reply{Calls: []testmodel.Call{{Name: "s_say", Arguments: `{"text":"working again"}`}}},
	))
	var answer strings.Builder
	run := m.command("-n", "go", "--allow-tool", "*")
	run.Stdout = &answer
	Must(t, run.Start())
	m.awaitText("events", "sleeping")

	m.ok("mcp", "stop", "s")
	Must(t, run.Wait())
	Contains(t, answer.String(), "working again", "started afresh")
}
