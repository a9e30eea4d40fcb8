package distinct

import (
	"slices"
	"testing"
)

func TestEachItemKeepsItsFirstPlace(t *testing.T) {
	if got := Of([]int{3, 1, 3, 2, 1}); !slices.Equal(got, []int{3, 1, 2}) {
		t.Errorf("got %v", got)
	}
}
