package proc_test

import (
	"testing"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	. "patchbay/internal/test/kit"
)

func TestASharedServerInherits(t *testing.T) {
	type vars = envvars.Map
	folder := t.TempDir()
	for _, c := range []struct {
		name                 string
		sharer, client, want vars
	}{
		{name: "the saved PATH", sharer: vars{"PATH": "/a"}, client: vars{"PATH": "/b"}, want: vars{"PATH": "/a"}},
		{name: "no locale that was not saved", client: vars{"LC_ALL": "C"}},
		{name: "a display that the client lacks", sharer: vars{"DISPLAY": ":1"}, want: vars{"DISPLAY": ":1"}},
		{name: "the client's own zone", sharer: vars{"TZ": "UTC"}, client: vars{"TZ": "CET"}, want: vars{"TZ": "CET"}},
		{name: "a saved folder", sharer: vars{"TMPDIR": folder}, want: vars{"TMPDIR": folder}},
		{name: "no folder that has gone", sharer: vars{"TMPDIR": folder + "/gone"}},
		{name: "no other client's route or key", sharer: vars{"HTTP_PROXY": "a:b@c", "DOCKER_HOST": "d", "KEY": "e"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			Equal(t, proc.InheritedByShared(c.client, proc.SavedForSharing(c.sharer)), proc.Inherited(c.want))
		})
	}
}
