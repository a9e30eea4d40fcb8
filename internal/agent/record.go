package agent

import "patchbay/internal/agent/threads"

// Lease is the run's hold on its thread, through which a server keeps a record of the run.
func (r *Run) Lease() *threads.Lease {
	return r.lease
}

// Abandon takes the place of Finish for a run that is refused after Begin. It leaves the thread as it was.
func (r *Run) Abandon() {
	r.lease.Release(threads.AsBefore)
	r.agent.runs.Done()
}
