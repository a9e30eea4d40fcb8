package threads

import "context"

// MayWaitForOperator lists an agent's served threads that may wait for an operator, the longest wait first.
// It spares the loading of most threads. Only a thread's state says whether it does wait.
func (s *Store) MayWaitForOperator(ctx context.Context, agent string) ([]Thread, error) {
	// A run that died just after it stored its plan has left its lease, and no status.
	const clauses = `WHERE agent = $1 AND served = 1 AND (status = $2 OR lease_run <> '')
		AND EXISTS (SELECT 1 FROM steps WHERE steps.thread = threads.id AND body LIKE '%"needs_operator":true%')
		ORDER BY updated, id`
	return s.selectThreads(ctx, clauses, agent, Interrupted)
}
