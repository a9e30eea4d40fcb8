package serve

import (
	"net/http"

	"patchbay/internal/agent/fault"
	"patchbay/internal/sys/metrics"
)

// meters holds a server's metrics. The value of each label comes from the code or from the agent's folder and its
// connectors, and never from a caller or a model.
type meters struct {
	registry metrics.Registry

	requests       metrics.Counter
	requestSeconds metrics.Histogram
	runs           metrics.Counter
	runFailures    metrics.Counter
	runsActive     metrics.Gauge
	runSeconds     metrics.Histogram
	modelCalls     metrics.Counter
	modelSeconds   metrics.Histogram
	toolCalls      metrics.Counter
	toolSeconds    metrics.Histogram
	tokens         metrics.Counter
	connectorUp    metrics.Gauge
	ready          metrics.Gauge
}

func newMeters() *meters {
	m := &meters{}
	r := &m.registry
	seconds := []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900}
	m.requests = r.Counter("patchbay_requests_total", "Requests that were answered.", "route", "status")
	m.requestSeconds = r.Histogram("patchbay_request_duration_seconds", "Time to answer a request.", seconds, "route")
	m.runs = r.Counter("patchbay_runs_total", "Runs that have ended.", "outcome")
	m.runFailures = r.Counter("patchbay_run_failures_total", "Runs that have failed.", "cause")
	m.runsActive = r.Gauge("patchbay_runs_active", "Runs that are under way.")
	m.runSeconds = r.Histogram("patchbay_run_duration_seconds", "Time that a run took.", seconds)
	m.modelCalls = r.Counter("patchbay_model_calls_total", "Calls of a model.", "model", "outcome")
	m.modelSeconds = r.Histogram("patchbay_model_call_duration_seconds", "Time that a model took.", seconds, "model")
	m.toolCalls = r.Counter("patchbay_tool_calls_total", "Calls of a tool.", "tool", "outcome")
	m.toolSeconds = r.Histogram("patchbay_tool_call_duration_seconds", "Time that a tool took.", seconds, "tool")
	m.tokens = r.Counter("patchbay_tokens_total", "Tokens that a model read or wrote.", "model", "direction")
	m.connectorUp = r.Gauge("patchbay_connector_up", "Whether a connector works.", "connector")
	m.ready = r.Gauge("patchbay_ready", "Whether GET /ready succeeds.")

	// Prometheus sees no increase in a series that begins with its first event, so an alert would miss that one.
	for _, result := range []outcome{outcomeOK, outcomeInterrupted, outcomeCancelled, outcomeError} {
		m.runs.Add(0, string(result))
	}
	for _, cause := range fault.RunCauses() {
		m.runFailures.Add(0, string(cause))
	}
	return m
}

// metricsRoutes is all that the address of the metrics serves.
func (s *server) metricsRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		s.meters.ready.SetFlag(s.readiness.isReady())
		w.Header().Set("Content-Type", metrics.ContentType)
		// An error means that the scraper has gone.
		_, _ = w.Write(s.meters.registry.Text())
	})
	return mux
}
