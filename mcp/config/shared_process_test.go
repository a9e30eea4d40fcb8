package config_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

func TestOnlyAConfiguredLocalServerCanBeShared(t *testing.T) {
	local := config.Spec{Name: "s", Transport: config.Stdio}
	Must(t, config.Entry{Spec: local, Scope: config.Project}.CheckShareable())
	for reason, entry := range map[string]config.Entry{
		"command line":      {Spec: local, Scope: config.AdHoc},
		"agent's connector": {Spec: local, Scope: config.Connector},
		"remote server":     {Spec: config.Spec{Name: "s", Transport: config.HTTP}, Scope: config.User},
	} {
		Fails(t, entry.CheckShareable(), reason)
	}
}
