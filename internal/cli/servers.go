package cli

import (
	"context"
	"fmt"

	"patchbay/internal/workspace"
	"patchbay/mcp"
)

// snapshotter reads the present state of the servers. The workspace is one.
type snapshotter interface {
	Snapshot() *workspace.Snapshot
}

// starter starts servers. The workspace is one.
type starter interface {
	snapshotter
	Start(names ...string)
	Connect(ctx context.Context, name string) (*workspace.Server, error)
}

// settler waits until every server has connected or failed. The Hub is one.
type settler interface {
	Settle(ctx context.Context) error
}

// commandCaller is who the traffic log says made a command's requests.
func commandCaller() mcp.Caller {
	return mcp.Caller{Label: "command"}
}

// serverSet is the person's servers, for a command that starts some and waits for them.
type serverSet struct {
	starter
	hub settler
}

func serversOf(work *workspace.Workspace) serverSet {
	return serverSet{starter: work, hub: work.Hub}
}

// settle waits until each server that was started has connected or failed, and returns the state then.
func (s serverSet) settle(ctx context.Context) (*workspace.Snapshot, error) {
	if err := s.hub.Settle(ctx); err != nil {
		return nil, err
	}
	return s.Snapshot(), nil
}

// connectAll starts every server that is allowed, and waits for each to connect or fail.
func (s serverSet) connectAll(ctx context.Context) (*workspace.Snapshot, error) {
	s.Start()
	return s.settle(ctx)
}

// connected is the outcome of connectOneOrAll.
type connected struct {
	working []*workspace.Server
	// someFailed means that the command prints what it has, and then fails.
	someFailed bool
}

// connectOneOrAll connects the server that args names, and fails if it does not work. With no argument it connects
// them all, and warns of those that do not work.
func (s serverSet) connectOneOrAll(ctx context.Context, console *console, args []string) (connected, error) {
	if len(args) > 0 {
		server, err := s.Connect(ctx, args[0])
		if err != nil {
			return connected{}, err
		}
		return connected{working: []*workspace.Server{server}}, nil
	}

	snapshot, err := s.connectAll(ctx)
	if err != nil {
		return connected{}, err
	}
	outcome := connected{someFailed: hasFailures(snapshot)}
	for _, server := range snapshot.Servers {
		if server.Status == mcp.OK {
			outcome.working = append(outcome.working, server)
		} else {
			console.warn("%v", server.Unavailable())
		}
	}
	return outcome, nil
}

// hasFailures reports whether something that should work does not. A server that is untrusted or switched off is
// no failure.
func hasFailures(snapshot *workspace.Snapshot) bool {
	return snapshot.Count(mcp.Failed) > 0 || snapshot.Count(mcp.Unauthenticated) > 0 || len(snapshot.Problems) > 0
}

// warnOfFiles prints the faults in the config files and the settings.
func warnOfFiles(console *console, snapshot *workspace.Snapshot) {
	for _, problem := range snapshot.Problems {
		console.warn("%s", problem)
	}
	for _, warning := range snapshot.Policy.Settings.Warnings {
		console.warn("warning: %s", warning)
	}
}

func warnOfServer(console *console, name string, warnings []string) {
	for _, warning := range warnings {
		console.warn("warning: %s: %s", name, warning)
	}
}

// reportAgentServers says which servers an agent has, and which it must do without.
func reportAgentServers(console *console, snapshot *workspace.Snapshot) {
	warnOfFiles(console, snapshot)
	console.warn("%s", snapshot.Banner())
	for _, server := range snapshot.Servers {
		if server.Status != mcp.OK {
			console.warn("Skipped %s (%s): %s", server.Name, server.Status, server.Headline())
		}
		warnOfServer(console, server.Name, server.Catalog.Warnings)
		warnOfServer(console, server.Name, server.SharingNotices())
	}
}

// checkRequired fails unless each server that --require names works.
func checkRequired(snapshot *workspace.Snapshot, names []string) error {
	for _, name := range names {
		server, err := snapshot.Find(name)
		if err == nil {
			err = server.Unavailable()
		}
		if err != nil {
			return fmt.Errorf("--require %s: %w", name, err)
		}
	}
	return nil
}
