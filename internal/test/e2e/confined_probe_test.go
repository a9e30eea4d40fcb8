//go:build linux

package e2e

import (
	"encoding/json"
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/prober"
	"patchbay/internal/text/jsontext"
)

// runProberIfAsked is TestMain's way to the prober, which exists only on Linux.
func runProberIfAsked() {
	prober.RunIfAsked()
}

// withProber adds the server "prober", which aims at new targets.
func (m machine) withProber() prober.Targets {
	targets := prober.NewTargets(m.T, m.Path(Project), m.Path("home/.deepagents"))
	args := jsontext.List([]string{prober.Serve, targets.String()})
	definition := `{"command": ` + jsontext.Quote(testBinary(m.T)) + `, "args": ` + args + `}`
	m.Write(UserFile, `{"mcpServers": {"prober": `+definition+`}}`)
	return targets
}

func (m machine) probe() prober.Outcomes {
	var outcomes prober.Outcomes
	Must(m.T, json.Unmarshal([]byte(m.ok("mcp", "call", "prober", "probe")), &outcomes))
	return outcomes
}

func TestConfinedServerFailsAtAllThatItCanDoUnconfined(t *testing.T) {
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
	m := newMachine(t)
	targets := m.withProber()
	m.ok("mcp", "confine", "prober", "--write", targets.Granted, "--read", targets.Terminal)
	got := m.probe()
	prober.Failed(t, got.Kernel, got.Files, got.Others, got.Network)
	prober.Succeeded(t, got.Needed)

	m.ok("mcp", "confine", "prober", "--off")
	got = m.probe()
	prober.Succeeded(t, got.Files, got.Others, got.Network, got.Needed)
}
