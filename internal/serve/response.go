package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/threads"
)

// statusCallerGone is nginx's status for a request whose caller has hung up. Only the log and the metrics see it.
const statusCallerGone = 499

// refusal is an error that carries its own HTTP status.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string {
	return r.message
}

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// invalid refuses a request that is well-formed JSON, but that asks for something wrong.
func invalid(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// statusOf returns the HTTP status that reports an error.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	switch {
	case errors.Is(err, threads.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, threads.ErrBusy), errors.Is(err, threads.ErrExists), errors.Is(err, agent.ErrNotWaiting):
		return http.StatusConflict
	case errors.Is(err, agent.ErrNeedsOperator):
		return http.StatusForbidden
	case errors.Is(err, threads.ErrTooManyRuns), errors.Is(err, threads.ErrOutOfTokens):
		return http.StatusTooManyRequests
	case errors.Is(err, agent.ErrBadDecision):
		return http.StatusUnprocessableEntity
	case errors.Is(err, agent.ErrNotReady), fault.Describe(err).Cause == fault.Store:
		return http.StatusServiceUnavailable
	case errors.Is(err, context.Canceled):
		return statusCallerGone
	default:
		return http.StatusInternalServerError
	}
}

type errorBody struct {
	Detail string `json:"detail"`
}

func (s *server) writeError(w http.ResponseWriter, err error) {
	status := statusOf(err)
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", retryAfter(err, time.Now()))
	}
	writeJSON(w, status, errorBody{Detail: s.Mask(explain(entryOf(w), err, status))})
}

// explain returns what a caller is told of an error. If the server is at fault, the rest goes to the log's entry.
func explain(entry *loggedResponse, err error, status int) string {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.message
	}
	if status < http.StatusInternalServerError {
		// Any error that is joined to the caller's own comes from cleaning up, and has a line to itself.
		message, _, _ := strings.Cut(err.Error(), "\n")
		return message
	}
	entry.failure = reportOf(err)
	return messageFor(entry.failure, "request", entry.id)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	// An error means that the caller has gone, so there is nobody to tell.
	_ = json.NewEncoder(w).Encode(value)
}
