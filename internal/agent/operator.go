package agent

// notifyOperator gives a notice about the agent's setup, which the caller of a served run can do nothing about.
func (r *Run) notifyOperator(notice string) {
	if r.operator == nil {
		r.notify("%s", notice)
		return
	}
	if !r.notices[notice] {
		r.notices[notice] = true
		r.operator.Warn(notice)
	}
}

// notifyOfWithheld says why the model does not get a tool. The reason is in the provider's words, which only the
// person at this machine may read.
func (r *Run) notifyOfWithheld(name, reason string) {
	notice := name + " is withheld from the model, whose provider refuses its schema"
	if r.operator == nil {
		notice += ": " + reason
	}
	r.notifyOperator(notice)
}
