package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"patchbay/auth"
	"patchbay/mcp/link"
)

const (
	maxSends    = 3
	resendDelay = 50 * time.Millisecond
)

// resendRule says when a request that got no answer may be sent again.
type resendRule int

const (
	// resendIfUnsent is for a request that must not run twice.
	resendIfUnsent resendRule = iota
	// resendAlways is for a request that does no harm if it runs twice.
	resendAlways
)

func (rule resendRule) allows(err error) bool {
	broken, ok := errors.AsType[*link.BrokenError](err)
	return ok && (rule == resendAlways || !broken.Sent)
}

// sender makes one try at a request.
type sender func(context.Context, connection) error

// request waits for a link and sends. After a break it sends again, if the rule allows.
func (s *server) request(ctx context.Context, caller Caller, rule resendRule, send sender) error {
	ctx = link.WithOrigin(ctx, link.Origin{Caller: caller.Label, Tag: caller.Tag})
	for sends := 1; ; sends++ {
		conn, err := s.acquire(ctx)
		if err != nil {
			return err
		}
		err = conn.sendOnce(ctx, caller, send)
		if sends == maxSends || !rule.allows(err) {
			return s.hub.opts.Secrets.Error(err)
		}
		sleep(ctx, conn.link, resendDelay)
	}
}

// sendOnce tracks one try at a request, under the caller's timeout.
func (c connection) sendOnce(ctx context.Context, caller Caller, send sender) error {
	s := c.server
	timeouts := s.hub.currentTimeouts()
	caller.Timeout = cmp.Or(caller.Timeout, s.grant.Spec().Timeout, timeouts.Call)
	if timeouts.CallIsFixed {
		caller.Timeout = timeouts.Call
	}
	if caller.Logs.wantsDebug() {
		askForDebugLogs(ctx, c.link)
	}
	call := s.calls.begin(ctx, caller)
	waiter := link.Waiter{
		Progress: caller.Progress,
		Alive:    call.clock.restart,
		Timeout:  caller.Timeout,
		Relink:   s.workingLink,
	}
	err := send(link.WithWaiter(call.ctx, waiter), c)
	s.calls.finish(call)
	if required, ok := errors.AsType[*auth.RequiredError](err); ok {
		return s.unavailable(Unauthenticated, required.Reason)
	}
	return err
}

// workingLink never gives a successor's link, since work that has begun must not go on under another definition.
func (s *server) workingLink(ctx context.Context) (*link.Link, error) {
	conn, err := s.awaitLink(ctx, !s.grant.Spec().Retry.Off)
	return conn.link, err
}

// query makes a request that changes nothing, and so is safe to send again. Its send has the shape of a method of Link.
func query[T any](
	ctx context.Context, h *Hub, caller Caller, server string, send func(*link.Link, context.Context) (T, error),
) (T, error) {
	var answer T
	s, err := h.find(server)
	if err != nil {
		return answer, err
	}
	err = s.request(ctx, caller, resendAlways, func(ctx context.Context, conn connection) error {
		var sendErr error
		answer, sendErr = send(conn.link, ctx)
		return sendErr
	})
	return answer, err
}
