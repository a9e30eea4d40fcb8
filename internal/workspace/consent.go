package workspace

import (
	"fmt"
	"maps"

	"patchbay/mcp/config"
	"patchbay/trust"
)

// Consent records which servers and tools the person allows. Each change applies at once. Its methods may block.
type Consent struct {
	w *Workspace
}

// AllowOnce lets entries, as the person was shown them, run until patchbay quits.
func (c *Consent) AllowOnce(entries []config.Entry) error {
	w := c.w
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range entries {
		if source := w.policy.DeniedBy(entry.Name); source != "" {
			const advice = "allow it for this project, or revoke the denial first"
			return fmt.Errorf("%q is denied by %s; %s", entry.Name, source, advice)
		}
	}
	w.policy = w.policy.WithOnce(entries)
	w.replan()
	return nil
}

// Allow saves approvals for entries, as the person was shown them.
func (c *Consent) Allow(entries []config.Entry) error {
	policy := c.w.Policy()
	err := policy.Allow(c.w.Home, entries)
	c.w.Reload()
	if err != nil || policy.EnabledByVariable() == nil {
		return err
	}
	// While that variable is set, saved approvals are ignored. But the person has just asked for these to run.
	return c.AllowOnce(entries)
}

// Deny refuses names in every project.
func (c *Consent) Deny(names []string) error {
	defer c.w.Reload()
	if err := trust.Deny(c.w.Home, names); err != nil {
		return err
	}
	return c.w.stopDenied(names)
}

// Revoke withdraws the person's own approvals and denials. A server that loses its approval stops.
func (c *Consent) Revoke(permissions []trust.Permission) error {
	defer c.w.Reload()
	c.forgetAllowedOnce(permissions)
	if err := trust.Revoke(c.w.Home, permissions); err != nil {
		return err
	}
	return c.w.stopRevoked(permissions)
}

func (c *Consent) forgetAllowedOnce(permissions []trust.Permission) {
	w := c.w
	w.mu.Lock()
	defer w.mu.Unlock()
	// Snapshots share the old map.
	w.policy.Once = maps.Clone(w.policy.Once)
	for _, permission := range permissions {
		if w.policy.Project.Owns(permission.Approval) {
			delete(w.policy.Once, permission.Name)
		}
	}
}

// AllowTool lets the agent call a tool unasked in this project, for as long as the tool has that identity.
func (c *Consent) AllowTool(name, identity string) error {
	defer c.w.Reload()
	approval := trust.ToolApproval{Project: c.w.Sources.Project, Tool: name, Identity: identity}
	return trust.AllowTool(c.w.Home, approval)
}
