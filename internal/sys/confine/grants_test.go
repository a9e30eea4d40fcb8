package confine_test

import (
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
)

func TestGrantsAreEqualWhenTheyListTheSameThings(t *testing.T) {
	grants := confine.Grants{Read: []string{"/a", "/b"}}
	tests := map[string]struct {
		other confine.Grants
		want  bool
	}{
		"another order, with repeats": {other: confine.Grants{Read: []string{"/b", "/a", "/b"}}, want: true},
		"written and not read":        {other: confine.Grants{Write: grants.Read}},
		"one more host":               {other: grants.With(confine.Grants{Hosts: []string{"example.test"}})},
		"the network":                 {other: grants.With(confine.Grants{Network: true})},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { Equal(t, grants.Equal(test.other), test.want) })
	}
}
