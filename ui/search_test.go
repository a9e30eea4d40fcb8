package ui_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/ui"
)

func TestASearchFindsTheFirstPlaceInAnyCase(t *testing.T) {
	for _, test := range []struct {
		text, query string
		want        int
	}{
		{text: "read Read", query: "READ", want: 0},
		{text: "a Read read", query: "read", want: 2},
		{text: "Aaa", query: "aa", want: 0},
		{text: "rea", query: "read", want: -1},
		{text: "rear read", query: "read", want: 5},
		{text: "", query: "a", want: -1},
		{text: "a_1", query: "_1", want: 1},
		{text: "a Работа", query: "работа", want: 2},
		{text: "a 工具", query: "具", want: 5},
		{text: "a\xff", query: "\xfe", want: -1},
	} {
		t.Run(test.query, func(t *testing.T) { Equal(t, ui.IndexFold(test.text, test.query), test.want) })
	}
}
