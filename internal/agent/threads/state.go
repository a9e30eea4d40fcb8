package threads

import (
	"slices"

	"patchbay/internal/agent/llm"
)

// State is what the steps of one branch of a thread add up to. Its zero value is an empty thread.
type State struct {
	// Log holds the steps of all branches, in the order in which they were stored.
	Log []Step
	// Steps holds those of this branch.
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
	// Answers and Calls count the model's messages and the calls in them, on all branches.
	Answers, Calls int
	// Sandbox is what the latest step about the sandbox says, or nil.
	Sandbox *Sandbox
	// SandboxLosses has the index of the last message before each loss of a sandbox.
	SandboxLosses []int

	// messageNumbers has an item for each of Messages, and messageCount counts the messages of all branches.
	messageNumbers []int
	messageCount   int
	// mask is nil unless the state is from Masked.
	mask func(string) string
}

// Apply adds a step to the state's branch.
func (s *State) Apply(step Step) {
	step = s.Place(step)
	s.Log = append(s.Log, step)
	s.extendBranch(step)
	s.count(step)
}

// count takes each step of any branch, so that going back escapes no limit on a thread.
func (s *State) count(step Step) {
	if step.Message == nil {
		return
	}
	s.messageCount++
	if step.Message.Role == llm.Assistant {
		s.Answers++
		s.Calls += len(step.Message.Calls)
	}
}

func (s *State) extendBranch(step Step) {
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
	s.messageNumbers = append(s.messageNumbers, s.messageCount)
	s.Dismissed = false
	switch message.Role {
	case llm.User:
		s.Context = runContext
	case llm.Assistant:
		s.Open = slices.Clone(message.Calls)
	}
	s.Open = slices.DeleteFunc(s.Open, func(call llm.Call) bool { return call.ID == message.CallID })
	if len(s.Open) == 0 {
		s.Started = nil
		s.Plan = nil
	}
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
