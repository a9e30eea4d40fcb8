package files

import (
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/textfile"
)

// OrdinaryIn returns a test of whether a path lies in root, and may be both read and written with no question.
// The test knows the protected files as they are now, so it serves one decision.
func (g Guard) OrdinaryIn(root string) func(path string) bool {
	s := &session{dir: textfile.Resolve(root)}
	s.guard = newChecker(g, s.dir, "")
	return func(path string) bool {
		at, err := s.locateOnDisk(path)
		return err == nil && s.guard.checkAll(at, []Operation{Read, Write}) == tools.Effect{}
	}
}
