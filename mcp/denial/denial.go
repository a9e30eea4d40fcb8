// Package denial works out what a confined server was refused, and the grant that would mend that.
//
// A refused host is reported by patchbay's own proxy. The kernel tells nobody but the server of a refused path, so
// that is read from the server's errors. A server can write any error that it likes: a Denial is only an offer, which
// the person must see in full and confirm.
package denial

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/reach"
)

const (
	// maxDenials is as many as a person can judge on one screen.
	maxDenials = 4
	// maxMentions bounds the visits to the disk that a server can cause.
	maxMentions = 64
	// maxReplyDepth is deeper than a result nests its texts.
	maxReplyDepth = 6
)

// Denial is something that a server was refused.
type Denial struct {
	// Grant is the narrowest that may mend it.
	Grant Grant
	// Wider lists what the server may need instead, such as the folder of a file.
	Wider []Grant
}

// Evidence is what denials are found in.
type Evidence struct {
	Complaints journal.Complaints
	// Entry and Home tell which registry the server needs.
	Entry config.Entry
	Home  settings.Home
	// Reason says why the server does not run, if it does not.
	Reason string
	// Dir is the server's working directory, at which a relative path starts.
	Dir string
	// Since leaves out the paths of earlier complaints. Hosts stay, since each is reported only once.
	Since time.Time
}

// Find lists the latest denials that a grant can mend, newest first. It looks at the disk.
func Find(evidence Evidence) []Denial {
	policy := evidence.Complaints.Policy
	if policy == nil {
		return nil
	}
	s := search{policy: *policy, dir: evidence.Dir, seen: map[mention]bool{}}
	lines := evidence.Complaints.Lines
	for i := lines.Len - 1; i >= 0 && len(s.found) < maxDenials; i-- {
		line := lines.At(i)
		switch {
		case line.Source == egress.LogSource:
			s.addHost(line.Text)
		case line.Time.Before(evidence.Since):
		case line.Source == journal.ErrorReply:
			s.addReply(gjson.Parse(line.Text), maxReplyDepth)
		default:
			s.addPaths(line.Text)
		}
	}
	s.addPaths(evidence.Reason)
	// With no network there is no proxy to report a host.
	if policy.Grants.IsOffline() && lacksPackage(evidence.Reason) {
		for _, host := range reach.Registries(evidence.Entry, evidence.Home) {
			s.add(Denial{Grant: Grant{Kind: Host, Target: host}})
		}
	}
	return s.found
}

// MissesNetwork reports whether a server that has no network seems to have failed for that. Only a proxy would learn
// which host it wanted, so there is no grant to offer.
func MissesNetwork(evidence Evidence) bool {
	policy := evidence.Complaints.Policy
	if policy == nil || !policy.Grants.IsOffline() {
		return false
	}
	lines := evidence.Complaints.Lines
	for i := range lines.Len {
		line := lines.At(i)
		if !line.Time.Before(evidence.Since) && journal.TellsOfNoNetwork(line.Text) {
			return true
		}
	}
	return journal.TellsOfNoNetwork(evidence.Reason)
}

// search is one run of Find.
type search struct {
	policy confine.Policy
	dir    string
	parser parser
	seen   map[mention]bool
	found  []Denial
}

func (s *search) add(denial Denial) {
	isKnown := slices.ContainsFunc(s.found, func(other Denial) bool { return other.Grant == denial.Grant })
	if !isKnown && len(s.found) < maxDenials {
		s.found = append(s.found, denial)
	}
}

func (s *search) addHost(line string) {
	refusal, ok := egress.ParseRefusal(line)
	if !ok || s.policy.Grants.Network || slices.Contains(s.policy.Grants.Hosts, refusal.Grant) {
		return
	}
	s.add(Denial{Grant: Grant{Kind: Host, Target: refusal.Grant}})
}

// addReply searches each text in a reply. Some servers put their error in JSON of its own inside such a text.
func (s *search) addReply(value gjson.Result, depth int) {
	isNested := value.Type == gjson.String && strings.HasPrefix(value.Str, "{") && strings.Contains(value.Str, `":`)
	switch {
	case depth == 0:
	case isNested:
		s.addReply(gjson.Parse(value.Str), depth-1)
	case value.Type == gjson.String:
		s.addPaths(value.Str)
	case value.Type == gjson.JSON:
		value.ForEach(func(_, member gjson.Result) bool {
			s.addReply(member, depth-1)
			return true
		})
	}
}

func (s *search) addPaths(text string) {
	for _, mentioned := range s.parser.mentions(text) {
		if s.seen[mentioned] || len(s.seen) == maxMentions {
			continue
		}
		s.seen[mentioned] = true
		if denial, ok := s.judge(mentioned); ok {
			s.add(denial)
		}
	}
}
