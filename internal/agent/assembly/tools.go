package assembly

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"patchbay/internal/agent/cmdline"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
)

// toolsFor returns the tools that a thread has now. The agent asks again at each step.
func (a *Assembly) toolsFor(thread threads.Thread) (tools.Set, error) {
	a.learnSecrets()
	builtIn, err := a.builtInTools(thread)
	if err != nil {
		return tools.Set{}, err
	}
	set := tools.Set{
		Own:     slices.Concat(builtIn, a.refusingMasks(a.authored)),
		Servers: a.serverTools(),
	}
	a.markLapsed(set.Own)
	for _, server := range set.Servers {
		a.markLapsed(server.Tools)
	}
	return set, a.checkAuthoredNames(set.Servers)
}

// markLapsed marks the tools that have changed since the person allowed them always.
func (a *Assembly) markLapsed(candidates []tools.Tool) {
	policy := a.work.Policy()
	for i, tool := range candidates {
		approved := policy.ApprovedIdentity(tool.Name)
		candidates[i].Lapsed = approved != "" && tool.Identity != nil && tool.Identity() != approved
	}
}

// learnSecrets tells the redactor of the secrets that a tool could print: the key of every provider, and what the
// folder gives to other programs. It runs at each step, since the person's .env may have changed.
func (a *Assembly) learnSecrets() {
	current := a.settings()
	a.folder.MaskSecrets(current, a.work.Secrets)

	// A key in .env is still a secret when the shell sets another value under the same name. Faults in the file
	// are ignored here, since the settings report them.
	text, _ := textfile.Read(a.work.Home.EnvFile())
	current.Env.Vars, _ = settings.ParseDotenv(text, a.work.Home.Shell)
	llm.MaskKeys(current, a.work.Secrets)
}

// builtInTools returns the file tools and the command tool, as far as the agent has somewhere to use them.
func (a *Assembly) builtInTools(thread threads.Thread) ([]tools.Tool, error) {
	memory, err := a.openMemory()
	if err != nil {
		return nil, err
	}
	access := files.Files{
		Memory:  memory,
		Guard:   func() files.Guard { return files.Guard{Rules: a.folder.Permissions, Sandboxed: true} },
		Secrets: a.work.Secrets,
	}
	switch {
	case a.sandboxes != nil:
		return a.sandboxTools(access, a.sandboxes.Name(thread)), nil
	case a.worksOnHost():
		return a.hostTools(access), nil
	case memory != nil:
		return access.Tools(), nil
	}
	return nil, nil
}

// sandboxTools returns tools that work in the sandbox of a name.
func (a *Assembly) sandboxTools(access files.Files, name string) []tools.Tool {
	access.Mount = sandbox.Mount
	access.Root = func(ctx context.Context) (string, func(), error) {
		return a.sandboxes.Use(ctx, name)
	}
	shell := func(ctx context.Context, command string) (string, error) {
		return a.sandboxes.Execute(ctx, name, command)
	}
	return append(access.Tools(), a.commandTool(shell, "in the sandbox"))
}

// commandTool returns the tool that runs commands in a shell. The model is told where they run.
func (a *Assembly) commandTool(shell tools.Shell, where string) tools.Tool {
	tool := tools.ExecuteTool(shell, where, a.work.Secrets)
	// On Windows a command goes to PowerShell, which reads a line by other rules.
	tool.POSIXShell = runtime.GOOS != "windows"
	reason := a.whyCommandsAsk()
	tool.Inspect = func(context.Context, string) tools.Effect {
		return tools.Effect{Protected: reason, EvenInYolo: reason != ""}
	}
	// A command can write any file, so it is held to the file tools' rule, under which any mask counts.
	return tools.RefusingMasks(tool, redact.FindMasks)
}

// savedCommands skips a pattern that it cannot read, which then allows nothing.
func (a *Assembly) savedCommands() []cmdline.Pattern {
	var patterns []cmdline.Pattern
	for _, text := range a.work.Policy().AllowedCommands() {
		if pattern, err := cmdline.ParsePattern(text); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// whyCommandsAsk says why every command needs a person's approval, in any mode. It returns "" if none does.
func (a *Assembly) whyCommandsAsk() string {
	if err := a.settings().CheckUnaskedCommand(); err != nil {
		return err.Error()
	}
	if a.folder.Denies() {
		return "the agent's permissions cannot bind a command"
	}
	return ""
}

func (a *Assembly) serverTools() []tools.Server {
	servers := tools.Servers(a.work.Snapshot(), a.hub, tools.BuiltIn())
	for i := range servers {
		servers[i].Tools = a.refusingMasks(servers[i].Tools)
	}
	return servers
}

// refusingMasks returns a copy of the tools, in which those that change something refuse a known secret's mask.
func (a *Assembly) refusingMasks(original []tools.Tool) []tools.Tool {
	guarded := slices.Clone(original)
	for i, tool := range guarded {
		if !tool.ReadOnly {
			guarded[i] = tools.RefusingMasks(tool, a.work.Secrets.MasksIn)
		}
	}
	return guarded
}

// checkAuthoredNames refuses a tool of the folder that would hide a server's tool.
func (a *Assembly) checkAuthoredNames(servers []tools.Server) error {
	ofServers := tools.Set{Servers: servers}
	for _, tool := range a.authored {
		if other, err := ofServers.Find(tool.Name); err == nil {
			return fmt.Errorf("the agent's tool %s has the name of a tool of the server %s; rename it in agent.toml",
				tool.Name, other.Server)
		}
	}
	return nil
}
