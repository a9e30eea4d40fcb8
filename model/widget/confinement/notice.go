package confinement

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/denial"
	"patchbay/mcp/journal"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
	"patchbay/ui/views"
)

// Hub is what is needed of the Hub. Its method only reads memory.
type Hub interface {
	Complaints(server string) journal.Complaints
}

func evidenceOf(hub Hub, server *workspace.Server, home settings.Home) denial.Evidence {
	evidence := denial.Evidence{
		Complaints: hub.Complaints(server.Name),
		Entry:      server.Entry,
		Home:       home,
		Reason:     server.Reason,
		Dir:        server.Dir,
	}
	// Until the server has restarted, its complaints are of grants that it no longer has.
	policy := evidence.Complaints.Policy
	if policy == nil || !policy.Grants.Equal(server.Entry.Confinement.Grants) {
		return denial.Evidence{}
	}
	return evidence
}

// version tells whether there is new evidence.
type version struct {
	policy     *confine.Policy
	complaints int
	reason     string
	since      time.Time
}

// searched brings the denials that were found in the evidence.
type searched struct {
	version       version
	denials       []denial.Denial
	missesNetwork bool
}

// Notice is the part of a screen that tells what a confined server was refused. Its zero value is empty.
type Notice struct {
	server *workspace.Server
	home   settings.Home
	since  time.Time

	isSearching bool
	latest      searched
	dismissed   []denial.Grant
}

// StartAt leaves out the paths that were refused before a moment.
func (n *Notice) StartAt(moment time.Time) {
	n.since = moment
	n.latest = searched{}
}

// Refresh takes the latest state of a server.
func (n *Notice) Refresh(services Services, snapshot *workspace.Snapshot, name string) screen.Effects {
	// A server that is gone has been refused nothing.
	n.server, _ = snapshot.Find(name)
	n.home = snapshot.Sources.Home
	return n.search(services.Hub)
}

// Update takes a message, and reports whether it was one of the notice's.
func (n *Notice) Update(services Services, msg tea.Msg) (effects screen.Effects, taken bool) {
	switch msg := msg.(type) {
	case searched:
		n.isSearching = false
		n.latest = msg
		return n.search(services.Hub), true
	case dismissed:
		n.dismissed = slices.Clip(n.dismissed)
		for _, refusal := range msg.denials {
			n.dismissed = append(n.dismissed, refusal.Grant)
		}
		return nil, true
	}
	return nil, false
}

// search starts a search if there is new evidence. Only one runs at a time, however much the server complains.
func (n *Notice) search(hub Hub) screen.Effects {
	if n.server == nil || !n.server.Entry.Confinement.On {
		n.latest = searched{}
		return nil
	}
	evidence := evidenceOf(hub, n.server, n.home)
	evidence.Since = n.since
	complaints := evidence.Complaints
	now := version{policy: complaints.Policy, complaints: complaints.Count(), reason: evidence.Reason, since: n.since}
	if now.policy == nil || now.since != n.latest.version.since {
		n.latest.denials = nil
		n.latest.missesNetwork = false
	}
	if now == n.latest.version || n.isSearching {
		return nil
	}
	n.isSearching = true
	return screen.Run(func() tea.Msg {
		return searched{version: now, denials: denial.Find(evidence), missesNetwork: denial.MissesNetwork(evidence)}
	})
}

func (n Notice) denials() []denial.Denial {
	isDismissed := func(refusal denial.Denial) bool { return slices.Contains(n.dismissed, refusal.Grant) }
	return slices.DeleteFunc(slices.Clone(n.latest.denials), isDismissed)
}

// Keys lists the key that grants what was refused, if the server is confined.
func (n Notice) Keys() []keys.Shortcut {
	if n.server == nil || !n.server.Entry.Confinement.On {
		return nil
	}
	const nothing = "No refused path or host is known. To add a grant yourself, press b on the server."
	return []keys.Shortcut{keys.Widen.Shown().OnlyIf(len(n.denials()) > 0, nothing)}
}

// Open asks for the dialog that grants what the notice shows.
func (n Notice) Open(services Services) screen.Effects {
	return screen.Send(screen.Open{Dialog: mend(services, n.server, n.denials())})
}

// Lines draws the latest denial in one row, and the key that grants it in another. The dialog shows each in full.
func (n Notice) Lines(width int) []ui.Line {
	denials := n.denials()
	if len(denials) == 0 {
		return n.networkLines(width)
	}
	grant := denials[0].Grant
	target := views.GrantTarget(grant, n.home)
	refusal := ui.Line{ui.Warn("! Confined: "), ui.Text("it may not " + grant.Verb() + " "), target}
	advice := "  Press w to grant that and restart it."
	if others := len(denials) - 1; others > 0 {
		advice = "  Press w to grant that, or " + ui.Count(others, "other refusal") + ", and restart it."
	}
	return noticeLines(refusal, advice, width)
}

// networkLines cannot be dismissed, so it is drawn only beside a failed call or start.
func (n Notice) networkLines(width int) []ui.Line {
	if n.server == nil || !n.latest.missesNetwork {
		return nil
	}
	isAboutACall := !n.since.IsZero()
	if !isAboutACall && n.server.Status != mcp.Failed {
		return nil
	}
	refusal := ui.Line{ui.Warn("! Confined: "), ui.Text("it has no network")}
	return noticeLines(refusal, "  To grant it a host, press b on the server.", width)
}

func noticeLines(refusal ui.Line, advice string, width int) []ui.Line {
	room := width - ui.Margin - 1
	return ui.Indent([]ui.Line{refusal.Truncate(room), ui.Line{ui.Muted(advice)}.Truncate(room)}, ui.Margin)
}
