package textfile_test

import (
	"testing"

	"patchbay/internal/text/textfile"
)

func TestWithin(t *testing.T) {
	tests := []struct {
		dir, path string
		want      bool
	}{
		{dir: "/a", path: "/a", want: true},
		{dir: "/a", path: "/a/b", want: true},
		{dir: "/", path: "/a", want: true},
		{dir: "/a", path: "/ab"},
		{dir: "/a", path: "/a/../b"},
		{dir: "/a/b", path: "/a"},
		{dir: "/", path: "pipe:[7]"},
		{dir: "", path: "a"},
		{dir: "", path: ""},
	}
	for _, test := range tests {
		if got := textfile.WithinAny([]string{test.dir}, test.path); got != test.want {
			t.Errorf("%q within %q: got %v", test.path, test.dir, got)
		}
	}
}
