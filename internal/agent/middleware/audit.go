package middleware

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/jsontext"
)

// auditVersion 2 adds the lines whose outcome is "started". All others are as in version 1.
const auditVersion = 2

// outcome is how far a call has got.
type outcome string

const (
	started   outcome = "started"
	succeeded outcome = "ok"
	failed    outcome = "error"
	notRun    outcome = "not run"
	unknown   outcome = "unknown"
)

// decision is whether a call of a tool was let through.
type decision string

const (
	allowed decision = "allowed"
	refused decision = "refused"
)

// auditLine is one line of an audit. It is a stored format.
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
	Decision   decision        `json:"decision,omitempty"`
	DecidedBy  string          `json:"decided_by,omitempty"`
	Operator   string          `json:"operator,omitempty"`
	DurationMS int64           `json:"duration_ms"`
	Outcome    outcome         `json:"outcome"`
	// These are left out where they do not apply, and earlier releases wrote none of them.
	Cause        fault.Cause `json:"cause,omitempty"`
	InputTokens  int         `json:"input_tokens,omitempty"`
	OutputTokens int         `json:"output_tokens,omitempty"`
}

// audit records each call before it is made, and again with its outcome.
type audit struct {
	// file is the value of the key file, which the host turns into a path.
	file    string
	host    Host
	writing sync.Mutex
}

func newAudit(config Config, host Host) (Middleware, error) {
	a := &audit{file: config.File, host: host}
	return Middleware{Model: a.model, Tool: a.tool}, nil
}

func (a *audit) model(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
	line := a.newLine(call.Run)
	line.Model = call.Model
	if err := a.write(line, buffered); err != nil {
		return llm.Message{}, refusedError{fault.Private(fault.Middleware, err)}
	}
	answer, err := next(ctx, call)
	line.Model = cmp.Or(answer.Model, call.Model)
	line.Cause = causeOf(ctx, err)
	line.InputTokens = answer.Usage.Input
	line.OutputTokens = answer.Usage.Output
	a.finish(line, outcomeOf(err != nil))
	return answer, err
}

func (a *audit) tool(ctx context.Context, call ToolCall, next Execute) tools.Result {
	line := a.newLine(call.Run)
	line.Tool = call.Name
	line.CallID = call.Call.ID
	line.Arguments = jsontext.Embed(a.host.Mask(call.Arguments))
	line.Decision = allowed
	line.DecidedBy = call.By
	line.Operator = call.Operator
	switch {
	case call.Lost:
		a.finish(line, unknown)
		return next(ctx)
	case !call.Runs:
		line.Decision = refused
		a.finish(line, notRun)
		return next(ctx)
	}
	intent := synced
	if call.Repeatable {
		intent = buffered
	}
	if err := a.write(line, intent); err != nil {
		result := tools.Fault(ctx, fault.Private(fault.Middleware, err))
		result.Text = "Not run: " + result.Text
		return result
	}
	result := next(ctx)
	line.Cause = result.FailureCause()
	a.finish(line, outcomeOf(result.Failed))
	return result
}

func (a *audit) newLine(run Run) auditLine {
	return auditLine{
		Version: auditVersion,
		Time:    time.Now().UTC(),
		User:    cmp.Or(run.Context["user"], a.host.User),
		Thread:  run.Thread,
		Run:     run.ID,
		Outcome: started,
	}
}

// causeOf knows that a run which is stopped gives its own reason, which need not be marked.
func causeOf(ctx context.Context, err error) fault.Cause {
	cause := fault.Describe(err).Cause
	if cause == fault.Internal && ctx.Err() != nil {
		return fault.Cancelled
	}
	return cause
}

func outcomeOf(hasFailed bool) outcome {
	if hasFailed {
		return failed
	}
	return succeeded
}

// finish records a call's outcome. If that fails the call cannot be undone, but a lasting fault stops the next one.
func (a *audit) finish(line auditLine, result outcome) {
	line.Outcome = result
	line.DurationMS = time.Since(line.Time).Milliseconds()
	if err := a.write(line, buffered); err != nil {
		slog.Error("a call's outcome is missing from the audit", "error", err)
	}
}

func (a *audit) write(line auditLine, how durability) error {
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	path := a.host.AuditFile(a.file)
	if err := appendLine(path, string(text), how); err != nil {
		return fmt.Errorf("the audit cannot be written (%w). Check that its disk has room, and its permissions", err)
	}
	return nil
}
