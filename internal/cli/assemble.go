package cli

import (
	"cmp"
	"context"
	"sync"

	"patchbay/internal/agent"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/home"
	"patchbay/internal/workspace"
)

// assembly is an agent with the parts that it was put together from.
type assembly struct {
	*agent.Agent
	w *workspace.Workspace
	// root and shell are nil where the agent has no files, or runs no commands.
	root  func(thread string) files.Files
	shell func() tools.Tool

	mu    sync.Mutex
	store *threads.Store
}

func defaultStore(h home.Home) string { return h.State("threads.db") }

// assemble builds the agent. It opens nothing until a run needs it.
func (a *app) assemble(w *workspace.Workspace, store string) (*assembly, error) {
	s := &assembly{w: w}
	settings := func() home.Settings { return w.Policy().Settings }
	s.Agent = &agent.Agent{
		Instructions: "The project is " + w.Sources.Project + ". Paths start there.",
		Model:        func() string { return cmp.Or(a.run.model, settings().Models.Default) },
		Store:        func() (*threads.Store, error) { return s.openStore(cmp.Or(store, defaultStore(w.Home))) },
		Settings:     func() home.Models { return settings().Models },
		Open:         func(name string) (llm.Model, error) { return llm.Open(settings(), w.Secrets, name) },
		Tools:        s.box,
		Policy:       agent.Policy{Always: func(tool, identity string) bool { return w.Policy().AlwaysAllows(tool, identity) }},
	}
	s.root = func(string) files.Files {
		return files.Files{Root: func(context.Context) (string, func(), error) { return w.Sources.Project, func() {}, nil }, Guard: s.hostGuard()}
	}
	s.shell = func() tools.Tool {
		now := settings()
		return tools.ExecuteTool(tools.HostShell(w.Watchdog, w.Sources.Project, w.Home.Shell, llm.KeyVariables(now), now.ToolTimeout), "in the project root")
	}
	return s, nil
}

func (s *assembly) openStore(location string) (_ *threads.Store, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		s.store, err = threads.Open(context.Background(), location)
	}
	return s.store, err
}

func (s *assembly) hostGuard() files.Guard {
	snapshot := s.w.Snapshot()
	guard := files.Guard{Hidden: s.w.Home.Dir, Home: s.w.Home.User}
	for _, file := range snapshot.Files {
		guard.Configs = append(guard.Configs, file.Path)
	}
	for _, server := range snapshot.Servers {
		if server.Journal != nil && server.Entry.EnvFile != "" {
			guard.Secrets = append(guard.Secrets, server.Entry.EnvFilePath(snapshot.Policy.Settings.Env))
		}
	}
	return guard
}

func (s *assembly) box(thread string) (tools.Box, error) {
	own := append(s.root(thread).Tools(), s.shell())
	return tools.Box{Own: own, Servers: tools.Servers(s.w, tools.BuiltIn())}, nil
}

// close waits for the runs, whose context must have ended.
func (s *assembly) close() {
	if s.Wait(); s.store != nil {
		s.store.Close()
	}
}
