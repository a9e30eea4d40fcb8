package mcp

import (
	"context"

	"patchbay/mcp/check"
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
