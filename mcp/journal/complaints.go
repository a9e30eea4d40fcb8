package journal

import (
	"slices"
	"strings"
	"time"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
)

const maxComplaintBytes = 256 << 10

// ErrorReply is the source of a complaint that is a server's error reply or error result. Its text is JSON.
const ErrorReply = "reply"

// Complaints is what may tell of something that a confined server was refused. It is kept apart from the log and the
// traffic, so that it outlasts a flood of those, and so that nobody has to search them.
type Complaints struct {
	// Policy is the one that the server ran under. It is nil if the server is not confined.
	Policy *confine.Policy
	Lines  View[Line]
}

// Count grows with each complaint, even when older ones are dropped.
func (c Complaints) Count() int { return c.Lines.Dropped + c.Lines.Len }

// MayTellOfRefusal is a quick test that spares most texts a closer look.
func MayTellOfRefusal(text string) bool {
	return strings.Contains(text, "ermission") || strings.Contains(text, "EACCES")
}

// TellsOfNoNetwork reports whether a text is how a program fails to look up a name or to connect, when it has no
// network. Such an error often names no host.
func TellsOfNoNetwork(text string) bool {
	phrases := []string{
		// Node.
		"fetch failed", "getaddrinfo EAI_AGAIN", "connect EPERM",
		// Python.
		"Temporary failure in name resolution", "urlopen error [Errno 1]", "All connection attempts failed",
		// Go.
		"socket: operation not permitted",
		// Git and curl.
		"Could not resolve host", "Couldn't connect to server",
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// RunsUnder notes the policy of a start, which is nil for a server that is not confined. Complaints outlast a
// restart, since a refusal may be what ended the process, but not a change of grants.
func (j *Journal) RunsUnder(policy *confine.Policy) {
	j.mu.Lock()
	hasChanged := policy != nil && (j.policy == nil || !j.policy.Grants.Equal(policy.Grants))
	if hasChanged || policy == nil {
		j.complaints = ring[storedLine]{limit: maxComplaintBytes, dropped: j.complaints.count()}
	}
	j.policy = policy
	j.mu.Unlock()
	if hasChanged {
		j.changed()
	}
}

// Complaints returns those that were made under the present grants.
func (j *Journal) Complaints() Complaints {
	j.mu.Lock()
	defer j.mu.Unlock()
	return Complaints{Policy: j.policy, Lines: j.viewOf(j.complaints)}
}

// noteComplaint keeps a line if it may tell of a refusal. The caller holds the lock.
func (j *Journal) noteComplaint(line storedLine) {
	if j.policy == nil || line.Source == Patchbay {
		return
	}
	missesNetwork := j.policy.Grants.IsOffline() && TellsOfNoNetwork(line.Text)
	if line.Source == egress.LogSource || MayTellOfRefusal(line.Text) || missesNetwork {
		j.complaints.add(line, len(line.Text))
	}
}

// noteErrorReply keeps the body of a reply that reports an error, if it may tell of a refusal.
func (j *Journal) noteErrorReply(body string, wasCut bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.noteComplaint(storedLine{Line: Line{Time: time.Now(), Source: ErrorReply, Text: body}, wasCut: wasCut})
}
