//go:build linux && interop

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestInteropDcodeDoesNotRunAConfinedApproval(t *testing.T) {
	withDcode(t, func(m machine) {
		m.Servers(ProjectFile, "plain", Stdio(), "confined", Stdio(), "converted", Stdio(), "lifted", Stdio())
		m.dcodePython(approveInDcode, "plain", "converted")
		m.ok("trust", "allow", "confined", "lifted", "--confined")
		m.ok("mcp", "confine", "converted")
		m.ok("mcp", "confine", "lifted", "--off")
		Equal(t, serverNames(m.toolsInDcode()), []string{"lifted", "plain"})
		Equal(t, serverNames(m.toolsInPatchbay()), []string{"confined", "converted", "lifted", "plain"})
	})
}
