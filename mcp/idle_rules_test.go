package mcp

import (
	"testing"
	"time"

	"patchbay/mcp/lists"
)

func TestWhenACheckIsDue(t *testing.T) {
	now := time.Now()
	minuteAgo := now.Add(-time.Minute)
	later := lists.FreshFor - time.Minute
	cases := []struct {
		name            string
		checked, edited time.Time
		want            time.Duration
	}{
		{name: "never checked"},
		{name: "checked long ago", checked: now.Add(-lists.FreshFor)},
		{name: "just checked", checked: minuteAgo, want: later},
		{name: "edited before the check", checked: minuteAgo, edited: now.Add(-time.Hour), want: later},
		{name: "edited since", checked: minuteAgo, edited: now},
		{name: "edited within a tick", checked: minuteAgo, edited: minuteAgo.Add(-time.Millisecond)},
		{name: "edited in the future", checked: minuteAgo, edited: now.Add(time.Hour), want: later},
		{name: "checked in the future", checked: now.Add(time.Hour)},
	}
	for _, c := range cases {
		if got := untilCheck(now, c.checked, c.edited); got != c.want {
			t.Errorf("%s: the check waits %s, not %s", c.name, got, c.want)
		}
	}
}
