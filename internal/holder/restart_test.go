//go:build linux || darwin

package holder_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
)

func TestARestartReplacesAProcessThatHangsAtItsStart(t *testing.T) {
	s := newScene(t)
	s.Servers(UserFile, "s", s.Recorded(record, "-slow", "1m"))
	work := s.Open(workspace.Options{Live: true})
	Must(t, work.Edits.Share("s", true))
	work.Start()
	s.awaitEvent("started:")
	work.Hub.BeginRestart("s")
	s.awaitGone(s.Started(record)[0])
	Eventually(t, "another process", func() bool { return len(s.Started(record)) > 1 })
}
