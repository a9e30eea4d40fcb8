package agent

import "patchbay/internal/agent/llm"

// notifyOfUnapplied names the model's settings that have no effect, unless the model is already answering in this
// thread.
func (r *Run) notifyOfUnapplied(model llm.Model) {
	if r.lastAnswerIndex() >= 0 && r.lastAnswer().Model == model.Name() {
		return
	}
	for _, sentence := range llm.Unapplied(r.agent.Settings(), model.Name()) {
		r.notifyOperator(sentence)
	}
}
