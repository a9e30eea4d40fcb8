//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"patchbay/internal/text/jsontext"
)

// serverMap is the JSON object of some servers, in the form that most clients read.
func serverMap(servers []server) string {
	var all jsontext.Object
	for _, s := range servers {
		all.Set(s.name, fmt.Sprintf(`{"type":"stdio","command":%q,"args":%s}`, s.command, jsontext.List(s.args)))
	}
	return all.String()
}

// patchbayServersFile is where patchbay and dcode find the person's servers.
const patchbayServersFile = ".deepagents/.mcp.json"

func serversFile(servers []server) string { return `{"mcpServers":` + serverMap(servers) + `}` }

func setUpPatchbay(c *client, servers []server, model string) {
	c.files = map[string]string{
		patchbayServersFile:       serversFile(servers),
		".deepagents/config.toml": "[models]\ndefault = \"anthropic:test\"\n[patchbay]\ntool_search = \"off\"\n",
	}
	c.env = append(c.env, "ANTHROPIC_BASE_URL="+model, "ANTHROPIC_API_KEY=none")
	c.panel = []string{}
	c.list = []string{"mcp", "list"}
	c.call = []string{"mcp", "call", "s0", benchTool, "id=" + benchValue}
	c.headless = []string{"-n", prompt}
}

// setUpDcode gives dcode patchbay's own files. It has no command that calls a tool, and `tools list` is the one that
// connects to every server.
func setUpDcode(c *client, servers []server, model string) {
	setUpPatchbay(c, servers, model)
	c.files[".deepagents/.state/onboarding_complete"] = ""
	c.env = append(c.env, "DEEPAGENTS_CODE_NO_UPDATE_CHECK=1", "DEEPAGENTS_CODE_OFFLINE=1",
		"DEEPAGENTS_CODE_PRICES_AUTO_UPDATE=0", "DEEPAGENTS_CODE_OLLAMA_DISCOVERY=0")
	c.list = []string{"tools", "list"}
	c.call = nil
}

func setUpCrush(c *client, servers []server, model string) {
	const chosen = `{"provider":"local","model":"test"}`
	const config = `{"mcp":%s,"models":{"large":%s,"small":%[2]s},` +
		`"options":{"disable_metrics":true,"disable_provider_auto_update":true,` +
		`"disable_default_providers":true,"auto_lsp":false},` +
		`"providers":{"local":{"type":"anthropic","base_url":%q,"api_key":"none",` +
		`"models":[{"id":"test","name":"test","context_window":200000,"default_max_tokens":4096}]}}}`
	c.files = map[string]string{
		"project/.crush/init":      "",
		".config/crush/crush.json": fmt.Sprintf(config, serverMap(servers), chosen, model),
	}
	c.panel = []string{}
	c.headless = []string{"run", "--quiet", prompt}
}

func setUpClaude(c *client, servers []server, model string) {
	const config = `{"mcpServers":%s,"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`
	c.files = map[string]string{".claude.json": fmt.Sprintf(config, serverMap(servers), c.project())}
	c.env = append(c.env, "ANTHROPIC_BASE_URL="+model, "ANTHROPIC_AUTH_TOKEN=none", "ENABLE_TOOL_SEARCH=false",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1")
	if servers[0].required {
		c.env = append(c.env, "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=60000", "MCP_TIMEOUT=60000")
	}
	c.panel = []string{}
	c.list = []string{"mcp", "list"}
	c.headless = []string{"-p", prompt, "--allowedTools", "mcp__" + servers[0].name}
}

// setUpCodex gives Codex no list to do, since its `mcp list` prints the config and starts nothing.
func setUpCodex(c *client, servers []server, model string) {
	// The launcher from npm would add Node's start to every figure.
	launcher, _ := filepath.EvalSymlinks(c.program) // LookPath has found it.
	native, _ := filepath.Glob(filepath.Join(filepath.Dir(launcher), "../../codex-linux-*/vendor/*/bin/codex"))
	if native != nil {
		c.program = native[0]
	}
	lines := []string{
		`model = "test"`,
		`model_provider = "local"`,
		`check_for_update_on_startup = false`,
		`[analytics]`,
		`enabled = false`,
		`[model_providers.local]`,
		`name = "local"`,
		fmt.Sprintf("base_url = %q", model+"/v1"),
		fmt.Sprintf("[projects.%q]", c.project()),
		`trust_level = "trusted"`,
	}
	for _, s := range servers {
		const table = "[mcp_servers.%s]\ncommand = %q\nargs = %s"
		lines = append(lines, fmt.Sprintf(table, s.name, s.command, jsontext.List(s.args)))
		if s.required {
			lines = append(lines, "required = true", "startup_timeout_sec = 60")
		}
	}
	c.files = map[string]string{".codex/config.toml": strings.Join(lines, "\n")}
	c.panel = []string{}
	c.headless = []string{"exec", "--skip-git-repo-check", prompt}
}

const mcporterFile = ".mcporter/mcporter.json"

func setUpMcporter(c *client, servers []server, _ string) {
	c.files = map[string]string{mcporterFile: `{"imports":[],"mcpServers":` + serverMap(servers) + `}`}
	c.list = []string{"list"}
	c.call = []string{"call", "s0." + benchTool, "id=" + benchValue}
}
