package threads

import (
	"context"
	"slices"
)

// Order is what a search sorts by.
type Order int

// Each order is named after a field of Thread.
const (
	ByUpdated Order = iota
	ByCreated
	ByID
	ByStatus
)

func (o Order) column() string {
	switch o {
	case ByCreated:
		return "created"
	case ByID:
		return "id"
	case ByStatus:
		return "status"
	default:
		return "updated"
	}
}

// Query is a search within one scope.
type Query struct {
	Scope
	// Keep chooses the threads that count towards Offset and Limit. It must not be nil.
	Keep          func(Thread) bool
	Order         Order
	Ascending     bool
	Offset, Limit int
}

// pageGrowth is how many times larger each read of a search is than the one before.
const pageGrowth = 8

// Search finds the threads that a query asks for.
// The database cannot apply Keep, so Search reads ever larger pages until it has enough.
func (s *Store) Search(ctx context.Context, query Query) ([]Thread, error) {
	order := query.Order.column()
	if !query.Ascending {
		order += " DESC"
	}
	clauses := `WHERE agent = $1 AND served = $2 AND owner = $3 AND temporary = 0 ORDER BY ` + order + ` LIMIT $4`
	needed := query.Offset + query.Limit
	for size := needed; ; size *= pageGrowth {
		page, err := s.selectThreads(ctx, clauses, query.Agent, boolToInt(query.Served), query.Owner, size)
		if err != nil {
			return nil, err
		}
		readAll := len(page) < size
		kept := slices.DeleteFunc(page, func(thread Thread) bool { return !query.Keep(thread) })
		if readAll || len(kept) >= needed {
			start := min(query.Offset, len(kept))
			end := min(needed, len(kept))
			return kept[start:end], nil
		}
	}
}
