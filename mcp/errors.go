package mcp

import (
	"cmp"
	"errors"
	"fmt"

	"patchbay/mcp/link"
)

// ErrOutcomeUnknown marks a tool call that the server may or may not have run.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// ErrTimeout marks a request that ran out of time.
var ErrTimeout = errors.New("timed out")

// UnavailableError is a request for a server that is not working. Nothing was sent.
type UnavailableError struct {
	Server string
	Status Status
	Reason string
	// LoginCommand is the command that logs in, for a server that has no name to do that by.
	LoginCommand string
}

func (e *UnavailableError) Error() string {
	switch e.Status {
	case Unauthenticated:
		login := cmp.Or(e.LoginCommand, "patchbay mcp login "+e.Server)
		return fmt.Sprintf("server %q is unauthenticated: %s. Run `%s`", e.Server, e.Reason, login)
	case Untrusted:
		return fmt.Sprintf("server %q is untrusted: %s. Review and approve it with `patchbay trust allow %[1]s`, "+
			"or pass --trust-project-mcp for one run", e.Server, e.Reason)
	case Failed:
		return fmt.Sprintf("server %q failed: %s", e.Server, e.Reason)
	}
	return fmt.Sprintf("server %q is %s: %s", e.Server, e.Status, e.Reason)
}

func (s *server) unavailable(status Status, reason string) error {
	return &UnavailableError{Server: s.name, Status: status, Reason: reason, LoginCommand: s.grant.Spec().LoginCommand}
}

// isBroken reports whether err is that of a request that got no answer.
func isBroken(err error) bool {
	_, broken := errors.AsType[*link.BrokenError](err)
	return broken
}

// describedError gives an error other words and keeps its chain.
type describedError struct {
	message string
	cause   error
}

func (e *describedError) Error() string { return e.message }
func (e *describedError) Unwrap() error { return e.cause }
