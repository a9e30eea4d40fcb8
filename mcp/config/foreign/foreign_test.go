package foreign_test

import (
	"runtime"
	"testing"

	. "patchbay/internal/testkit"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
)

func TestEachClientsSpellingIsCarriedOver(t *testing.T) {
	w := NewWorld(t)
	apps := map[string]string{"linux": "home/.config", "darwin": "home/Library/Application Support", "windows": "home/AppData/Roaming"}[runtime.GOOS]
	w.Write("home/.claude.json", `{"projects": {"/p": {"mcpServers": {"private": {"command": "no"}}}}, "mcpServers": {"my server": {"command": "a", "alwaysAllow": ["x"]}, "mine": {"command": "have"}}}`)
	w.Write(apps+"/Claude/claude_desktop_config.json", `{"mcpServers": {"my.server": {"command": "b", "disabled": true}, "gate": {"command": "patchbay", "args": ["gateway"]}}}`)
	w.Write("home/.cursor/mcp.json", `{"mcpServers": {"leak": "secret`)
	w.Write(apps+"/Code/User/mcp.json", "\ufeff// mine\n"+`{"servers": {"code": {"url": "https://c", "headers": {"K": "${input:api-key}"}},}}`)
	w.Write("home/.gemini/settings.json", `{"mcp": {"excluded": ["gem"]}, "mcpServers": {"gem": {"httpUrl": "https://g", "headers": {"K": "$KEY"}, "includeTools": ["a", "b"], "excludeTools": ["b"], "trust": true}}}`)
	w.Write("home/.codex/config.toml", "[mcp_servers.cx]\nurl = 'https://x'\nbearer_token_env_var = 'T'\nenabled = false\nenabled_tools = []\n")

	candidates, problems := foreign.Find(w.Home(), []config.Entry{{Spec: config.Spec{Name: "own", Transport: config.Stdio, Command: "have"}}})
	got := map[string]string{}
	for _, c := range candidates {
		if got[c.Name] = c.Definition; c.Skip != "" {
			got[c.Name] = c.Skip
		}
	}
	Equal(t, got, map[string]string{
		"my-server":   `{"command":"a"}`,
		"mine":        "it is the same as own",
		"my-server-2": `{"command":"b","disabled":true}`,
		"gate":        "it is patchbay's own gateway",
		"code":        `{"url":"https://c","headers":{"K":"${API_KEY}"}}`,
		"gem":         `{"url":"https://g","headers":{"K":"${KEY}"},"allowedTools":["a"],"disabled":true}`,
		"cx":          `{"url":"https://x","headers":{"Authorization":"Bearer ${T}"},"disabledTools":["*"],"disabled":true}`,
	})
	Fails(t, problems[0], ".cursor", "not JSON at line")
	Lacks(t, problems[0].Error(), "secret")
}
