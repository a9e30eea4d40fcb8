package mcp

import (
	"net/http"
	"slices"

	"patchbay/auth"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/trust"
)

// BranchHeader marks a branch's requests to this machine, so that a gateway can refuse them. If a gateway's own address
// is among its servers, each of its clients would otherwise open one more.
const BranchHeader = "Patchbay-Branch"

type branchMarker struct {
	next http.RoundTripper
}

func (m branchMarker) RoundTrip(request *http.Request) (*http.Response, error) {
	if auth.IsLoopback(request.URL) {
		request = request.Clone(request.Context())
		request.Header.Set(BranchHeader, "1")
	}
	return m.next.RoundTrip(request)
}

// family links a Hub to its branches. A Hub's lock is always taken before that of one of its branches.
type family struct {
	// trunk is nil unless the Hub is a branch. It never changes.
	trunk *Hub
	// only names the servers that a branch may have, and is empty for all. It never changes.
	only []string

	// The trunk's lock guards the rest, in a branch too.
	branches []*Hub
	// grants are those that the trunk was last given.
	grants []trust.Grant
	// resting means that the branch has no servers for now.
	resting bool
}

// Branch returns a Hub for one client, with connections and local processes of its own, which start on demand.
// It follows h's grants, filters, timeouts and reconnects, writes to h's journals, and ends with h at the latest.
// It has only the named servers, or all if none is named.
func (h *Hub) Branch(only ...string) *Hub {
	opts := h.opts
	opts.OnDemand = true
	opts.Authorize = func(launch config.Launch, next http.RoundTripper) http.RoundTripper {
		return h.opts.Authorize(launch, branchMarker{next: next})
	}
	branch := NewHub(opts)
	branch.family.trunk = h
	branch.family.only = only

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
	for _, state := range h.States() {
		if state.Stats.Calls > 0 && state.Info.PID != 0 {
			h.called.swap(state.Name, calledProcess{pid: state.Info.PID, stoppedByRest: true})
		}
	}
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
	if only := branch.family.only; len(only) > 0 {
		isLeftOut := func(grant trust.Grant) bool { return !slices.Contains(only, grant.Spec().Name) }
		grants = slices.DeleteFunc(slices.Clone(grants), isLeftOut)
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
