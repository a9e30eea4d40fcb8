package middleware

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/jsontext"
)

// auditLine is a stored format.
type auditLine struct {
	Version    int             `json:"version"`
	Time       time.Time       `json:"time"`
	User       string          `json:"user"`
	Thread     string          `json:"thread"`
	Run        string          `json:"run"`
	Model      string          `json:"model,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	CallID     string          `json:"call_id,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Decision   string          `json:"decision,omitempty"`
	DecidedBy  string          `json:"decided_by,omitempty"`
	DurationMS int64           `json:"duration_ms"`
	Outcome    string          `json:"outcome"`
}

func newAudit(c Config, host Host) (Middleware, error) {
	// The file is opened first, so that nothing happens which could not be recorded.
	record := func(run Run, line auditLine, work func(*auditLine) (failed bool)) error {
		path := host.AuditFile(c.File)
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // the open reports a failure
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return refusedError{fmt.Errorf("the audit cannot be written: %w", err)}
		}
		defer file.Close()
		line.Version, line.Time, line.User, line.Thread, line.Run = 1, time.Now().UTC(), cmp.Or(run.Context["user"], host.User), run.Thread, run.ID
		outcome := map[bool]string{true: "error", false: "ok"}[work(&line)]
		line.Outcome, line.DurationMS = cmp.Or(line.Outcome, outcome), time.Since(line.Time).Milliseconds()
		if err := json.NewEncoder(file).Encode(line); err != nil {
			slog.Error("cannot write the audit", "error", err)
		}
		return nil
	}
	return Middleware{
		Model: func(ctx context.Context, call ModelCall, next Generate) (answer llm.Message, err error) {
			unrecorded := record(call.Run, auditLine{}, func(line *auditLine) bool {
				answer, err = next(ctx, call)
				line.Model = cmp.Or(answer.Model, call.Model)
				return err != nil
			})
			return answer, cmp.Or(unrecorded, err)
		},
		Tool: func(ctx context.Context, call ToolCall, next func(context.Context) tools.Result) (result tools.Result) {
			line := auditLine{Tool: call.Name, CallID: call.Call.ID, Arguments: jsontext.Embed(host.Mask(call.Arguments)), Decision: "allowed", DecidedBy: call.By}
			if call.Lost {
				line.Outcome = "unknown"
			} else if !call.Runs {
				line.Decision, line.Outcome = "refused", "not run"
			}
			if err := record(call.Run, line, func(*auditLine) bool { result = next(ctx); return result.Failed }); err != nil {
				return tools.Failure("Not run: %v", err)
			}
			return result
		},
	}, nil
}
