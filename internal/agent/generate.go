package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/threads"
	"patchbay/mcp/tool"
)

// generate asks the model once, from inside the middleware, and stores its answer.
func (r *Run) generate(ctx context.Context, turn int) error {
	call := middleware.ModelCall{
		Run:   r.forMiddleware(),
		Count: middleware.Count{InRun: turn, InThread: r.State.Answers},
		Model: r.Model,
	}
	answer, err := r.agent.Middleware.Model(ctx, call, r.askModel)
	r.usage = r.usage.Plus(answer.Usage)
	if err != nil && answer.Text == "" {
		return err
	}
	if err != nil {
		// The person has seen the start of the answer, so the thread keeps it.
		storeErr := r.store(threads.Step{Message: threads.Fragment(answer)})
		return errors.Join(err, storeErr)
	}
	r.notifyIfCutShort(answer)
	r.notifyIfEmpty(answer)
	r.notifyIfWithoutTools(answer)
	answer.Role = llm.Assistant
	answer = r.repairCalls(answer)
	return r.store(threads.Step{Message: &answer})
}

// askModel sends the conversation to the model. It tries again where it can remove the cause of a failure: it
// withholds each tool that the provider refuses, and it summarises a conversation that is too long, and then cuts it.
func (r *Run) askModel(ctx context.Context, call middleware.ModelCall) (llm.Message, error) {
	model, err := r.agent.Open(call.Model)
	if err != nil {
		return llm.Message{}, err
	}
	r.notifyOfUnapplied(model)
	r.loadBriefing(ctx)
	r.notifyOfCutResults()
	var stream func(llm.Delta)
	if !call.Quiet {
		stream = func(delta llm.Delta) { r.emit(Event{Delta: delta}) }
	}
	var triedSummary, tooLong bool
	budget := math.MaxInt
	for {
		request, err := r.requestFor(ctx, model)
		if err != nil {
			return llm.Message{}, err
		}
		if !triedSummary && (tooLong || r.nearsLimit(model, request)) {
			triedSummary = true
			// The request may still fit without a summary, so only a cancellation stops it.
			err := r.summarise(ctx, model)
			if err != nil && ctx.Err() != nil {
				return llm.Message{}, context.Cause(ctx)
			}
			continue
		}
		whole := request
		limit := min(budget, budgetFor(model))
		request = r.fit(whole, limit)
		answer, err := r.callModel(ctx, model, request, stream)
		if err == nil && ollamaDroppedCall(request, answer) {
			r.usage = r.usage.Plus(answer.Usage)
			request = r.fitWithNoteOfDroppedCall(whole, limit)
			answer, err = r.callModel(ctx, model, request, stream)
		}
		if refusal, ok := errors.AsType[*llm.RefusedToolError](err); ok {
			r.agent.withheld.add(model, request, refusal)
			continue
		}
		// Once the person has seen part of an answer, another answer would not continue it.
		tooLong = errors.Is(err, llm.ErrTooLong) && answer.Text == ""
		if tooLong && budget > minBudget {
			lower, exact := budgetAfter(err, min(budget, request.Tokens()), model.Window())
			// Without a count to go by, the summary gets its chance before anything is cut.
			if exact || triedSummary {
				budget = lower
			}
			continue
		}
		r.notifyOfLosses(request, answer)
		return answer, err
	}
}

// requestFor builds the next request for the model's window, as far as that can be known by now.
func (r *Run) requestFor(ctx context.Context, model llm.Model) (llm.Request, error) {
	for {
		r.windowTokens = model.Window()
		toolSet, err := r.currentTools()
		if err != nil {
			return llm.Request{}, err
		}
		request := r.buildRequest(model, toolSet)
		llm.LearnWindow(ctx, model, max(request.Tokens(), r.countedTokens()))
		if model.Window() == r.windowTokens {
			return request, nil
		}
	}
}

// askOnce puts a single question to a model, outside the conversation and the middleware, and counts its tokens.
func (r *Run) askOnce(ctx context.Context, model llm.Model, system, question string) (string, error) {
	request := llm.Request{System: system, Messages: []llm.Message{{Role: llm.User, Text: question}}}
	answer, err := r.callModel(ctx, model, request, nil)
	r.usage = r.usage.Plus(answer.Usage)
	return answer.Text, err
}

func (r *Run) notifyIfCutShort(answer llm.Message) {
	if answer.CutShort {
		r.notify("The answer was cut short at the model's limit.")
	}
}

// notifyIfEmpty explains a run that ends with nothing to show.
func (r *Run) notifyIfEmpty(answer llm.Message) {
	if isEmpty(answer) {
		r.notify("The model's answer has no text and no tool call. Ask again, or choose another model.")
	}
}

// notifyOfLosses tells the person what the model did not get to read.
func (r *Run) notifyOfLosses(request llm.Request, answer llm.Message) {
	if slices.Contains(answer.Omitted, llm.Images) {
		r.notify("The model's provider refused the images, so they were left out.")
	}
	if ollamaCutPrompt(request, answer) {
		r.notifyOperator(fmt.Sprintf("Ollama seems to have cut the prompt, so the answer may be wrong. "+
			"Start it with OLLAMA_CONTEXT_LENGTH=%d.", r.windowTokens))
	}
}

// ollamaWindow is Ollama's usual default, which a request to its OpenAI endpoint cannot raise.
const ollamaWindow = 4096

// ollamaCutPrompt guesses from the count of tokens. Ollama cuts a long prompt silently, and counts only what it kept.
func ollamaCutPrompt(request llm.Request, answer llm.Message) bool {
	if !isFromOllama(answer) {
		return false
	}
	read := answer.Usage.Input
	nearsWindow := read >= ollamaWindow/2 && read <= ollamaWindow
	return nearsWindow && read < request.Tokens()*2/3
}

// repairCalls replaces the ids and names that would make a provider refuse every later request.
func (r *Run) repairCalls(answer llm.Message) llm.Message {
	if len(answer.Calls) == 0 {
		return answer
	}
	usedIDs := map[string]bool{}
	// A program takes a call whose id it has seen for a repeat, so the ids of other branches count too.
	for _, step := range r.State.Log {
		if step.Message != nil {
			usedIDs[step.Message.CallID] = true
		}
	}
	for i := range answer.Calls {
		call := &answer.Calls[i]
		if usedIDs[call.ID] || !tool.ValidName(call.ID) {
			call.ID = llm.NewCallID()
			answer = answer.Rewrite()
		}
		usedIDs[call.ID] = true
		if !tool.ValidName(call.Name) {
			call.Name = tool.Alias("", call.Name, call.Name)
			answer = answer.Rewrite()
		}
	}
	return answer
}
