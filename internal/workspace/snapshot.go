package workspace

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/trust"
)

// Snapshot is everything at one moment. It is plain data that is never changed, so any goroutine may read it.
type Snapshot struct {
	Sources config.Sources
	Servers []*Server
	Files   []config.File
	Policy  trust.Policy
	// Problems are faults in whole files, which belong to no server.
	Problems []string
	// Questions wait for the person's answer, oldest first.
	Questions []mcp.Waiting
}

// Snapshot returns the present state. It only reads memory, and changes nothing.
func (w *Workspace) Snapshot() *Snapshot {
	if w.trunk != nil {
		return w.trunk.snapshotOf(w.Hub)
	}
	return w.snapshotOf(w.Hub)
}

// snapshotOf joins the plans with the states in a Hub, which is the workspace's own or a branch of that.
func (w *Workspace) snapshotOf(hub *mcp.Hub) *Snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	snapshot := &Snapshot{
		Sources:   w.Sources,
		Files:     w.files,
		Policy:    w.policy,
		Problems:  w.problems,
		Questions: w.Questions.Waiting(),
	}
	if w.watchErr != nil {
		snapshot.Problems = append(slices.Clip(w.problems), w.watchErr.Error())
	}
	running := map[string]*mcp.State{}
	for _, state := range hub.States() {
		running[state.Name] = state
	}
	for _, plan := range w.plans {
		snapshot.Servers = append(snapshot.Servers, w.describe(plan, running[plan.entry.Name]))
	}
	return snapshot
}

// describe joins a server's plan with its state in the Hub, which is nil if the Hub does not have it.
func (w *Workspace) describe(plan serverPlan, state *mcp.State) *Server {
	if !plan.runs() {
		state = plan.idle
	} else if state == nil {
		state = emptyState(plan.entry, mcp.Connecting)
	}
	_, hasRunFilter := w.runFilters[plan.entry.Name]
	server := &Server{
		State:        state,
		Entry:        plan.entry,
		Rule:         plan.verdict.Rule,
		Allowed:      plan.runs(),
		Review:       plan.review,
		Warnings:     slices.Concat(plan.warnings, state.Catalog.Warnings),
		FilterForRun: hasRunFilter,
	}
	if plan.runs() && plan.entry.Remote() {
		server.Login = w.tokens.DescribeStorage(plan.entry.Name)
	}
	return server
}

// Find returns a server. If there is none of that name, the error says which there are.
func (s *Snapshot) Find(name string) (*Server, error) {
	for _, server := range s.Servers {
		if server.Name == name {
			return server, nil
		}
	}
	unknown := &UnknownServerError{Name: name}
	for _, server := range s.Servers {
		unknown.others = append(unknown.others, server.Name)
	}
	return nil, unknown
}

// UnknownServerError is a name that no server has.
type UnknownServerError struct {
	Name   string
	others []string
}

func (e *UnknownServerError) Error() string {
	if len(e.others) == 0 {
		const advice = "add one with `patchbay mcp add`, or see `patchbay mcp config`"
		return fmt.Sprintf("there is no server %q, nor any other; %s", e.Name, advice)
	}
	return fmt.Sprintf("there is no server %q; the servers are %s", e.Name, strings.Join(e.others, ", "))
}

// Count returns the number of servers that have a status.
func (s *Snapshot) Count(status mcp.Status) int {
	count := 0
	for _, server := range s.Servers {
		if server.Status == status {
			count++
		}
	}
	return count
}

// Tools counts the enabled tools, and estimates their tokens.
func (s *Snapshot) Tools() (count, tokens int) {
	for _, server := range s.Servers {
		count += len(server.Catalog.Enabled)
		tokens += server.Catalog.Tokens
	}
	return count, tokens
}

// Banner says how many tools are loaded. It has a check mark only if some are.
func (s *Snapshot) Banner() string {
	count, _ := s.Tools()
	switch count {
	case 0:
		return "Loaded 0 MCP tools"
	case 1:
		return "✓ Loaded 1 MCP tool"
	}
	return fmt.Sprintf("✓ Loaded %d MCP tools", count)
}

// OwnServerError refuses to review a server that is not a project's.
type OwnServerError struct {
	name, path string
}

func (e *OwnServerError) Error() string {
	return fmt.Sprintf("server %q is your own, from %s, and needs no approval", e.name, e.path)
}

// ReviewOf prepares the review of the project's entry of a name, whether or not it is allowed already.
func (s *Snapshot) ReviewOf(name string) (trust.Review, error) {
	server, err := s.Find(name)
	switch {
	case err != nil:
		return trust.Review{}, err
	case server.Review != nil:
		return *server.Review, nil
	case !s.Policy.Governs(server.Entry):
		return trust.Review{}, &OwnServerError{name: name, path: server.Entry.Path}
	default:
		return s.Policy.Review(server.Entry, trust.Verdict{Rule: server.Rule}, false), server.Entry.Err
	}
}
