package threads

import (
	"slices"

	"patchbay/internal/agent/llm"
)

// Masked is the step without the secrets that mask knows.
// It leaves what the person typed, and the arguments of calls, which must run as they were given.
func (s Step) Masked(mask func(string) string) Step {
	s.Whole = mask(s.Whole)
	s.Change = s.Change.masked(mask)
	if s.Message != nil {
		s.Message = new(maskMessage(*s.Message, mask))
	}
	if s.Summary != nil {
		s.Summary = &Summary{Text: mask(s.Summary.Text), Messages: s.Summary.Messages}
	}
	if s.Plan != nil {
		calls := slices.Clone(s.Plan.Calls)
		for i := range calls {
			calls[i].Reason = mask(calls[i].Reason)
			calls[i].Diff = mask(calls[i].Diff)
		}
		s.Plan = &Plan{ID: s.Plan.ID, Calls: calls}
	}
	return s
}

func maskMessage(message llm.Message, mask func(string) string) llm.Message {
	message.Attached = mask(message.Attached)
	message.Reasoning = mask(message.Reasoning)
	if message.Role == llm.User {
		return message
	}
	text := mask(message.Text)
	if text != message.Text && message.Role == llm.Assistant {
		message = message.Rewrite()
	}
	message.Text = text
	return message
}

// maskCalls masks the arguments in an answer. That is safe only once State.Open has its own copy of the calls.
func maskCalls(answer llm.Message, mask func(string) string) llm.Message {
	calls := slices.Clone(answer.Calls)
	for i := range calls {
		calls[i].Arguments = mask(calls[i].Arguments)
	}
	if !slices.Equal(calls, answer.Calls) {
		answer.Calls = calls
		answer = answer.Rewrite()
	}
	return answer
}

// Masked is the state without the secrets that mask knows, which may not have been known when it was stored.
// The calls that are still open keep their real arguments.
func (s *State) Masked(mask func(string) string) *State {
	log := make([]Step, len(s.Log))
	for i, step := range s.Log {
		log[i] = step.Masked(mask)
	}
	return addUp(log, s.Checkpoint(), mask)
}
