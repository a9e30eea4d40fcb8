package mcp

import "testing"

func TestAnUpdateReachesSubscribersOfTheResourceAndOfWhatHoldsIt(t *testing.T) {
	cases := []struct {
		name, updated, subscribed string
		want                      bool
	}{
		{name: "the same", updated: "file:///a", subscribed: "file:///a", want: true},
		{name: "a file in a folder", updated: "file:///a/b", subscribed: "file:///a", want: true},
		{name: "a folder with a slash", updated: "file:///a/b", subscribed: "file:///a/", want: true},
		{name: "a fragment", updated: "doc://a#top", subscribed: "doc://a", want: true},
		{name: "a longer name", updated: "file:///ab", subscribed: "file:///a"},
		{name: "the folder above", updated: "file:///a", subscribed: "file:///a/b"},
	}
	for _, c := range cases {
		if got := isWithin(c.updated, c.subscribed); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
