package threads

import "slices"

// A thread's steps form a tree, in which each follows the one that was stored before it unless it says otherwise.
// A checkpoint is a number of stored steps. It stands for the branch that ends with the last of them.

// Follows returns the checkpoint that a step goes on from.
func (s Step) Follows() int {
	if s.From != nil {
		return *s.From
	}
	return s.Seq
}

// Checkpoint returns where the state is. That is the end of Log, unless the state is from At.
func (s *State) Checkpoint() int {
	if len(s.Steps) == 0 {
		return 0
	}
	return s.Steps[len(s.Steps)-1].Seq + 1
}

// At returns the same thread at a checkpoint, which must not be beyond the end of Log.
// A step that is added to the result begins a branch, and leaves the steps after the checkpoint as they are.
func (s *State) At(checkpoint int) *State {
	if checkpoint == s.Checkpoint() {
		return s
	}
	return addUp(slices.Clip(s.Log), checkpoint, s.mask)
}

// Latest returns the same thread as its last stored step has left it.
func (s *State) Latest() *State {
	stored := len(s.Log) - countDeferred(s.Log)
	if stored == len(s.Log) {
		return s.At(stored)
	}
	return addUp(slices.Clip(s.Log[:stored]), stored, s.mask)
}

// countDeferred counts the last steps if they begin a branch, and do no more than prepare a request to the model.
// They are stored only with the step that follows, so that an answer is never given up for one that did not come.
func countDeferred(steps []Step) int {
	for i, step := range slices.Backward(steps) {
		if step.Summary == nil && step.Sandbox == nil {
			break
		}
		if step.From != nil {
			return len(steps) - i
		}
	}
	return 0
}

// Place returns a step as it must be stored to follow the state.
func (s *State) Place(step Step) Step {
	step.Seq = len(s.Log)
	if s.Checkpoint() != step.Seq {
		step.From = new(s.Checkpoint())
	}
	return step
}

// MessageNumber tells one of Messages from those of all other branches. It counts the messages that were stored before.
func (s *State) MessageNumber(index int) int { return s.messageNumbers[index] }

// NextMessageNumber is the MessageNumber of the next message that is stored.
func (s *State) NextMessageNumber() int { return s.messageCount }

// addUp returns the state at a checkpoint. The mask is for the arguments of its calls, and may be nil.
func addUp(log []Step, checkpoint int, mask func(string) string) *State {
	onBranch := make([]bool, len(log))
	for at := checkpoint; at > 0; at = log[at-1].Follows() {
		onBranch[at-1] = true
	}
	state := &State{Log: log, mask: mask}
	for i, step := range log {
		if onBranch[i] {
			state.extendBranch(step)
		}
		state.count(step)
	}
	if mask != nil {
		for i, message := range state.Messages {
			state.Messages[i] = maskCalls(message, mask)
		}
	}
	return state
}
