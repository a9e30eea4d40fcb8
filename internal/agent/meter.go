package agent

import (
	"context"
	"errors"
	"time"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

// callModel is the one way in which a run reaches a model, so that a served user's tokens are all counted.
// It fails with threads.ErrOutOfTokens once the day's are used up.
func (r *Run) callModel(
	ctx context.Context, model llm.Model, request llm.Request, stream func(llm.Delta),
) (llm.Message, error) {
	quota := r.agent.Policy.Quota
	if !r.thread.Served || quota.DailyTokens == 0 {
		return model.Generate(ctx, request, stream)
	}
	store, err := r.agent.Store()
	if err != nil {
		return llm.Message{}, err
	}
	estimate := max(request.Tokens(), 1)
	reservation, err := store.ReserveTokens(ctx, r.thread.Scope, quota, estimate, time.Now())
	switch {
	case errors.Is(err, threads.ErrOutOfTokens):
		return llm.Message{}, fault.Public(fault.Limit, err)
	case err != nil && ctx.Err() != nil:
		return llm.Message{}, context.Cause(ctx)
	case err != nil:
		return llm.Message{}, err
	}
	answer, err := model.Generate(ctx, request, stream)
	reservation.Settle(tokensSpent(estimate, answer, err != nil, ctx.Err() != nil))
	return answer, err
}

// tokensSpent is the provider's count for a request and its answer. An answer that broke off has no full count, and
// some providers never give one, so estimates stand in.
func tokensSpent(requestEstimate int, answer llm.Message, failed, cancelled bool) int {
	counted := answer.Usage.Input + answer.Usage.Output
	nothingCame := counted == 0 && answer.Text == "" && answer.Reasoning == ""
	switch {
	case !failed && counted > 0:
		return counted
	case failed && !cancelled && nothingCame:
		// A provider's outage must not use up the user's day.
		return 0
	default:
		return max(counted, requestEstimate+answer.Tokens())
	}
}
