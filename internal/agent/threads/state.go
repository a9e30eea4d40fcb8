package threads

import (
	"slices"

	"patchbay/internal/agent/llm"
)

// State is what a thread's steps add up to. Its zero value is an empty thread.
type State struct {
	Steps    []Step
	Messages []llm.Message
	Summary  Summary
	// Loaded names the tools that searches have given the model, the oldest first.
	Loaded []string
	// Context holds the values that came with the person's latest message.
	Context map[string]string
	// Open holds the calls of the last answer that have no result yet, and Started the ids of those that began.
	Open    []llm.Call
	Started []string
	// Plan is the latest plan for the open calls, or nil.
	Plan *Plan
	// Dismissed means that the person has ended the last turn, so that nothing is left to do.
	Dismissed bool
	// Answers and Calls count the model's messages and the calls in them.
	Answers, Calls int
	// Sandbox is what the latest step about the sandbox says, or nil.
	Sandbox *Sandbox
	// SandboxLosses has the index of the last message before each loss of a sandbox.
	SandboxLosses []int
}

// Apply adds a step.
func (s *State) Apply(step Step) {
	s.Steps = append(s.Steps, step)
	s.Started = append(s.Started, step.Started...)
	for _, name := range step.Loaded {
		if !slices.Contains(s.Loaded, name) {
			s.Loaded = append(s.Loaded, name)
		}
	}
	if step.Plan != nil {
		s.Plan = step.Plan
	}
	if step.Dismissed {
		s.Dismissed = true
	}
	if step.Summary != nil {
		s.Summary = *step.Summary
	}
	if step.Sandbox != nil {
		s.Sandbox = step.Sandbox
		if step.Sandbox.Lost {
			s.SandboxLosses = append(s.SandboxLosses, len(s.Messages)-1)
		}
	}
	if step.Message != nil {
		s.addMessage(*step.Message, step.Context)
	}
}

func (s *State) addMessage(message llm.Message, runContext map[string]string) {
	s.Messages = append(s.Messages, message)
	s.Dismissed = false
	switch message.Role {
	case llm.User:
		s.Context = runContext
	case llm.Assistant:
		s.Open = slices.Clone(message.Calls)
		s.Answers++
		s.Calls += len(message.Calls)
	}
	s.Open = slices.DeleteFunc(s.Open, func(call llm.Call) bool { return call.ID == message.CallID })
	if len(s.Open) == 0 {
		s.Started = nil
		s.Plan = nil
	}
}

// Earlier is the state after its first steps. It has no plan, since nothing waits in the past.
func (s *State) Earlier(steps int) *State {
	earlier := &State{}
	for _, step := range s.Steps[:steps] {
		earlier.Apply(step)
	}
	// Masked hides secrets in the arguments of these messages, and not in those of the steps.
	copy(earlier.Messages, s.Messages)
	earlier.Plan = nil
	return earlier
}

// Answered reports whether the thread ends with an answer that the model has finished.
func (s *State) Answered() bool {
	if len(s.Messages) == 0 {
		return false
	}
	last := s.Messages[len(s.Messages)-1]
	return last.Role == llm.Assistant && !BrokeOff(last)
}

// Waiting is the plan that waits for a person, or nil.
func (s *State) Waiting() *Plan {
	if s.Plan.Asks() == nil {
		return nil
	}
	return s.Plan
}
