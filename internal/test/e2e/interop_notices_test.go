//go:build unix && interop

package e2e

import (
	"fmt"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestInteropTypeScriptClientGetsItsOwnUpdatesAndLogs(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "all", fmt.Sprintf(`{"command": %q}`, peer(t, "mcp-server-everything")), "unused", Stdio())
	_, address := m.headlessGateway()
	m.checkClient("node", "testdata/notices-client.cjs", m.entryFor("--only", "all").Raw)
	m.checkClient("node", "testdata/notices-client.cjs", m.entryFor("--only", "all", "--listen", address).Raw)
}
