//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestReadSavesAResourceInAFolder(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	text := m.ok("mcp", "read", "s", "test://readme")
	for _, name := range []string{"out/readme.txt", "out/readme-2.txt"} {
		got := m.exits(0, "mcp", "read", "s", "test://readme", "--output", m.Path("out"))
		Equal(t, got.out, "")
		Contains(t, got.err, "Saved "+m.Path(name))
		Equal(t, m.Read(name), text)
	}
}
