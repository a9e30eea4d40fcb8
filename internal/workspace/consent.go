package workspace

import (
	"fmt"
	"maps"

	"patchbay/mcp/config"
	"patchbay/trust"
)

// AllowOnce lets entries, as the person was shown them, run until patchbay quits.
func (w *Workspace) AllowOnce(entries []config.Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range entries {
		if source := w.policy.DeniedBy(entry.Name); source != "" {
			return fmt.Errorf("%q is denied by %s; allow it for this project, or revoke the denial first", entry.Name, source)
		}
	}
	w.policy = w.policy.WithOnce(entries)
	w.replan()
	return nil
}

// Allow saves approvals for entries, as the person was shown them.
func (w *Workspace) Allow(entries []config.Entry) error {
	defer w.Reload()
	policy := w.Policy()
	if err := policy.Allow(w.Home, entries); err != nil || policy.EnabledByVariable() == nil {
		return err
	}
	// The variable has saved approvals ignored, and the person has just asked for these to run.
	w.Reload()
	return w.AllowOnce(entries)
}

// Deny refuses names in every project.
func (w *Workspace) Deny(names []string) error {
	defer w.Reload()
	return trust.Deny(w.Home, names)
}

// Revoke withdraws the person's own decisions. A server that loses its approval stops.
func (w *Workspace) Revoke(decisions []trust.Decision) error {
	defer w.Reload()
	w.mu.Lock()
	w.policy.Once = maps.Clone(w.policy.Once)
	for _, decision := range decisions {
		if w.policy.Project.Owns(decision.Approval) {
			delete(w.policy.Once, decision.Name)
		}
	}
	w.mu.Unlock()
	return trust.Revoke(w.Home, decisions)
}

// AllowTool lets the agent call a tool unasked in this project, for as long as it has that identity.
func (w *Workspace) AllowTool(name, identity string) error {
	defer w.Reload()
	return trust.AllowTool(w.Home, trust.ToolApproval{Project: w.Sources.Project, Tool: name, Identity: identity})
}

// Policy is the settings and decisions in force now.
func (w *Workspace) Policy() trust.Policy {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.policy
}

// ReviewOf prepares the review of the project's entry of a name, whether or not it is allowed.
func (s *Snapshot) ReviewOf(name string) (trust.Review, error) {
	server, err := s.Find(name)
	switch {
	case err != nil:
		return trust.Review{}, err
	case server.Review != nil:
		return *server.Review, nil
	case !s.Policy.Governs(server.Entry):
		return trust.Review{}, fmt.Errorf("server %q is your own, from %s, and needs no approval", name, server.Entry.Path)
	}
	return s.Policy.Review(server.Entry, trust.Verdict{Rule: server.Rule}, false), server.Entry.Err
}
