package serve

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/tools"
)

// outcome is how a run or a call has ended, in the log and in the metrics.
type outcome string

const (
	outcomeOK          outcome = "ok"
	outcomeError       outcome = "error"
	outcomeCancelled   outcome = "cancelled"
	outcomeInterrupted outcome = "interrupted"
	outcomeNotRun      outcome = "not_run"
)

func outcomeOf(cause fault.Cause) outcome {
	switch cause {
	case "":
		return outcomeOK
	case fault.Cancelled:
		return outcomeCancelled
	default:
		return outcomeError
	}
}

// runLog logs and counts one run. It is the run's fault.Operator.
type runLog struct {
	server *server
	run    *agent.Run
	// log puts the run's ids and its owner on each line.
	log   *slog.Logger
	began time.Time

	modelCalls int
	// counted holds the tokens that the metrics have already.
	counted llm.Usage
	// Only tools run side by side.
	toolCalls atomic.Int64
}

// startRunLog is called once a run has begun, and end must follow. The run's context must carry the result as its
// operator.
func (s *server) startRunLog(r request, run *agent.Run, owner string) *runLog {
	ids := []slog.Attr{
		slog.String("run_id", run.ID),
		slog.String("thread_id", run.Thread),
		slog.String("request_id", entryOf(r.response).id),
		ownerAttr(owner),
	}
	l := &runLog{server: s, run: run, log: slog.New(s.Log.Handler().WithAttrs(ids)), began: time.Now()}
	s.meters.runsActive.Add(1)
	l.log.Info("run started")
	return l
}

// Failed implements fault.Operator.
func (l *runLog) Failed(err error) string {
	report := reportOf(err)
	if report.Cause != fault.Cancelled {
		l.logFailure("step failed", report, err)
	}
	return messageFor(report, "run", l.run.ID)
}

// Warn implements fault.Operator.
func (l *runLog) Warn(message string) {
	l.log.Warn("notice", l.server.detailAttr(fault.Report{Detail: message}))
}

// logFailure leaves the whole error, which may quote the conversation, to the debug log.
func (l *runLog) logFailure(message string, report fault.Report, err error) {
	l.log.Warn(message, slog.String("cause", string(report.Cause)), l.server.detailAttr(report))
	slog.Debug(message, "run_id", l.run.ID, "error", err)
}

func (l *runLog) end(ended agent.Outcome, err error) {
	took := time.Since(l.began)
	report := reportOf(err)
	result := outcomeOf(report.Cause)
	if result == outcomeOK && ended.Waiting != nil {
		result = outcomeInterrupted
	}
	level := slog.LevelInfo
	meters := l.server.meters
	if result == outcomeError {
		level = levelOf(report.Cause)
		meters.runFailures.Add(1, string(report.Cause))
		slog.Debug("run failed", "run_id", l.run.ID, "error", err)
	}
	// What is left was spent outside the middleware, as on a summary.
	rest := llm.Usage{Input: ended.Usage.Input - l.counted.Input, Output: ended.Usage.Output - l.counted.Output}
	l.countTokens(l.run.Model, rest)
	meters.runs.Add(1, string(result))
	meters.runSeconds.Observe(took.Seconds())
	meters.runsActive.Add(-1)
	l.log.LogAttrs(context.Background(), level, "run ended",
		slog.String("outcome", string(result)),
		durationAttr(took),
		slog.Int("model_calls", l.modelCalls),
		slog.Int64("tool_calls", l.toolCalls.Load()),
		slog.Int("input_tokens", ended.Usage.Input),
		slog.Int("output_tokens", ended.Usage.Output),
		optionalAttr("cause", string(report.Cause)),
		l.server.detailAttr(report),
	)
}

// levelOf keeps what a caller can bring about at will from being logged as an error.
func levelOf(cause fault.Cause) slog.Level {
	switch cause {
	case fault.Refused, fault.Limit, fault.TooLong:
		return slog.LevelWarn
	default:
		return slog.LevelError
	}
}

func (l *runLog) countTokens(model string, usage llm.Usage) {
	l.counted = l.counted.Plus(usage)
	l.server.meters.tokens.Add(usage.Input, model, "input")
	l.server.meters.tokens.Add(usage.Output, model, "output")
}

// measuring is the innermost middleware, so that it sees each try of a fallback or a retry.
func measuring() middleware.Middleware {
	return middleware.Middleware{Model: measureModel, Tool: measureTool, OnlyMeasures: true}
}

func measureModel(ctx context.Context, call middleware.ModelCall, next middleware.Generate) (llm.Message, error) {
	l, logged := fault.OperatorOf(ctx).(*runLog)
	if !logged {
		return next(ctx, call)
	}
	began := time.Now()
	answer, err := next(ctx, call)
	report := reportOf(err)
	result := outcomeOf(report.Cause)
	if result == outcomeError && ctx.Err() == nil {
		// A fallback may yet save the run, whose own line would then say nothing of this.
		l.logFailure("model call failed", report, err)
	}
	l.modelCalls++
	l.countTokens(call.Model, answer.Usage)
	l.server.meters.modelCalls.Add(1, call.Model, string(result))
	l.server.meters.modelSeconds.Observe(time.Since(began).Seconds(), call.Model)
	return answer, err
}

func measureTool(ctx context.Context, call middleware.ToolCall, next middleware.Execute) tools.Result {
	l, logged := fault.OperatorOf(ctx).(*runLog)
	if !logged {
		return next(ctx)
	}
	meters := l.server.meters
	if !call.Runs {
		// Only a call that runs is known to name a tool. Any other name may be the model's invention.
		meters.toolCalls.Add(1, "", string(outcomeNotRun))
		return next(ctx)
	}
	began := time.Now()
	result := next(ctx)
	l.toolCalls.Add(1)
	meters.toolCalls.Add(1, call.Name, string(outcomeOf(result.FailureCause())))
	meters.toolSeconds.Observe(time.Since(began).Seconds(), call.Name)
	return result
}
