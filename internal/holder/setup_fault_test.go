//go:build linux || darwin

package holder_test

import (
	"os"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func TestACallerRetriesOnlyWhatMayStartNextTime(t *testing.T) {
	cases := []struct {
		name, program string
		retrying      bool
	}{
		{name: "the system cannot run it", program: "no program"},
		{name: "it exits", program: "#!/bin/sh\nexit 1\n", retrying: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := sceneIn(NewWorld(t))
			s.Write("program", c.program)
			Must(t, os.Chmod(s.Path("program"), 0o700))
			s.Servers(UserFile, "s", `{"command": `+jsontext.Quote(s.Path("program"))+`}`)
			Must(t, s.Open(workspace.Options{}).Edits.Share("s", true))

			work := s.Start(workspace.Options{Live: true})
			var state *mcp.State
			Eventually(t, "the failure", func() bool {
				state, _ = work.Hub.State("s")
				return state != nil && state.Status == mcp.Failed
			})
			Equal(t, state.Retrying, c.retrying)
		})
	}
}
