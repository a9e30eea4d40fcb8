package threads

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"patchbay/internal/agent/fault"
)

// storeUses has one call for each way in which the store reaches its database.
func storeUses() map[string]func(context.Context, *Store) error {
	return map[string]func(context.Context, *Store) error{
		"a query":     func(ctx context.Context, s *Store) error { return s.Ping(ctx) },
		"a statement": func(ctx context.Context, s *Store) error { return s.DeleteRun(ctx, "r") },
		"a transaction": func(ctx context.Context, s *Store) error {
			return s.SaveEvents(ctx, nil)
		},
		"a claim": func(ctx context.Context, s *Store) error {
			_, err := s.Lease(ctx, "t", "r")
			return err
		},
		"a step": func(_ context.Context, s *Store) error {
			lease := &Lease{store: s}
			return lease.Append(Step{})
		},
	}
}

func openScratch(t *testing.T) *Store {
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "threads.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store
}

// freeze takes the store's only connection, so that nothing else gets an answer.
func freeze(t *testing.T, store *Store) {
	conn, err := store.db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
}

func TestADatabaseThatDoesNotAnswerIsGivenUpOn(t *testing.T) {
	for name, use := range storeUses() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := openScratch(t)
				freeze(t, store)
				report := fault.Describe(use(t.Context(), store))
				if report.Cause != fault.Store || !strings.Contains(report.Detail, "has not answered in 45s") {
					t.Errorf("got %+v, want the store's silence", report)
				}
			})
		})
	}
}

func TestADatabaseThatFailsIsBlamed(t *testing.T) {
	for name, use := range storeUses() {
		store := openScratch(t)
		if err := store.db.Close(); err != nil {
			t.Fatal(err)
		}
		if cause := fault.Describe(use(t.Context(), store)).Cause; cause != fault.Store {
			t.Errorf("%s: got the cause %q, want the store", name, cause)
		}
	}
}

func TestACallerWhoGivesUpIsNoFaultOfTheDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := openScratch(t)
		freeze(t, store)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := store.Ping(ctx)
		if !errors.Is(err, context.DeadlineExceeded) || fault.Describe(err).Cause == fault.Store {
			t.Errorf("got %v, want the caller's own deadline", err)
		}
	})
}
