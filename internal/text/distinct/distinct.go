// Package distinct removes the repeats from a list, and keeps its order.
package distinct

// Of returns a new list that has each of the items once, at its first place.
func Of[Item comparable](items []Item) []Item {
	var kept []Item
	seen := map[Item]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
