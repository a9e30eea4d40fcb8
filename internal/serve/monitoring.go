package serve

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
)

// startMonitoring sets up the log, the metrics and the check of readiness. It returns a function that ends them.
func (s *server) startMonitoring() func() {
	if s.Log == nil {
		s.Log = slog.New(slog.DiscardHandler)
	}
	s.meters = newMeters()
	s.readiness.check = s.checkDependencies
	s.readiness.changed = s.logReadiness
	s.Agent.Middleware = append(slices.Clip(s.Agent.Middleware), measuring())

	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	workers.Go(func() { s.watchConnectors(ctx) })
	if s.Metrics != nil {
		workers.Go(func() { s.serveMetrics(ctx) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

func (s *server) serveMetrics(ctx context.Context) {
	web := s.newHTTPServer(s.metricsRoutes())
	web.WriteTimeout = writeTimeout
	context.AfterFunc(ctx, func() { _ = web.Close() })
	if err := web.Serve(s.Metrics); !errors.Is(err, http.ErrServerClosed) {
		s.Log.Error("cannot serve metrics", "error", err)
	}
}

func (s *server) newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelError),
	}
}

// drain refuses new runs, and returns once the others have ended, or ctx has.
func (s *server) drain(ctx context.Context, web *http.Server) {
	// A client that connects anew can be sent to another replica.
	web.SetKeepAlivesEnabled(false)
	s.endWaits()
	s.Log.Info("draining")
	drained := make(chan struct{})
	go func() {
		s.Agent.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
	}
}

func (s *server) isDraining() bool { return s.waitContext.Err() != nil }
