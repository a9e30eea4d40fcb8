package footprint

import (
	"fmt"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestEachProcessCountsForTheNearestRootAboveIt(t *testing.T) {
	table := []process{
		{id: 1, parent: 0, group: 1},
		{id: 10, parent: 1, group: 10},
		{id: 11, parent: 10, group: 10},
		// This one has made a group of its own, as a browser does.
		{id: 12, parent: 11, group: 12},
		// This one's parent has ended.
		{id: 13, parent: 1, group: 10},
		{id: 20, parent: 1, group: 20},
		// These two are each other's parent.
		{id: 30, parent: 31, group: 30},
		{id: 31, parent: 30, group: 30},
	}
	for _, c := range []struct {
		roots []int
		want  string
	}{
		{roots: []int{10}, want: "map[10:[10 11 12 13]]"},
		{roots: []int{10, 12, 20}, want: "map[10:[10 11 13] 12:[12] 20:[20]]"},
		{roots: []int{0, 99}, want: "map[]"},
	} {
		ids := map[int][]int{}
		for root, tree := range trees(table, c.roots) {
			for _, member := range tree {
				ids[root] = append(ids[root], member.id)
			}
		}
		Equal(t, fmt.Sprint(ids), c.want)
	}
}
