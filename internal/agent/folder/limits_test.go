package folder_test

import (
	"fmt"
	"testing"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	. "patchbay/internal/test/kit"
)

const (
	operatorClaim = "operator_claim = 'app_metadata.role'\noperator_value = 'ops'\n"
	operatorRule  = "[interrupt_on]\nls = {approver = 'operator'}\n"
)

func TestBadLimitsAndOperatorsAreRefused(t *testing.T) {
	for manifest, want := range map[string]string{
		"[limits]\nrun_per_user = 1":                        `2: unknown key "limits.run_per_user"`,
		"[limit]\nruns_per_user = 1":                        `1: unknown key "limit"`,
		"[limits]\nruns_per_user = 0":                       "2: runs_per_user must be 1 or more",
		"[limits]\ntokens_per_user_per_day = -1":            "2: tokens_per_user_per_day must be 1 or more",
		"[limits]\ntokens_per_user_per_day = '1M'":          "2: this key does not take",
		"[limits]\ndelete_threads_after_idle_days = 0.5":    "2: this key does not take",
		"[limits]\ndelete_threads_after_idle_days = 999999": "2: delete_threads_after_idle_days must be at most",
		"[interrupt_on]\nls = {approver = 'operater'}":      "2: ls must be",
		"[interrupt_on]\nls = {approver = ['operator']}":    "2: ls must be",
		"[interrupt_on]\nls = {aprover = 'operator'}":       "2: ls must be",
		"[interrupt_on]\nls = {}":                           "2: ls must be",
		operatorRule:                                        "2: ls needs an operator",
		operatorRule + jwtIdentity:                          "2: ls needs an operator",
		"[identity]\n" + operatorClaim:                      "2: to know an operator",
		jwtIdentity + "operator_claim = 'role'":             "4: to know an operator",

		jwtIdentity + "operator_claim = 'user_metadata.role'\noperator_value = 'ops'": "4: users can write",
	} {
		_, err := load(t, layout{"agent.toml": manifest})
		Contains(t, fmt.Sprint(err), "agent.toml:"+want)
	}
}

func TestLimitsAreOffUnlessSet(t *testing.T) {
	plain, err := load(t, nil)
	Must(t, err)
	Equal(t, plain.Limits.Quota(), threads.Quota{})
	Equal(t, plain.Limits.ThreadLifetime(), 0)

	const limits = "[limits]\nruns_per_user = 2\ntokens_per_user_per_day = 1_000\ndelete_threads_after_idle_days = 3"
	limited, err := load(t, layout{"agent.toml": limits})
	Must(t, err)
	Equal(t, limited.Limits.Quota(), threads.Quota{Runs: 2, DailyTokens: 1000})
	Equal(t, limited.Limits.ThreadLifetime(), 72*time.Hour)
}

func TestAPatternForOperatorsBeatsOtherPatterns(t *testing.T) {
	const rules = "[interrupt_on]\n'*' = true\n'pay*' = {approver = 'operator'}\n'pay_*' = false\npay_tip = true\n"
	loaded, err := load(t, layout{"agent.toml": rules + jwtIdentity + operatorClaim})
	Must(t, err)
	for name, want := range map[string]bool{"pay_back": true, "pay_tip": false, "look": false} {
		rule, _ := agent.Policy{InterruptOn: loaded.Interrupts}.InterruptFor(&tools.Tool{Tool: llm.Tool{Name: name}})
		Equal(t, rule.NeedsOperator, want)
	}
}
