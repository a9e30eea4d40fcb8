package serve

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"patchbay/internal/agent/fault"
	"patchbay/mcp"
)

const (
	healthRoute = "GET /ok"
	readyRoute  = "GET /ready"
	// readinessLifetime is how long one check answers for. Anyone may ask, so this bounds what they can cost the store.
	readinessLifetime = time.Second
	readinessTimeout  = 2 * time.Second
)

// readiness knows whether all that a run depends on is up.
type readiness struct {
	check func(context.Context) error
	// changed is told whenever a check comes out otherwise than the one before.
	changed func(error)

	// mu is held during a check, so that all who ask meanwhile share its result.
	mu      sync.Mutex
	checked time.Time
	failing bool
}

func (r *readiness) isReady() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checked) < readinessLifetime {
		return !r.failing
	}
	// The check is not the request's, since a caller who hangs up must not spoil the answer for others.
	ctx, cancel := context.WithTimeout(context.Background(), readinessTimeout)
	defer cancel()
	err := r.check(ctx)
	r.checked = time.Now()
	if failing := err != nil; failing != r.failing {
		r.failing = failing
		r.changed(err)
	}
	return !r.failing
}

// checkDependencies only looks at the connectors. To ask for one would start it again.
func (s *server) checkDependencies(ctx context.Context) error {
	for _, connector := range s.requiredConnectors() {
		if connector.Status != mcp.OK {
			return fault.Private(fault.Connector, fmt.Errorf("%s: its status is %s", connector.Name, connector.Status))
		}
	}
	return fault.Private(fault.Store, s.Store.Ping(ctx))
}

func (s *server) logReadiness(err error) {
	if err == nil {
		s.Log.Info("ready")
		return
	}
	report := reportOf(err)
	s.Log.Error("not ready", slog.String("cause", string(report.Cause)), s.detailAttr(report))
}

// checkReadiness answers anyone, so it does not say what is wrong.
func (s *server) checkReadiness(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if !s.isDraining() && s.readiness.isReady() {
		writeJSON(w, http.StatusOK, health{OK: true})
		return
	}
	writeJSON(w, http.StatusServiceUnavailable, health{OK: false})
}
