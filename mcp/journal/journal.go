// Package journal keeps a server's recent log lines and traffic, each in a ring that is bounded by bytes.
// Secrets are masked when an item is read, so that a secret which becomes known later is masked too.
package journal

import (
	"context"
	"log/slog"
	"sync"

	"patchbay/internal/sys/confine"
	"patchbay/internal/text/redact"
)

// Journal is one server's log and traffic. It is safe for concurrent use, and outlasts the server's restarts.
type Journal struct {
	server  string
	secrets *redact.Redactor
	changed func()

	mu      sync.Mutex
	log     ring[storedLine]
	traffic ring[*Pending]
	// policy is nil unless the server is confined. Only then are complaints kept.
	policy     *confine.Policy
	complaints ring[storedLine]
}

// New returns an empty journal that calls changed after each addition.
func New(server string, secrets *redact.Redactor, changed func()) *Journal {
	return &Journal{
		server:  server,
		secrets: secrets,
		changed: changed,
		log:     ring[storedLine]{limit: maxLogBytes},
		traffic: ring[*Pending]{limit: maxTrafficBytes},
	}
}

// View is the journal's lines or exchanges at one moment. Its zero value is empty.
type View[T any] struct {
	// Dropped is how many older items are gone.
	Dropped int
	Len     int
	// At returns an item with its secrets masked. The oldest is at 0.
	At func(i int) T
}

// Slice returns the items from one index up to another.
func (v View[T]) Slice(from, to int) View[T] {
	return View[T]{Dropped: v.Dropped + from, Len: to - from, At: func(i int) T { return v.At(from + i) }}
}

// mask hides the secrets in text. Text that was cut short may end in part of one, and gets an ellipsis.
func (j *Journal) mask(text string, wasCut bool) string {
	if wasCut {
		return j.secrets.Head(text) + "…"
	}
	return j.secrets.String(text)
}

// debugging lets callers skip the masking for a debug log that nobody reads.
func debugging() bool { return slog.Default().Enabled(context.Background(), slog.LevelDebug) }
