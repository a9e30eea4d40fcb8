//go:build unix && interop

package e2e

import (
	"os/exec"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestInteropLimitsAndOperatorsOnPostgreSQL(t *testing.T) {
	for name, test := range map[string]func(*testing.T, machine, string){
		"runs at once": testRunsAtOnce,
		"tokens a day": testTokensADay,
		"an operator":  testOperatorDecides,
		"idle threads": testIdleThreads,
	} {
		t.Run(name, func(t *testing.T) { test(t, newMachine(t), Postgres(t)) })
	}
}

func TestInteropLangGraphClientMeetsLimitsAndOperators(t *testing.T) {
	m := newMachine(t)
	s := openShop(m, Postgres(t), "[limits]\nruns_per_user = 1\n"+readOnlyTool("hold", "sleep 60"))
	client := exec.CommandContext(Context(t), peer(t, "node"), "testdata/langgraph-limits.cjs",
		s.customer.url, s.customer.credential, s.operator.url, s.operator.credential)
	output, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	Contains(t, string(output), "all passed")
}
