package middleware_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/tools"
	. "patchbay/internal/test/kit"
)

func auditTo(t *testing.T, path string) middleware.Middleware {
	audit, err := middleware.Config{Type: "audit"}.Build(middleware.Host{
		AuditFile: func(string) string { return path },
		Mask:      func(text string) string { return text },
	})
	Must(t, err)
	return audit
}

func TestAuditRecordsTheIntentBeforeTheCall(t *testing.T) {
	const older = `{"version":1,"tool":"pay","outcome":"ok"}` + "\n"
	runs := middleware.ToolCall{Runs: true}
	for name, test := range map[string]struct {
		before        string
		call          middleware.ToolCall
		fails         bool
		during, after string
	}{
		"works":            {call: runs, during: `["started"]`, after: `["started","ok"]`},
		"fails":            {call: runs, fails: true, during: `["started"]`, after: `["started","error"]`},
		"refused":          {during: `["not run"]`, after: `["not run"]`},
		"lost":             {call: middleware.ToolCall{Lost: true}, during: `["unknown"]`, after: `["unknown"]`},
		"after version 1":  {before: older, call: runs, during: `["started"]`, after: `["started","ok"]`},
		"after a cut line": {before: older[:20], call: runs, during: `["started"]`, after: `["started","ok"]`},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "audit.jsonl")
			Must(t, os.WriteFile(path, []byte(test.before), 0o600))
			outcomes := func() string {
				text, err := os.ReadFile(path)
				Must(t, err)
				added := string(text)
				if test.before != "" {
					var kept string
					kept, added, _ = strings.Cut(added, "\n")
					Equal(t, kept, strings.TrimSpace(test.before))
				}
				return gjson.Get(added, "..#(version==2)#.outcome").Raw
			}
			auditTo(t, path).Tool(Context(t), test.call, func(context.Context) tools.Result {
				Equal(t, outcomes(), test.during)
				return tools.Result{Failed: test.fails}
			})
			Equal(t, outcomes(), test.after)
		})
	}
}

func TestNothingIsCalledWhenTheAuditsDiskIsFull(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no device that is always full")
	}
	audit := auditTo(t, "/dev/full")
	result := audit.Tool(Context(t), middleware.ToolCall{Runs: true}, func(context.Context) tools.Result {
		t.Error("the tool ran")
		return tools.Result{}
	})
	Contains(t, result.Text, "Not run", "no space left")
	ask := func(context.Context, middleware.ModelCall) (llm.Message, error) {
		t.Error("the model was asked")
		return llm.Message{}, nil
	}
	_, err := audit.Model(Context(t), middleware.ModelCall{}, ask)
	Fails(t, err, "the audit cannot be written")
}

func TestAuditSaysThatAStoppedCallWasCancelled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(os.ErrClosed)
	stopped := func(ctx context.Context, _ middleware.ModelCall) (llm.Message, error) {
		return llm.Message{Usage: llm.Usage{Input: 3, Output: 4}}, context.Cause(ctx)
	}
	_, err := auditTo(t, path).Model(ctx, middleware.ModelCall{}, stopped)
	Fails(t, err)
	text, err := os.ReadFile(path)
	Must(t, err)
	Contains(t, string(text), `"outcome":"error","cause":"cancelled","input_tokens":3,"output_tokens":4`)
}
