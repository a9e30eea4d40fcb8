// Package assembly puts an agent together from a workspace and, if there is one, an agent folder.
//
// The agent loop is given everything that it uses, and this package decides what that is: the instructions, the
// thread store, the sandbox, the middleware (programs.go), the tools (tools.go), and what those tools may reach on
// this machine (host.go).
package assembly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"patchbay/internal/agent"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/folder"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

// Kind says whom an agent works for, which decides what it may reach.
type Kind int

const (
	// Served works for callers over HTTP. It gets no files and no commands on the host, and none of the person's
	// standing approvals. It is the zero value, so that forgetting the kind grants nothing.
	Served Kind = iota
	// Personal works for the person at this machine, in the panel or headless. Unless it has a sandbox, its files
	// and commands are in their project.
	Personal
)

// Options describes the agent to put together.
type Options struct {
	Workspace *workspace.Workspace
	Kind      Kind
	// Headless means that a Personal agent runs with no panel.
	Headless bool
	// Folder is nil for the built-in agent.
	Folder *folder.Folder
	// Model comes before the folder's model and the default one. It may be empty.
	Model string
	// Store is the SQLite file or the PostgreSQL address of the threads. If it is empty, DefaultStore applies.
	Store string
}

// Assembly is an agent, with the resources that it uses until Close.
type Assembly struct {
	Agent *agent.Agent
	// StoreLocation is where the threads are kept.
	StoreLocation string

	work *workspace.Workspace
	kind Kind
	hub  namedHub
	// folder is empty, and not nil, for the built-in agent.
	folder *folder.Folder
	// sandboxes is nil for an agent that has no sandbox.
	sandboxes *sandbox.Pool
	// authored holds the tools that the folder defines.
	authored []tools.Tool
	windows  llm.Windows

	// mu guards store, which is nil until something needs it.
	mu    sync.Mutex
	store *threads.Store
}

// DefaultStore returns the file in which threads are kept unless another place is named.
func DefaultStore(home settings.Home) string {
	return home.StatePath("threads.db")
}

// New puts an agent together. It starts no server, and does not open the thread store.
func New(ctx context.Context, opts Options) (*Assembly, error) {
	a := &Assembly{
		StoreLocation: cmp.Or(opts.Store, DefaultStore(opts.Workspace.Home)),
		work:          opts.Workspace,
		kind:          opts.Kind,
		hub:           namedHub{Hub: opts.Workspace.Hub, client: opts.clientName()},
		folder:        cmp.Or(opts.Folder, &folder.Folder{}),
	}
	if a.folder.Sandbox != nil {
		a.sandboxes = a.newSandboxPool()
		if err := a.sandboxes.Check(ctx, a.work.Home.Shell.Get("PATH")); err != nil {
			return nil, fmt.Errorf("this agent has a sandbox, and %w", err)
		}
	}
	a.Agent = a.newAgent(opts.Model)
	a.folder.MaskSecrets(a.settings(), a.work.Secrets)
	if err := a.addPrograms(); err != nil {
		return nil, err
	}
	return a, nil
}

// CheckModel says why the agent's model cannot be used, or returns nil. It contacts no provider.
func (a *Assembly) CheckModel() error {
	_, err := a.openModel(a.Agent.Model())
	return err
}

// Close waits for the agent's runs, whose context must have ended, and then closes the thread store.
func (a *Assembly) Close() {
	a.Agent.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store != nil {
		a.store.Close()
	}
}

func (a *Assembly) newSandboxPool() *sandbox.Pool {
	home := a.work.Home
	return &sandbox.Pool{
		Config:   *a.folder.Sandbox,
		Storage:  sandbox.StorageOf(home, a.folder.ID),
		Watchdog: a.work.Watchdog,
		Private:  []string{home.UserDir, home.Dir, a.folder.Dir, a.work.Sources.Project},
		Store:    a.StoreLocation,
	}
}

func (a *Assembly) newAgent(model string) *agent.Agent {
	built := &agent.Agent{
		ID:           a.folder.ID,
		Instructions: a.instructions(),
		Model:        func() string { return cmp.Or(model, a.folder.Model, a.settings().Models.Default) },
		Store:        a.openStore,
		Settings:     a.settings,
		Open:         a.openModel,
		Tools:        a.toolsFor,
		Ready:        a.checkConnectors,
		Secrets:      a.work.Secrets,
		Sandboxes:    a.sandboxes,
		Policy:       agent.Policy{InterruptOn: a.folder.Interrupts, Quota: a.folder.Limits.Quota()},
	}
	if a.worksOnHost() {
		built.Project = a.work.Sources.Project
		built.Guidance = a.readGuidance
	}
	if a.kind == Personal {
		built.Policy.Always = a.isAlwaysAllowed
	}
	if a.folder.Memory != nil {
		built.Memory = a.readHotMemory
	}
	return built
}

// worksOnHost reports whether the agent's files and commands are in the person's project.
func (a *Assembly) worksOnHost() bool {
	return a.kind == Personal && a.sandboxes == nil
}

// settings returns those that are in force now, since the files can change while the agent runs.
func (a *Assembly) settings() settings.Settings {
	return a.work.Policy().Settings
}

func (a *Assembly) isAlwaysAllowed(tool, identity string) bool {
	return a.work.Policy().AlwaysAllows(tool, identity)
}

func (a *Assembly) openModel(name string) (llm.Model, error) {
	return a.windows.Open(a.settings(), a.work.Secrets, name)
}

const memoryInstructions = "Files under " + files.MemoryDir + "/ last from one conversation to the next, " +
	"and everyone shares them: keep personal data and secrets out. " +
	files.HotMemory + " there is loaded into every run, so keep it short, and put detail in other files."

// instructions tells the model where its files are, and then what the folder has to say.
func (a *Assembly) instructions() string {
	var lines []string
	switch {
	case a.sandboxes != nil:
		lines = append(lines, "Files and commands are in a sandbox, at "+sandbox.Mount+". Paths start there.")
	case a.worksOnHost():
		lines = append(lines, "The project is "+a.work.Sources.Project+". Paths start there.")
	}
	if a.folder.Memory != nil {
		lines = append(lines, memoryInstructions)
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + a.folder.Instructions)
}

// openStore opens the thread store on the first call, and returns the same one afterwards.
func (a *Assembly) openStore() (*threads.Store, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store != nil {
		return a.store, nil
	}
	store, err := threads.Open(context.Background(), a.StoreLocation)
	if err != nil {
		return nil, err
	}
	a.store = store
	return store, nil
}

// openMemory returns nil for an agent that has no memory.
func (a *Assembly) openMemory() (*files.Memory, error) {
	store, err := a.openStore()
	if err != nil {
		return nil, err
	}
	if a.folder.Memory == nil {
		return nil, nil
	}
	return &files.Memory{Memory: store.Memory(a.folder.ID), Secrets: a.work.Secrets}, nil
}

// readHotMemory returns the memory file that every run starts with, or "" if it has not been written yet.
func (a *Assembly) readHotMemory(ctx context.Context) (string, error) {
	memory, err := a.openMemory()
	if err != nil {
		return "", err
	}
	text, err := memory.Read(ctx, files.HotMemory)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// checkConnectors keeps the agent from running while a connector that it requires is down.
func (a *Assembly) checkConnectors(ctx context.Context) error {
	if a.folder.Connectors == nil {
		return nil
	}
	for _, server := range a.work.Snapshot().Servers {
		if !server.Entry.Required || server.Status == mcp.OK {
			continue
		}
		if err := a.awaitConnector(ctx, server); err != nil {
			const format = "%w: the connector %s did not load, and its file has throw_on_load_error. Cause: %w"
			report := fault.Report{Cause: fault.Connector, Detail: server.Name + ": " + mcp.Summary(err)}
			return fault.Mark(fmt.Errorf(format, agent.ErrNotReady, server.Name, err), report)
		}
	}
	return nil
}

// awaitConnector waits for a server that was not working a moment ago, and says why if it still is not.
func (a *Assembly) awaitConnector(ctx context.Context, server *workspace.Server) error {
	err := a.work.Hub.Await(ctx, server.Name)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		return nil
	}
	// The server's own reason says more than the end of the wait does.
	if reason := server.Unavailable(); reason != nil {
		return reason
	}
	return err
}
