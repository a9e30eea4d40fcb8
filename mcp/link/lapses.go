package link

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/journal"
)

// maxSampleBytes is far more than a report shows, so that a secret is masked before it is cut.
const maxSampleBytes = 4 << 10

// LapseKind is a way of breaking JSON-RPC that a link makes allowance for.
type LapseKind int

// These are the kinds of lapse. The first five are found only on a local server's stdout.
const (
	StrayOutput LapseKind = iota
	SplitMessage
	UnendedMessage
	ByteOrderMark
	Batch
	BrokenJSON
	WrongVersion
	WrongID
	UnaskedReply
	WrongOutcomes
	MalformedError
	NonObjectResult
)

// Lapse is all that a link has seen of one kind.
type Lapse struct {
	Kind  LapseKind
	Count int
	// Sample is the first stray line, or the method of the first message. Its secrets are not masked.
	Sample string
}

// lapseRecord has an entry for each kind that was seen. Its zero value is ready.
type lapseRecord struct {
	mu   sync.Mutex
	seen []Lapse
}

func (r *lapseRecord) note(kind LapseKind, sample string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.seen, func(lapse Lapse) bool { return lapse.Kind == kind })
	if at < 0 {
		at = len(r.seen)
		r.seen = append(r.seen, Lapse{Kind: kind})
	}
	r.seen[at].Count++
	if r.seen[at].Sample == "" {
		// The copy lets the rest of the text be freed.
		r.seen[at].Sample = strings.Clone(redact.Shorten(sample, maxSampleBytes))
	}
}

// Lapses lists what the link has had to overlook since it was opened.
func (l *Link) Lapses() []Lapse {
	l.lapses.mu.Lock()
	defer l.lapses.mu.Unlock()
	return slices.Clone(l.lapses.seen)
}

func (f frame) hasRightVersion() bool { return gjson.Parse(f.version).Str == mcpgo.JSONRPC_VERSION }

// noteLapses looks at the reply to a request as it was sent, before readReply makes the best of it.
func (l *Link) noteLapses(method mcpgo.MCPMethod, id string, reply frame) {
	name := string(method)
	if !reply.hasRightVersion() {
		if !jsontext.Valid(reply.raw) {
			l.lapses.note(BrokenJSON, name)
			return
		}
		l.lapses.note(WrongVersion, name)
	}
	if reply.id != id {
		l.lapses.note(WrongID, name)
	}
	hasResult := reply.result != ""
	if hasResult == reply.namesError {
		l.lapses.note(WrongOutcomes, name)
	}
	if reply.failure != "" && !isWellFormedError(reply.failure) {
		l.lapses.note(MalformedError, name)
	}
	if hasResult && reply.failure == "" && !isObject(reply.result) {
		l.lapses.note(NonObjectResult, name)
		// Nothing else would show it, since the traffic holds the object.
		l.opts.Journal.Print(journal.Patchbay, "the result of "+name+" is not an object, so it was made into one")
	}
}

func isWellFormedError(failure string) bool {
	_, err := strconv.Atoi(gjson.Get(failure, "code").Raw)
	return err == nil && gjson.Get(failure, "message").Type == gjson.String
}
