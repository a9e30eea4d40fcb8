package threads

import (
	"context"
	"slices"
)

// MayWaitForOperator lists an agent's served threads that may wait for an operator, the longest wait first.
// It spares the loading of most threads. Only a thread's state says whether it does wait.
func (s *Store) MayWaitForOperator(ctx context.Context, agent string) ([]Thread, error) {
	// A run that died just after it stored its plan has left its lease, and no status.
	// Each half of the union has an index, so the cost does not grow with the threads that are at rest.
	const clauses = `WHERE id IN (SELECT id FROM threads WHERE agent = $1 AND served = 1 AND status = 'interrupted'
			UNION SELECT id FROM threads WHERE lease_process > '')
		AND EXISTS (SELECT 1 FROM steps WHERE steps.thread = threads.id AND body LIKE '%"needs_operator":true%')
		ORDER BY updated, id`
	found, err := s.selectThreads(ctx, clauses, agent)
	isAnothers := func(thread Thread) bool { return thread.Agent != agent || !thread.Served }
	return slices.DeleteFunc(found, isAnothers), err
}
