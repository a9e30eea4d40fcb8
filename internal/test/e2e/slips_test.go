//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAFlagThatIsMeantForAServerOrAToolGetsTheRightForm(t *testing.T) {
	m := newMachine(t)
	Contains(t, m.exits(2, "mcp", "add", "fs", "npx", "-y", "server").err, "'y'", "put -- before")
	Contains(t, m.exits(2, "mcp", "call", "fs", "read", "--path", ".").err, "--path", "key=value")
	Lacks(t, m.exits(2, "mcp", "add", "fs", "--scope").err, "put -- before")
}

func TestDenyingANameThatNoServerHasIsPointedOut(t *testing.T) {
	m := newMachine(t)
	m.Servers(ProjectFile, "files", Stdio())
	Contains(t, m.exits(0, "trust", "deny", "filez").err, `there is no server "filez"; the servers are files`)
	Equal(t, m.exits(0, "trust", "deny", "files").err, "")
}
