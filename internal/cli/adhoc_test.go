package cli

import (
	"strings"
	"testing"

	"patchbay/internal/test/kit"
)

func TestSplitTarget(t *testing.T) {
	for _, c := range []struct {
		args         string
		dash         int
		target, rest string
	}{
		{args: "fs read", dash: -1, rest: "fs read"},
		{args: "https://a.test read", dash: -1, target: "https://a.test", rest: "read"},
		{args: "read k=v run -- x", dash: 2, target: "run -- x", rest: "read k=v"},
		{args: "-fs read", dash: 0, rest: "-fs read"},
		{args: "fs -read", dash: 1, rest: "fs -read"},
		{args: "https://a.test -read", dash: 1, target: "https://a.test", rest: "-read"},
		{args: "-read {} -- run -- x", dash: 0, target: "run -- x", rest: "-read {}"},
	} {
		t.Run(c.args, func(t *testing.T) {
			target, rest := splitTarget(strings.Fields(c.args), c.dash)
			kit.Equal(t, strings.Join(target, " "), c.target)
			kit.Equal(t, strings.Join(rest, " "), c.rest)
		})
	}
}

func TestFaultsInAnAdHocServerAreOfUsage(t *testing.T) {
	for line, message := range map[string]string{
		"--":                                   "give the server's command",
		"mcp tools --":                         "give the server's command",
		"mcp call -- run":                      "the form is",
		"mcp check --update -- run dev":        "--update needs --snapshot",
		"mcp tools https://":                   "not an HTTP address",
		"mcp tools fs -H A:b":                  "--header is for a URL",
		"mcp list -e A=b":                      "--env for a command",
		"mcp tools -H A:b -- run":              "takes variables, not headers",
		"mcp tools -e A=b https://a.test":      "takes headers",
		"mcp tools -H nothing https://a.test":  `is not "Name: value"`,
		"mcp tools --no-mcp -- run":            "the only server of its run",
		"mcp list https://a.test -- run":       "the form is",
		"--mcp-config a.json https://a.test/x": "the only server of its run",
	} {
		t.Run(line, func(t *testing.T) {
			got := runIn(t, kit.NewWorld(t), strings.Fields(line)...)
			kit.Equal(t, got.code, 2)
			kit.Contains(t, got.stderr, message)
		})
	}
}

func TestAMistakenNameIsToldOfAddressesAndCommands(t *testing.T) {
	for _, line := range []string{"mcp tools localhost:8000/mcp", "mcp tools dev.py", "mcp call -- python dev.py"} {
		got := runIn(t, kit.NewWorld(t), strings.Fields(line)...)
		kit.Contains(t, got.stderr, "there is no server", "-- COMMAND")
	}
}
