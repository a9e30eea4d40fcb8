package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/internal/sys/network"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
)

const oldestRevision = mcpgo.ProtocolVersion20241105

// Dialect is what it took to reach a server, where finding that out again would be costly.
type Dialect struct {
	// SkipProbe is for servers that ignore server/discover, die on it, or fill their log with it.
	SkipProbe bool `json:"skipProbe,omitempty"`
	// SSE is for servers that are configured as HTTP and speak the older transport.
	SSE bool `json:"sse,omitempty"`
	// Revision is offered in place of the newest, with only the capabilities that it has.
	Revision string `json:"revision,omitempty"`
}

func (d Dialect) describe() string {
	switch {
	case d.Revision != "":
		return "with the plainer handshake of revision " + d.Revision
	case d.SSE:
		return "over SSE"
	case d.SkipProbe:
		return "without the version probe, which some older servers cannot take"
	}
	return "with the newest handshake"
}

// Dial connects, first in the dialect that worked last time. Even if it fails, it returns the one to start with
// next time.
func Dial(ctx context.Context, opts Options, remembered Dialect) (*Link, Dialect, error) {
	opts.Journal.RunsUnder(opts.Confine)
	if opts.Shared != nil {
		l, err := dialShared(ctx, opts)
		return l, remembered, err
	}
	if opts.Launch.NoFallback {
		remembered.SSE = false
	}
	s := search{remembered: remembered, untried: []Dialect{remembered}}
	for {
		dialect := s.next()
		l := newLink(opts)
		err := l.open(ctx, dialect)
		s.probeIgnored = s.probeIgnored || l.probe.wasIgnored()
		if err == nil {
			return l, s.worthRemembering(l, dialect), nil
		}
		s.noteFailure(l, dialect, err)
		if ctx.Err() != nil || len(s.untried) == 0 {
			return nil, s.afterFailure(ctx), s.reported
		}
		opts.Journal.Print(journal.Patchbay, "trying again "+s.untried[0].describe())
	}
}

// search is the state of one Dial.
type search struct {
	remembered     Dialect
	tried, untried []Dialect
	probeIgnored   bool
	// stalled means that a start was cut short, because the server seemed to hang on the probe.
	stalled bool
	// reported is the failure that says most about what is wrong.
	reported error
}

func (s *search) next() Dialect {
	dialect := s.untried[0]
	s.untried = s.untried[1:]
	s.tried = append(s.tried, dialect)
	return dialect
}

func (s *search) worthRemembering(l *Link, worked Dialect) Dialect {
	if worked == (Dialect{}) {
		return Dialect{SkipProbe: l.probe.wasIgnored() && !l.isModern()}
	}
	// A remote server that answers the probe loses nothing by it, and may only have had a bad moment.
	onlySkipsProbe := worked == Dialect{SkipProbe: true}
	if onlySkipsProbe && l.isRemote() && !s.probeIgnored && worked != s.remembered {
		return Dialect{}
	}
	return worked
}

// afterFailure changes the remembered dialect if time ran out, since then the others never had their turn.
func (s *search) afterFailure(ctx context.Context) Dialect {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return s.remembered
	}
	// A server that seemed to hang may only be slow. Without the probe, its next start gets all of the time.
	return Dialect{SkipProbe: s.stalled}
}

func (s *search) noteFailure(l *Link, used Dialect, err error) {
	s.stalled = s.stalled || errors.Is(err, errStalled)
	if s.reported == nil || s.saysMore(used, err) {
		s.reported = err
	}
	if failsInEveryDialect(err) {
		s.untried = nil
		return
	}
	candidates := l.nextDialects(used, err)
	if used == s.remembered {
		// The server may have been upgraded since its dialect was remembered.
		candidates = slices.Insert(candidates, 0, Dialect{})
	}
	var untried []Dialect
	for _, dialect := range slices.Concat(candidates, s.untried) {
		if !slices.Contains(s.tried, dialect) && !slices.Contains(untried, dialect) {
			untried = append(untried, dialect)
		}
	}
	s.untried = untried
}

func failsInEveryDialect(err error) bool {
	_, isSetupFault := errors.AsType[*SetupError](err)
	_, isNetworkFault := errors.AsType[*network.Error](err)
	refusal, refused := errors.AsType[*HTTPError](err)
	mustWait := refused && !refusal.RetryAt.IsZero()
	return isSetupFault || isNetworkFault || mustWait || isAuthFailure(err)
}

// saysMore reports whether a failure should replace the one before it. That of a mere guess should not.
func (s *search) saysMore(used Dialect, err error) bool {
	_, answered := errors.AsType[*RPCError](err)
	switch {
	case isAuthFailure(err) || isAddressFault(err) || used == Dialect{}:
		return true
	case used.Revision != "":
		// The server has got past its objection to the handshake, and has another.
		return blamesHandshake(s.reported.Error()) && !blamesHandshake(err.Error())
	case used.SSE:
		return answered
	}
	return true
}

// nextDialects returns what is worth trying after this link failed to open, the likeliest first.
func (l *Link) nextDialects(used Dialect, err error) []Dialect {
	refusal, refused := errors.AsType[*HTTPError](err)
	// The last words of a server that died on the probe quote the probe, revision and capabilities included.
	_, exited := errors.AsType[*ExitError](err)
	mayQuoteProbe := exited && l.probe.sent.Load()
	blamed := blamesHandshake(err.Error()) && !mayQuoteProbe
	older := Dialect{SkipProbe: true, SSE: used.SSE, Revision: olderRevision(used.Revision, err)}
	canGoOlder := older.Revision != "" && l.initializeSent.Load() && (blamed || mayRefuseHandshake(err))

	var next []Dialect
	mayFallBack := l.Info.Transport == config.HTTP && !l.opts.Launch.NoFallback
	if refused && mayFallBack && suggestsSSE(refusal.Status) {
		next = append(next, Dialect{SSE: true})
	}
	if canGoOlder && blamed {
		return slices.Insert(next, 0, older)
	}
	// With no word on the cause, the same revision comes first, so that one bad moment costs no features.
	probeMayHaveHurt := l.probe.sent.Load() && !refused
	needsRepeating := canGoOlder && used.Revision == ""
	if probeMayHaveHurt || needsRepeating {
		next = append(next, Dialect{SkipProbe: true, SSE: used.SSE})
	}
	if canGoOlder {
		next = append(next, older)
	}
	return next
}

// mayRefuseHandshake reports whether a failure that names no cause could be a server's dislike of what it was offered.
func mayRefuseHandshake(err error) bool {
	if refusal, ok := errors.AsType[*HTTPError](err); ok {
		statuses := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
		return slices.Contains(statuses, refusal.Status)
	}
	_, answered := errors.AsType[*RPCError](err)
	return answered
}

// olderRevision picks what to offer after a refusal: the newest that the refusal names, or else the next older one.
// It is empty after the oldest.
func olderRevision(refused string, refusal error) string {
	refused = cmp.Or(refused, mcpgo.LATEST_LEGACY_PROTOCOL_VERSION)
	next := ""
	for _, revision := range mcpgo.ValidProtocolVersions {
		if revision >= refused {
			continue
		}
		if strings.Contains(refusal.Error(), revision) {
			return revision
		}
		next = cmp.Or(next, revision)
	}
	return next
}

// open connects in one dialect. If that fails it closes the link, whose probe still shows how far it got.
func (l *Link) open(ctx context.Context, dialect Dialect) error {
	stopWatchingContext := context.AfterFunc(ctx, func() { l.life.abort(context.Cause(ctx)) })
	err := l.handshake(ctx, dialect)
	inTime := stopWatchingContext()
	if !inTime {
		err = context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Clean {
		// A program that defines a server and never runs it ends in this way, with no word of its own.
		err = fmt.Errorf("%w\nIt ended without answering. Check that the command runs an MCP server on stdio", err)
	}
	if err != nil {
		l.Close()
		return err
	}
	l.probe.over.Store(true)
	if l.opts.Live {
		l.startWatching()
	}
	return nil
}
