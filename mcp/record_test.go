package mcp

import (
	"context"
	"errors"
	"testing"

	"patchbay/mcp/activity"
	"patchbay/mcp/tool"
)

func TestEachEndOfACallHasItsOutcome(t *testing.T) {
	live := t.Context()
	cancelled, cancel := context.WithCancel(live)
	cancel()
	expired, release := context.WithTimeout(live, 0)
	defer release()
	refused := errors.New("refused")

	for name, test := range map[string]struct {
		ctx    context.Context
		result tool.Result
		err    error
		want   activity.Outcome
	}{
		"a result":                     {ctx: live, want: activity.OK},
		"a result just before the end": {ctx: cancelled, want: activity.OK},
		"the tool's own error":         {ctx: live, result: tool.Result{IsError: true}, want: activity.ToolError},
		"any other error":              {ctx: live, err: refused, want: activity.Failed},
		"the Hub's limit":              {ctx: live, err: ErrTimeout, want: activity.TimedOut},
		"the caller's limit":           {ctx: expired, err: refused, want: activity.TimedOut},
		"the caller left":              {ctx: cancelled, err: ErrOutcomeUnknown, want: activity.Cancelled},
		"the connection broke":         {ctx: live, err: ErrOutcomeUnknown, want: activity.Unknown},
	} {
		if got := outcomeOf(test.ctx, test.result, test.err); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
