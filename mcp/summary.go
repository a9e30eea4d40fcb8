package mcp

import (
	"context"
	"errors"
	"fmt"

	"patchbay/auth"
	"patchbay/internal/sys/network"
	"patchbay/mcp/link"
)

// Summary says how a connection or a request has failed, in none of the server's words, which may quote a call.
func Summary(err error) string {
	if exit, ok := errors.AsType[*link.ExitError](err); ok {
		return exit.Outcome
	}
	if refusal, ok := errors.AsType[*link.HTTPError](err); ok {
		return fmt.Sprintf("HTTP %d", refusal.Status)
	}
	if refusal, ok := errors.AsType[*link.RPCError](err); ok {
		return fmt.Sprintf("JSON-RPC error %d", refusal.Code)
	}
	if setup, ok := errors.AsType[*link.SetupError](err); ok {
		return setup.Error()
	}
	if unavailable, ok := errors.AsType[*UnavailableError](err); ok {
		return "its status is " + string(unavailable.Status)
	}
	if _, ok := errors.AsType[*auth.RequiredError](err); ok {
		return "it needs a login"
	}
	if summary := network.Summary(err); summary != "" {
		return summary
	}
	if errors.Is(err, ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	return "the connection broke, or its answer could not be read"
}
