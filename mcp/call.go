package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"patchbay/mcp/link"
	"patchbay/mcp/lists"
	"patchbay/mcp/tool"
)

// Caller is who a request is for, and how they want it handled. Every field is optional.
type Caller struct {
	Label string
	// Session tells apart callers that have the same label.
	Session string
	// Tag finds the request again in the traffic.
	Tag string
	// Timeout is how long the server may go without an answer or progress. It wins over the entry's and the Hub's.
	Timeout time.Duration
	// Progress must not block.
	Progress func(tool.Progress)
	Ask      func(context.Context, tool.Question) tool.Answer
	// ReadsLinkErrors means that the caller itself shows the links in a server's error, so nobody is asked.
	ReadsLinkErrors bool
	// Logs takes what the server logs while it works on the request.
	Logs *LogListener
	// Began is for a caller that has waited for the server before its call. The record of the call counts from then.
	Began time.Time

	// isRoutine marks a list, a completion or a subscription, for which a server seldom needs to ask anything.
	isRoutine bool
}

func (c Caller) routine() Caller {
	c.isRoutine = true
	return c
}

// call is Call without the record of it. It also reports whether the call got as far as the server's link.
func (h *Hub) call(ctx context.Context, caller Caller, server, name, arguments string) (tool.Result, bool, error) {
	if err := tool.CheckObject(arguments); err != nil {
		return tool.Result{}, false, err
	}
	s, err := h.find(server)
	if err != nil {
		return tool.Result{}, false, err
	}
	var raw string
	var sentAt time.Time
	var info link.Info
	err = s.request(ctx, caller, resendIfUnsent, func(ctx context.Context, conn connection) error {
		s = conn.server
		definition, err := conn.state.Catalog.Find(server, name)
		if err != nil {
			return err
		}
		s.wasCalled.Store(true)
		sentAt = time.Now()
		info = conn.link.Info
		raw, err = conn.link.CallTool(ctx, definition, arguments)
		return err
	})
	result := s.noteFreshStart(tool.ParseResult(raw), info)
	if sentAt.IsZero() {
		return result, false, err
	}
	failed := err != nil || result.IsError
	s.update(func(state *State) { state.Stats = state.Stats.with(time.Since(sentAt), failed) })
	err = h.offerLinks(ctx, caller, server, err)
	err = warnIfCallMayHaveRun(err)
	return result, true, h.adviseOnTimeout(caller, err)
}

// WasCalled reports whether a tool has been called on a server's present connection, which may therefore hold state.
func (h *Hub) WasCalled(name string) bool {
	s, err := h.find(name)
	return err == nil && s.wasCalled.Load()
}

// AwaitTool waits until a server works, and returns its state with the definition that a call would go to now.
func (h *Hub) AwaitTool(ctx context.Context, server, name string) (*State, tool.Definition, error) {
	s, err := h.find(server)
	if err != nil {
		return nil, tool.Definition{}, err
	}
	conn, err := s.acquire(ctx)
	if err != nil {
		return nil, tool.Definition{}, err
	}
	definition, err := conn.state.Catalog.Find(server, name)
	return conn.state, definition, err
}

// adviseOnTimeout names the setting that gives a slow tool more time, unless the caller's own limit overrides that.
func (h *Hub) adviseOnTimeout(caller Caller, err error) error {
	switch {
	case !errors.Is(err, ErrTimeout):
		return err
	case h.currentTimeouts().CallIsFixed:
		return fmt.Errorf("%w. That limit is your administrator's [mcp] tool_timeout", err)
	case caller.Timeout != 0:
		return err
	default:
		return fmt.Errorf(`%w. If the tool is only slow, give the server's entry a longer "timeout"`, err)
	}
}

func warnIfCallMayHaveRun(err error) error {
	if broken, ok := errors.AsType[*link.BrokenError](err); ok && broken.Sent {
		return fmt.Errorf("%w: the call was sent and no answer came, so it was not repeated. "+
			"Check before you try again. Cause: %w", ErrOutcomeUnknown, err)
	}
	if errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%w. The call was cancelled, but the server may still have done the work", err)
	}
	return err
}

// Read returns a resource's contents.
func (h *Hub) Read(ctx context.Context, caller Caller, server, uri string) (tool.Result, error) {
	raw, err := query(ctx, h, caller, server, func(l *link.Link, ctx context.Context) (string, error) {
		return l.Read(ctx, uri)
	})
	return tool.ParseResult(raw), h.offerLinks(ctx, caller, server, err)
}

// Prompt returns a prompt's messages.
func (h *Hub) Prompt(
	ctx context.Context, caller Caller, server, name string, arguments map[string]string,
) (tool.Result, error) {
	raw, err := query(ctx, h, caller, server, func(l *link.Link, ctx context.Context) (string, error) {
		return l.Prompt(ctx, name, arguments)
	})
	return tool.ParseResult(raw), h.offerLinks(ctx, caller, server, err)
}

// Resources lists a server's resources and templates. Those of an idle server come from memory.
func (h *Hub) Resources(ctx context.Context, caller Caller, server string) ([]tool.Listing, error) {
	listings, isIdle, err := h.idleListings(ctx, server, func(state *State) lists.Items { return state.resources })
	if isIdle || err != nil {
		return listings, err
	}
	return query(ctx, h, caller.routine(), server, (*link.Link).Resources)
}

// Prompts lists a server's prompts. Those of an idle server come from memory.
func (h *Hub) Prompts(ctx context.Context, caller Caller, server string) ([]tool.Listing, error) {
	listings, isIdle, err := h.idleListings(ctx, server, func(state *State) lists.Items { return state.prompts })
	if isIdle || err != nil {
		return listings, err
	}
	return query(ctx, h, caller.routine(), server, (*link.Link).Prompts)
}

// Complete suggests values for one argument of a prompt or a template.
func (h *Hub) Complete(
	ctx context.Context, caller Caller, server string, listing tool.Listing, argument string, values map[string]string,
) (tool.Suggestions, error) {
	return query(ctx, h, caller.routine(), server, func(l *link.Link, ctx context.Context) (tool.Suggestions, error) {
		return l.Complete(ctx, listing, argument, values)
	})
}

// Follow starts or stops counting a resource's updates in State.Followed. It lasts across reconnects.
func (h *Hub) Follow(ctx context.Context, caller Caller, server, uri string, follow bool) error {
	s, err := h.find(server)
	if err != nil {
		return err
	}
	err = s.request(ctx, caller.routine(), resendAlways, func(ctx context.Context, conn connection) error {
		s = conn.server
		return s.follow(ctx, conn.link, uri, follow)
	})
	s.update(func(state *State) {
		// A resource that is followed already keeps its count.
		followed := map[string]int{uri: 0}
		maps.Copy(followed, state.Followed)
		if !follow || err != nil {
			delete(followed, uri)
		}
		state.Followed = followed
	})
	return err
}
