package mcp

import (
	"slices"
	"time"

	"patchbay/mcp/link"
	"patchbay/mcp/lists"
)

// Status is a server's condition in one word.
type Status string

// These are the statuses. The last three are for servers that may not run. A server that the Hub has stopped
// is Disabled too. One that is Idle has a remembered catalog, and starts at its first request.
const (
	Connecting      Status = "connecting"
	OK              Status = "ok"
	Idle            Status = "idle"
	Unauthenticated Status = "unauthenticated"
	Failed          Status = "error"
	Untrusted       Status = "untrusted"
	Denied          Status = "denied"
	Disabled        Status = "disabled"
)

// Offers reports whether a server with this status has a catalog, and takes requests.
func (s Status) Offers() bool { return s == OK || s == Idle }

// State is one server at one moment. It is never changed once published.
type State struct {
	Name   string
	Status Status
	// Reason says why the status is not OK. Its first line stands alone.
	Reason string
	// Summary is the latest failure in none of the server's own words, for a log that may hold no content.
	Summary string
	// LacksVariable means that the latest failure was a reference to a variable that is not set.
	LacksVariable bool
	// IsSetupFault means that the latest failure will recur until the person changes something.
	IsSetupFault bool
	// Retrying means that the Hub will try again by itself.
	Retrying bool
	// Connection is unique to each connection, so that a late reply can be told from a current one.
	Connection int64
	Info       link.Info
	// Dir is a local server's working directory.
	Dir string
	// Inputs is the digest of the variables and the envFile that the latest start read, or "" if it read none.
	Inputs  string
	Catalog *Catalog
	Stats   Stats
	// ListingsVersion grows whenever the lists of resources or prompts may have changed.
	ListingsVersion int
	// Followed counts the updates to each resource that is being followed.
	Followed map[string]int
	// Watch is nil unless the server restarts when its source changes.
	Watch *Watch
	// Earlier is nil unless an on-demand Hub remembers a server that it connects to at once.
	Earlier *Earlier

	toolNotices toolNotices
	// awaitsFirstRequest tells a server that has been idle all along from a shared one whose process has gone.
	awaitsFirstRequest bool
	// wasStopped means that the person has ended its shared process, which only a request may start again.
	wasStopped bool
	// resources and prompts are those that clients were given while the server was Idle.
	resources, prompts lists.Items
}

// keptLatencies is how many of the latest calls have their latency in Stats.
const keptLatencies = 16

// Stats counts a server's tool calls in this run.
type Stats struct {
	Calls, Errors int
	// Latencies holds those of the latest calls, oldest first.
	Latencies []time.Duration
}

// with returns the stats after one more call. It leaves s as it is, since published states share its slice.
func (s Stats) with(latency time.Duration, failed bool) Stats {
	s.Calls++
	if failed {
		s.Errors++
	}
	firstKept := max(0, len(s.Latencies)+1-keptLatencies)
	s.Latencies = append(slices.Clone(s.Latencies[firstKept:]), latency)
	return s
}
