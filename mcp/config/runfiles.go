package config

import (
	"path"
	"slices"
	"strings"
)

// RunFiles lists the files and folders from which patchbay or another MCP client learns what to run,
// as they lie in a project or in a home.
func RunFiles() []string {
	return []string{
		".deepagents", ".mcp.json", ".git/config", ".git/hooks",
		".claude.json", ".claude/settings.json", ".claude/settings.local.json",
		".cursor/mcp.json", ".vscode/mcp.json", ".vscode/settings.json", ".vs/mcp.json",
		".gemini/settings.json", ".qwen/settings.json", ".codex/config.toml", ".copilot/mcp-config.json",
		".zed/settings.json", ".config/zed/settings.json", ".codeium/windsurf/mcp_config.json",
		".roo/mcp.json", ".kilocode/mcp.json", ".kiro/settings/mcp.json", ".amazonq/mcp.json", ".junie/mcp/mcp.json",
		".continue/mcpServers", ".continue/config.yaml", "opencode.json", "opencode.jsonc",
	}
}

// DecidesWhatRuns reports whether a path is spelled like a config or like something in one, at any depth.
func DecidesWhatRuns(name string) bool {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		// Windows ignores case, and final dots and spaces.
		parts[i] = strings.ToLower(strings.TrimRight(part, ". "))
	}
	// With a slash at both ends, only whole names match.
	enclosed := "/" + strings.Join(parts, "/") + "/"
	inAnyFolder := []string{".git", "mcp.json", "mcp_config.json", "claude_desktop_config.json"}
	for _, config := range slices.Concat(RunFiles(), inAnyFolder) {
		if strings.Contains(enclosed, "/"+strings.ToLower(config)+"/") {
			return true
		}
	}
	folder, file := path.Split(strings.TrimSuffix(enclosed, "/"))
	isSettings := strings.HasPrefix(file, "settings") && strings.HasSuffix(file, ".json")
	return isSettings && strings.HasSuffix(folder, "/.claude/")
}
