package widget

import (
	"slices"
	"strings"
)

// Rank is how well an item answers a search. The lowest is listed first.
type Rank int

// The ranks, from the best to the worst.
const (
	// WholeName means that the query is the name, letter for letter, and WholeNameInAnyCase that only the case differs.
	WholeName Rank = iota
	WholeNameInAnyCase
	StartOfName
	// WithinName means that the name holds each word of the query.
	WithinName
	Elsewhere
	rankCount
)

// Ranker is Items whose matches are listed with the best first. Those of one rank keep their order.
type Ranker interface {
	Rank(i int, query string) Rank
}

// ContainsWords reports whether each word of query is in one of texts, in any letter case.
func ContainsWords(query string, texts ...string) bool {
	for query != "" {
		var word string
		word, query, _ = strings.Cut(query, " ")
		if !Contains(word, texts...) {
			return false
		}
	}
	return true
}

// RankName says how well a name answers a query.
func RankName(query, name string) Rank {
	query = strings.TrimSpace(query)
	startsName := len(query) <= len(name) && strings.EqualFold(name[:len(query)], query)
	switch {
	case query == name:
		return WholeName
	case startsName && len(query) == len(name):
		return WholeNameInAnyCase
	case startsName:
		return StartOfName
	case ContainsWords(query, name):
		return WithinName
	default:
		return Elsewhere
	}
}

// WithoutServer returns the TOOL of a query of the form SERVER TOOL. Any other query is returned as it is.
func WithoutServer(query, server string) string {
	first, rest, hasMore := strings.Cut(strings.TrimLeft(query, " "), " ")
	if hasMore && strings.EqualFold(first, server) {
		return rest
	}
	return query
}

// sortByRank orders the matches of a search, if the items have ranks.
func sortByRank(matches []int, items Items, query string) {
	ranker, ok := items.(Ranker)
	if !ok {
		return
	}
	// The matches may be in the order of an earlier query.
	slices.Sort(matches)
	var byRank [rankCount][]int
	for _, item := range matches {
		rank := ranker.Rank(item, query)
		byRank[rank] = append(byRank[rank], item)
	}
	copy(matches, slices.Concat(byRank[:]...))
}
