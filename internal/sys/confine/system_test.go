//go:build unix

package confine_test

import (
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
)

func TestWhatCountsAsTheSystem(t *testing.T) {
	tests := map[string]struct {
		home, path string
		want       bool
	}{
		"a program":             {home: "/home/me", path: "/opt/tool/main.js", want: true},
		"the home":              {home: "/home/me", path: "/home/me/notes"},
		"a home below /opt":     {home: "/opt/me", path: "/opt/me/notes"},
		"what is beside it":     {home: "/opt/me", path: "/opt/tool", want: true},
		"a service's home of /": {home: "/", path: "/opt/tool", want: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", test.home)
			Equal(t, confine.IsSystem(test.path), test.want)
		})
	}
}
