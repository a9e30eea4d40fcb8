package mcp

import (
	"context"
	"errors"
	"strings"
	"time"

	"patchbay/auth"
	"patchbay/internal/sys/notify"
	"patchbay/internal/text/expand"
	"patchbay/mcp/journal"
	"patchbay/mcp/link"
)

const (
	// stableAfter is how long a connection must last for its end not to count as part of a crash loop.
	stableAfter = 10 * time.Second
	// minRenewalInterval stops the renewals for a server that loses every new session at once.
	minRenewalInterval = 50 * time.Millisecond
	// relistDelay merges a burst of notices into one listing, and relistRetryDelay follows one that got no answer.
	relistDelay      = 50 * time.Millisecond
	relistRetryDelay = time.Second
)

var errReconnect = errors.New("reconnecting")

// supervisor is the goroutine that keeps one server connected. Only that goroutine uses the fields added here.
type supervisor struct {
	*server
	backoff     backoff
	lastRenewal time.Time
	// spareDir stands in for the server's own folder while the home cannot be written.
	spareDir string
	memory   memory
	// dialed holds the options of the latest link.
	dialed link.Options
	// endCheck lets another server be checked, if this one has the turn.
	endCheck func()
	// grantIsFresh means that nothing has been waited for since the grant was decided.
	grantIsFresh bool
}

func newSupervisor(s *server) *supervisor {
	return &supervisor{server: s, backoff: backoff{policy: s.grant.Spec().Retry}, endCheck: func() {}}
}

// run makes one attempt after another, until the server is stopped.
func (s *supervisor) run(ctx context.Context) {
	for ctx.Err() == nil {
		s.idleUntilNeeded(ctx)
		if ctx.Err() != nil {
			s.endCheck()
			break
		}
		retry := s.runAttempt(ctx)
		s.finishAttempt()
		s.awaitNextAttempt(ctx, retry)
	}
	s.removeSpareDir()
	s.update(func(state *State) {
		s.dropLink(phaseStopped)
		state.Status = Disabled
		state.Reason = "it was stopped"
	})
}

func (s *supervisor) awaitNextAttempt(ctx context.Context, retry <-chan time.Time) {
	for {
		select {
		case <-ctx.Done():
		case <-s.connectNow:
		case <-retry:
		case <-s.nextRejoin():
			if !s.canRejoin(ctx) {
				continue
			}
		}
		return
	}
}

// runAttempt connects, and stays until the connection ends. The channel that it returns delivers when the next
// attempt is due, and is nil if that must wait for connectNow.
func (s *supervisor) runAttempt(ctx context.Context) <-chan time.Time {
	attempt, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.beginAttempt(cancel)

	l, err := s.connect(attempt)
	if err != nil {
		s.forget(attempt)
		return s.handleFailure(attempt, err)
	}
	// Closing can be slow, so it comes after the failure is published and its delay has begun.
	defer l.Close()

	connected := time.Now()
	awaitListing := s.beginListing(attempt, l)
	err = s.keepToolsCurrent(attempt, l)
	awaitListing()
	if ctx.Err() != nil {
		s.rememberTheRest(ctx, l)
	}
	if time.Since(connected) > stableAfter {
		s.backoff.reset()
	}
	if attempt.Err() == nil && s.shouldRenewSession(err) {
		s.renewSession()
		return nil
	}
	return s.handleFailure(attempt, err)
}

func (s *supervisor) beginAttempt(cancel context.CancelCauseFunc) {
	s.update(func(*State) {
		s.dropLink(phaseConnecting)
		s.cancelAttempt = cancel
		// This attempt serves any request to connect that is still waiting.
		select {
		case <-s.connectNow:
		default:
		}
	})
}

func (s *supervisor) shouldRenewSession(err error) bool {
	return errors.Is(err, link.ErrSessionLost) && time.Since(s.lastRenewal) > minRenewalInterval
}

// renewSession connects again at once, and shows no failure.
func (s *supervisor) renewSession() {
	s.lastRenewal = time.Now()
	s.journal.Print(journal.Patchbay, "the session was lost; starting a new one")
	notify.Poke(s.connectNow)
}

// handleFailure publishes err. It returns the timer for the next attempt, or nil if none is to be made unasked.
func (s *supervisor) handleFailure(attempt context.Context, err error) <-chan time.Time {
	if attempt.Err() != nil {
		// The server was stopped, put to rest or told to reconnect, which is no failure.
		return nil
	}
	if s.followSharedEnd(attempt, err) {
		return nil
	}
	if required, ok := errors.AsType[*auth.RequiredError](err); ok {
		s.publishFailure(attempt, failure{status: Unauthenticated, cause: required})
		return nil
	}
	_, isSetupFault := errors.AsType[*link.SetupError](err)
	retrying := s.hub.opts.Live && !isSetupFault && s.backoff.allowsRetry()
	s.publishFailure(attempt, failure{status: Failed, cause: err, retrying: retrying})
	if !retrying {
		return nil
	}
	return time.After(max(s.backoff.nextDelay(), s.httpState.RetryDelay()))
}

type failure struct {
	status   Status
	cause    error
	retrying bool
}

func (s *supervisor) publishFailure(attempt context.Context, failed failure) {
	reason := s.hub.opts.Secrets.String(failed.cause.Error())
	headline, _, _ := strings.Cut(reason, "\n")
	s.journal.Print(journal.Patchbay, string(failed.status)+": "+headline)
	_, lacksVariable := errors.AsType[*expand.UnsetError](failed.cause)
	_, isSetupFault := errors.AsType[*link.SetupError](failed.cause)
	s.loop.Load().failed()
	s.update(func(state *State) {
		if attempt.Err() != nil {
			// A reconnect came in between, and its status must stay.
			return
		}
		s.dropLink(phaseDown)
		state.Status = failed.status
		state.Reason = reason
		state.Summary = s.hub.opts.Secrets.String(Summary(failed.cause))
		state.LacksVariable = lacksVariable
		state.IsSetupFault = isSetupFault
		state.Retrying = failed.retrying
		state.Catalog = &Catalog{Filter: s.filter}
	})
}

// keepToolsCurrent lists the tools again whenever they change. It returns why the link or the attempt ended.
func (s *supervisor) keepToolsCurrent(attempt context.Context, l *link.Link) error {
	for {
		select {
		case <-attempt.Done():
			return context.Cause(attempt)
		case <-l.Done():
			return l.Err()
		case <-s.toolsOutdated:
		}
		delay := relistDelay
		if err := s.relist(attempt, l); isBroken(err) {
			delay = relistRetryDelay
			notify.Poke(s.toolsOutdated)
		}
		sleep(attempt, l, delay)
	}
}

func (s *supervisor) relist(attempt context.Context, l *link.Link) error {
	before := s.state.Load()
	defer s.finishRelist(before)
	ctx, cancel := context.WithTimeout(attempt, s.hub.currentTimeouts().Connect)
	defer cancel()
	tools, warnings, err := l.Tools(ctx)
	if err != nil {
		return err
	}
	s.replaceTools(l, tools, warnings)
	s.rememberLateTools(l, tools)
	return nil
}

// sleep waits for the delay to pass, or for the context or the link to end.
func sleep(ctx context.Context, l *link.Link, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-l.Done():
	case <-time.After(delay):
	}
}
