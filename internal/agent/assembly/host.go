package assembly

import (
	"context"
	"path/filepath"
	"slices"

	"patchbay/internal/agent/cmdline"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/sys/envvars"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
	"patchbay/mcp/shared"
)

// hostTools returns tools that work in the person's project.
func (a *Assembly) hostTools(access files.Files) []tools.Tool {
	access.Guard = a.hostGuard
	access.Root = a.projectRoot
	execute := a.commandTool(a.hostShell(), "in the project root")
	// What is allowed for good is for the project, so nothing that was agreed to in a sandbox may count there.
	execute.SavedCommands = a.savedCommands
	execute.Project = a.projectForCommands
	return append(access.Tools(), execute)
}

func (a *Assembly) projectRoot(context.Context) (string, func(), error) {
	return a.work.Sources.Project, func() {}, nil
}

func (a *Assembly) projectForCommands() *cmdline.Project {
	dir := a.work.Sources.Project
	return &cmdline.Project{Dir: dir, IsOrdinary: a.hostGuard().OrdinaryIn(dir)}
}

// hostShell runs commands in the project, with the person's environment less the models' keys.
func (a *Assembly) hostShell() tools.Shell {
	current := a.settings()
	keys := envvars.Map{}
	for _, name := range llm.KeyVariables(current) {
		keys.Set(name, current.Env.Get(name))
	}
	env := tools.WithoutKeys(a.work.Home.Shell, keys)
	return tools.HostShell(a.work.Watchdog, a.work.Sources.Project, env, current.ToolTimeout)
}

// hostGuard keeps the file tools out of patchbay's home, and protects the files that hold secrets or decide what
// runs.
func (a *Assembly) hostGuard() files.Guard {
	home := a.work.Home
	mcpConfigs := a.mcpConfigs()

	configPaths := append(foreign.Files(home), home.ManagedFile)
	for _, file := range mcpConfigs {
		configPaths = append(configPaths, file.Path)
	}
	secretPaths := files.SecretFiles(mcpConfigs, home, a.work.Sources.Project, a.settings().Env)
	// These two stay protected even if a link puts them in a folder that holds the whole project.
	secretPaths = append(secretPaths, home.TokenDir(), home.StatePath())

	return files.Guard{
		Rules:   a.folder.Permissions,
		Home:    home.UserDir,
		Hidden:  []string{home.Dir, shared.SpareSocketDir()},
		Frozen:  a.folder.Dir,
		Scratch: []string{home.StatePath("servers"), home.StatePath("confined"), home.StatePath("sandboxes")},
		Configs: configPaths,
		Secrets: secretPaths,
	}
}

// mcpConfigs lists the configs that may name an envFile, whether or not this run uses them.
func (a *Assembly) mcpConfigs() []config.File {
	everywhere := a.work.Sources
	everywhere.None = false
	everywhere.Agent = false
	configs := slices.Concat(a.work.Snapshot().Files, everywhere.Read())

	// Of the other clients, Cursor and VS Code know envFile. Both give their file this name.
	const editorConfig = "mcp.json"
	for _, dir := range []string{".cursor", ".vscode"} {
		path := filepath.Join(everywhere.Project, dir, editorConfig)
		configs = append(configs, config.File{Path: path, Scope: config.Project})
	}
	for _, path := range foreign.Files(a.work.Home) {
		if filepath.Base(path) == editorConfig {
			configs = append(configs, config.File{Path: path, Scope: config.User})
		}
	}
	return configs
}
