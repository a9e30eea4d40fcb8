package mcp

import (
	"context"

	"patchbay/internal/sys/envvars"
	"patchbay/mcp/check"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
)

// Check judges how a server keeps to the protocol, on the connection that it has. It calls no listed tool.
func (h *Hub) Check(ctx context.Context, caller Caller, server string) (check.Report, error) {
	s, err := h.find(server)
	if err != nil {
		return check.Report{}, err
	}
	if s.grant.Spec().Sharing.On {
		return h.checkUnshared(ctx, caller, s.grant)
	}
	l, err := s.workingLink(ctx)
	if err != nil {
		return check.Report{}, err
	}
	spec := s.grant.Spec()
	ctx = link.WithOrigin(ctx, link.Origin{Caller: caller.Label, Tag: caller.Tag})
	return check.Run(ctx, l, check.Options{
		Server:   server,
		Protocol: l.Info.Protocol,
		Timeout:  max(h.currentTimeouts().Connect, spec.StartTimeout, spec.Timeout),
		Secrets:  h.opts.Secrets,
	})
}

// PrepareToCheck comes before the start of servers that are run only to be checked.
func (h *Hub) PrepareToCheck() { h.onlyChecks.Store(true) }

// environment has Python print at once where a server's author is looking at it. In a pipe it would hold back a stray
// print for thousands of bytes, and so hide it. A shared process is left as its other clients would start it.
func (s *server) environment(launch config.Launch) envvars.Map {
	const unbuffered = "PYTHONUNBUFFERED"
	env := s.hub.environment(launch)
	isObserved := s.hub.onlyChecks.Load() || s.loop.Load() != nil
	if _, isSet := env.Lookup(unbuffered); isObserved && !isSet && !s.grant.Spec().Sharing.On {
		env.Set(unbuffered, "1")
	}
	return env
}
