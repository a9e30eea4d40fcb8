package egress

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// LogSource is the source under which reports stand in a server's log.
const LogSource = "network"

const (
	// reportPeriod is short, so that a later caller of a shared server hears of the same refusal.
	reportPeriod   = 2 * time.Second
	maxReports     = 32
	maxReportRunes = 1024

	refusalPrefix = "refused "
	grantFlag     = " --host "
)

// Refusal is a connection that the grants do not allow.
type Refusal struct {
	// Grant is the host, in canonical form, whose grant would allow it.
	Grant string
}

// ParseRefusal reads a report. Reports travel as text, so that they reach every client of a shared server in its log.
func ParseRefusal(report string) (Refusal, bool) {
	_, text, found := strings.Cut(report, grantFlag)
	if !found || !strings.HasPrefix(report, refusalPrefix) {
		return Refusal{}, false
	}
	host, err := ParseHost(text)
	if err != nil || !host.isSingle() {
		return Refusal{}, false
	}
	return Refusal{Grant: host.String()}, true
}

// refusedError is a request for target that needs a grant of missing, which is target or the address that it leads to.
type refusedError struct {
	target  Host
	missing Host
}

func (e *refusedError) Error() string {
	if e.missing == e.target {
		return fmt.Sprintf("%s%s, which is not granted", refusalPrefix, e.target)
	}
	return fmt.Sprintf("%s%s, which leads to %s, an address that is not public and is not granted",
		refusalPrefix, e.target, e.missing.address)
}

// report is the sentence that ParseRefusal reads.
func (e *refusedError) report(server string) string {
	grant := e.missing
	// A site usually sends its visitors from one of these ports to the other.
	if isWebPort(grant.port) && !grant.IsLocal() {
		grant.port = webPorts
	}
	return fmt.Sprintf("%v. To grant it: patchbay mcp confine %s --add%s%s", e, server, grantFlag, grant)
}

// reporter passes each report on once in a period, and only so many, since the confined process decides how many
// there are.
type reporter struct {
	send func(string)
	now  func() time.Time

	mu        sync.Mutex
	periodEnd time.Time
	sent      map[string]bool
}

func (r *reporter) report(text string) {
	text = fmt.Sprintf("%.*s", maxReportRunes, text)
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := r.now(); now.After(r.periodEnd) {
		r.periodEnd = now.Add(reportPeriod)
		r.sent = map[string]bool{}
	}
	if r.sent[text] || len(r.sent) > maxReports {
		return
	}
	if len(r.sent) == maxReports {
		text = "more connections were refused or failed than can be listed"
	}
	r.sent[text] = true
	r.send(text)
}
