//go:build linux || darwin

package holder_test

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestOnlyAProcessOfTheSameLaunchThatIsInUseCountsAsRunning(t *testing.T) {
	cases := []struct {
		name  string
		start func(scene)
		runs  bool
	}{
		{name: "no holder", start: func(scene) {}},
		{name: "the same launch", start: func(s scene) { s.attach(s.launch("s")) }, runs: true},
		{name: "a namesake", start: func(s scene) { s.attach(s.launch("s", "-odd")) }},
		{
			name: "started only to be listed",
			start: func(s scene) {
				s.client.OnlyLists = true
				s.attach(s.launch("s"))
			},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			c.start(s)
			runs, err := s.client.Runs(Context(t), s.launch("s"))
			Must(t, err)
			Equal(t, runs, c.runs)
		})
	}
}
