package link

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"patchbay/internal/text/redact"
)

// ErrSessionLost means that the server has forgotten the session, and so did not run the request.
var ErrSessionLost = errors.New("the server has forgotten the session")

var errClosed = errors.New("the connection was closed")

// BrokenError is a request that got no answer.
type BrokenError struct {
	// Sent means that the server may have run the request.
	Sent  bool
	Cause error
}

func (e *BrokenError) Error() string { return e.Cause.Error() }
func (e *BrokenError) Unwrap() error { return e.Cause }

// maxQuotedDataBytes bounds how much of an RPCError's data its message shows.
const maxQuotedDataBytes = 500

// RPCError is a server's JSON-RPC error.
type RPCError struct {
	Code    int
	Message string
	// Data is the error's data member, as JSON.
	Data string
	// Raw is the whole error object, as JSON.
	Raw string
}

func (e *RPCError) Error() string {
	if links := e.Links(); len(links) > 0 {
		return e.describeLinks(links)
	}
	data := redact.Shorten(e.Data, maxQuotedDataBytes)
	if data == `""` {
		// The Python SDK sends this where it has nothing to add.
		data = ""
	}
	if e.Code == 0 {
		// The server gave no code.
		return strings.TrimSpace(e.Message + " " + data)
	}
	return strings.TrimSpace(fmt.Sprintf("%s (error %d) %s", e.Message, e.Code, data))
}

// HTTPError is a response that is not MCP.
type HTTPError struct {
	Status int
	Body   string
	// RetryAt is when the server asks to be tried again, if it does.
	RetryAt time.Time
}

// summary is the status and the server's words, with no advice.
func (e *HTTPError) summary() string {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.Body != "" {
		message += ": " + e.Body
	}
	return message
}

func (e *HTTPError) Error() string {
	message := e.summary()
	if !e.RetryAt.IsZero() {
		return message + ". " + describeRetry(e.RetryAt)
	}
	switch e.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		message += `. Check the credentials in "headers", or set "auth": "oauth" to log in`
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		message += `. Check the path in "url"`
	}
	return message
}

// AddressError is an address that the server named, in a redirect or on its event stream, and that cannot be used.
type AddressError struct {
	message string
	// refusal is the first answer to a reading of the address. It is nil if none was tried.
	refusal error
}

func (e *AddressError) Error() string { return e.message }
func (e *AddressError) Unwrap() error { return e.refusal }

func isAddressFault(err error) bool {
	_, ok := errors.AsType[*AddressError](err)
	return ok
}

// ExitError is a local server that has ended.
type ExitError struct {
	Outcome string
	// Clean means that its exit code was 0.
	Clean bool
	// Stderr is the last lines that it wrote there.
	Stderr []string
}

// Error leads with the line most likely to be the cause; the others follow on lines of their own.
func (e *ExitError) Error() string {
	if len(e.Stderr) == 0 {
		return e.Outcome
	}
	headline := e.Stderr[len(e.Stderr)-1]
	if at := slices.IndexFunc(e.Stderr, explainsNpmFailure); at >= 0 {
		headline = e.Stderr[at]
	}
	for _, line := range e.Stderr {
		// The last line is not always the cause: Node ends a crash with its stack and its version.
		if namesCrashCause(line) {
			headline = line
		}
	}
	message := e.Outcome + ": " + strings.TrimSpace(headline)
	if len(e.Stderr) > 1 {
		message += "\n" + strings.Join(e.Stderr, "\n")
	}
	return message
}

// SetupError is a fault that trying again cannot mend.
type SetupError struct{ Cause error }

func (e *SetupError) Error() string { return e.Cause.Error() }
func (e *SetupError) Unwrap() error { return e.Cause }
