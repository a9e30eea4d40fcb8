package workspace

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// Snapshot is everything at one moment. It is never changed once taken.
type Snapshot struct {
	Servers []*Server
	Files   []config.File
	Policy  trust.Policy
	// Problems are faults in whole files, which belong to no server.
	Problems  []string
	Questions []*mcp.Waiting
}

// Server is one name, whether or not it runs.
type Server struct {
	*mcp.State
	Entry config.Entry
	Rule  trust.Rule
	// Review is of a project's entry of this name that may not start.
	Review   *trust.Review
	Warnings []string
	// Drifts holds the tools that changed and have not been accepted, by name.
	Drifts map[string]trust.Drift
	// FilterForRun means that the filter in use is not the file's.
	FilterForRun bool
	// Login says how the login in use is stored, and is "" if there is none.
	Login string
}

// Snapshot takes one.
func (w *Workspace) Snapshot() *Snapshot {
	w.mu.Lock()
	snapshot := &Snapshot{Files: w.files, Policy: w.policy, Problems: w.problems, Questions: w.inbox.Waiting()}
	if w.watchErr != nil {
		snapshot.Problems = append(slices.Clip(w.problems), w.watchErr.Error())
	}
	states := map[string]*mcp.State{}
	for _, state := range w.States() {
		states[state.Name] = state
	}
	for _, s := range w.slots {
		server := &Server{State: s.idle, Entry: s.entry, Rule: s.verdict.Rule, Review: s.review}
		if server.State == nil {
			server.State = states[s.entry.Name]
		}
		if server.State == nil {
			server.State = &mcp.State{Name: s.entry.Name, Status: mcp.Connecting, Catalog: &mcp.Catalog{Filter: s.entry.Filter}}
		}
		_, server.FilterForRun = w.filters[s.entry.Name]
		if s.idle == nil && s.entry.Remote() {
			server.Login = w.logins.Where(s.entry.Name)
		}
		server.Warnings = slices.Concat(s.warnings, server.Catalog.Warnings)
		snapshot.Servers = append(snapshot.Servers, server)
	}
	w.mu.Unlock()
	w.drifts.mark(w.Home, snapshot.Servers)
	return snapshot
}

// Find returns a server, or says which there are.
func (s *Snapshot) Find(name string) (*Server, error) {
	for _, server := range s.Servers {
		if server.Name == name {
			return server, nil
		}
	}
	return nil, unknownServer(name, s.Servers)
}

// Count is the number of servers with a status.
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
		count, tokens = count+len(server.Catalog.Enabled), tokens+server.Catalog.Tokens
	}
	return count, tokens
}

// Banner says how many tools are loaded.
func (s *Snapshot) Banner() string {
	if count, _ := s.Tools(); count != 1 {
		return fmt.Sprintf("✓ Loaded %d MCP tools", count)
	}
	return "✓ Loaded 1 MCP tool"
}

// Unavailable says why the server cannot be used, and is nil if it can.
func (s *Server) Unavailable() error {
	if s.Status == mcp.OK {
		return nil
	}
	return &mcp.UnavailableError{Server: s.Name, Status: s.Status, Reason: s.Reason}
}

// Headline is the first line of the reason for the server's status.
func (s *Server) Headline() string {
	headline, _, _ := strings.Cut(s.Reason, "\n")
	return headline
}

// Transport is the one in use, or else the one configured.
func (s *Server) Transport() config.Transport {
	if s.Status == mcp.OK {
		return s.Info.Transport
	}
	return s.Entry.Transport
}

// ReadOnly reports whether a tool may be called, and counts as read-only.
func (s *Server) ReadOnly(name string) bool {
	definition, err := s.Catalog.Find(s.Name, name)
	return err == nil && s.CountsAsReadOnly(definition)
}

// CountsAsReadOnly is false for a claim that the tool has made since the person last accepted it.
func (s *Server) CountsAsReadOnly(definition tool.Definition) bool {
	drift, drifted := s.Drifts[definition.Name]
	return definition.ReadOnly && (!drifted || drift.WasReadOnly)
}
