package files_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"patchbay/internal/agent/files"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

// fixture is the file tools in a small project, with links that lead into it and out of it.
type fixture struct {
	*World
	files.Files
	// Guard is what the tools are given, for a test to change.
	Guard *files.Guard
}

func newFixture(t testing.TB, root string, rules ...files.Rule) fixture {
	w := NewWorld(t)
	for name, text := range map[string]string{
		"a.txt":             "needle\r\ntwo\r\n",
		".env":              "needle",
		"secrets/key":       "needle",
		"secrets/public/ok": "needle",
		"agent/agent.toml":  "",
	} {
		w.Write(Project+"/"+name, text)
	}
	w.Write(DotEnv, "needle")
	w.Write("outside", "needle")
	for link, target := range map[string]string{
		"to-env":     ".env",
		"to-secrets": "secrets",
		"out":        w.Path("outside"),
		"dangling":   ".git/hooks/pre-commit",
	} {
		Must(t, os.Symlink(target, w.Path(Project+"/"+link)))
	}
	guard := &files.Guard{
		Rules:   rules,
		Hidden:  []string{w.Home().Dir},
		Home:    w.Path("home"),
		Frozen:  w.Path(Project + "/agent"),
		Configs: []string{w.Path(Project + "/servers.json")},
	}
	openRoot := func(context.Context) (string, func(), error) { return w.Path(root), func() {}, nil }
	currentGuard := func() files.Guard { return *guard }
	return fixture{World: w, Files: files.Files{Root: openRoot, Guard: currentGuard}, Guard: guard}
}

// newMemory returns an empty memory in a real database.
func (f fixture) newMemory() *files.Memory {
	store, err := threads.Open(Context(f.T), f.Path("threads.db"))
	Must(f.T, err)
	f.T.Cleanup(func() { store.Close() })
	return &files.Memory{Memory: store.Memory("agent"), Secrets: &redact.Redactor{}}
}

// find splits a call, which is a tool's name, a space and the arguments.
func (f fixture) find(call string) (*tools.Tool, string) {
	name, arguments, _ := strings.Cut(call, " ")
	tool, err := tools.Set{Own: f.Tools()}.Find(name)
	Must(f.T, err)
	return tool, arguments
}

func (f fixture) run(call string) string {
	tool, arguments := f.find(call)
	return tool.Run(Context(f.T), tools.Call{Arguments: arguments}).Text
}

func (f fixture) inspect(call string) tools.Effect {
	tool, arguments := f.find(call)
	return tool.Inspect(Context(f.T), arguments)
}

// found returns the result of a search, without its notes on what it has skipped.
func (f fixture) found(call string) string {
	lines, _, _ := strings.Cut(f.run(call), "\n[")
	return lines
}

// expect checks what the guard makes of calls. Each key is a tool's name, a space and a path.
func (f fixture) expect(outcomes map[string]string) {
	f.T.Helper()
	for call, want := range outcomes {
		name, path, _ := strings.Cut(call, " ")
		effect := f.inspect(name + ` {"path":"` + path + `"}`)
		if got := outcomeOf(effect); got != want {
			f.T.Errorf("%s: %s, want %s", call, got, want)
		}
	}
}

func outcomeOf(effect tools.Effect) string {
	switch {
	case effect.Denied != "":
		return "denied"
	case effect.Interrupt != "":
		return "asks"
	case effect.Protected != "":
		return "protected"
	}
	return "passes"
}
