package mcp

import (
	"slices"

	"patchbay/mcp/journal"
	"patchbay/trust"
)

// family links a Hub to its branches. A Hub's lock is always taken before that of one of its branches.
type family struct {
	// trunk is nil unless the Hub is a branch. It never changes.
	trunk *Hub

	// The trunk's lock guards the rest, in a branch too.
	branches []*Hub
	// grants are those that the trunk was last given.
	grants []trust.Grant
	// resting means that the branch has no servers for now.
	resting bool
}

// Branch returns a Hub for one client, with connections and local processes of its own, which start on demand.
// It follows h's grants, filters, timeouts and reconnects, writes to h's journals, and ends with h at the latest.
func (h *Hub) Branch() *Hub {
	opts := h.opts
	opts.OnDemand = true
	branch := NewHub(opts)
	branch.family.trunk = h

	h.mu.Lock()
	defer h.mu.Unlock()
	h.family.branches = append(h.family.branches, branch)
	h.updateBranch(branch)
	return branch
}

// Branches returns the Hub's branches that are not closed, oldest first.
func (h *Hub) Branches() []*Hub {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.family.branches)
}

// Rest stops all the servers of a branch, and does not wait for them.
func (h *Hub) Rest() {
	h.setResting(true)
}

// Resume gives a branch that rests its servers back, as they would be in a new branch.
func (h *Hub) Resume() {
	h.setResting(false)
}

// IsResting reports whether the Hub is a branch that rests. Changed fires when that changes.
func (h *Hub) IsResting() bool {
	trunk := h.family.trunk
	if trunk == nil {
		return false
	}
	trunk.mu.Lock()
	defer trunk.mu.Unlock()
	return h.family.resting
}

func (h *Hub) setResting(resting bool) {
	trunk := h.family.trunk
	trunk.mu.Lock()
	defer trunk.mu.Unlock()
	h.family.resting = resting
	trunk.updateBranch(h)
}

// updateBranches passes on the grants that the Hub has just applied. The caller has locked h.mu.
func (h *Hub) updateBranches(grants []trust.Grant) {
	h.family.grants = grants
	for _, branch := range h.family.branches {
		h.updateBranch(branch)
	}
}

// updateBranch gives one branch the servers that it should have. The caller has locked h.mu.
func (h *Hub) updateBranch(branch *Hub) {
	grants := h.family.grants
	if h.closed || branch.family.resting {
		grants = nil
	}
	branch.Apply(grants, h.timeouts)
}

// journalInTrunk returns the journal that a new server of a branch writes to, and nil in any other Hub.
// Only updateBranch gives a branch servers, so the trunk is locked.
func (h *Hub) journalInTrunk(name string) *journal.Journal {
	if h.family.trunk == nil {
		return nil
	}
	for _, s := range h.family.trunk.servers {
		if s.name == name {
			return s.journal
		}
	}
	return nil
}

// reconnectBranches lets a new login, a changed variable or an edited source reach every client.
func (h *Hub) reconnectBranches(name string) {
	for _, branch := range h.Branches() {
		branch.Reconnect(name)
	}
}

// closeFamily ends the links of a Hub whose own servers are gone. A branch leaves its trunk only now, so that closing
// the trunk waits for it.
func (h *Hub) closeFamily() {
	branches := h.Branches()
	// Their servers all stop together, and not one branch after another.
	for _, branch := range branches {
		branch.Rest()
	}
	for _, branch := range branches {
		branch.Close()
	}
	trunk := h.family.trunk
	if trunk == nil {
		return
	}
	trunk.mu.Lock()
	defer trunk.mu.Unlock()
	trunk.family.branches = slices.DeleteFunc(trunk.family.branches, func(branch *Hub) bool { return branch == h })
}
