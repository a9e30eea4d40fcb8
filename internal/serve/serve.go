// Package serve puts an agent behind the part of LangGraph Server's HTTP API that LangGraph's own client needs.
//
// Each request is identified (identity.go and jwt.go) and read (request.go) before its handler runs. The handlers work
// on threads (threads.go and search.go) and on runs (runs.go, with input.go and stream.go). They answer with the types
// in shapes.go and messages.go, or return an error, which response.go turns into a status.
//
// A run gets its thread (turns.go, premises.go), and then goes on apart from its request (lifecycle.go). It adds its
// events to a log (eventlog.go), which any number of callers follow from memory or from the store (follow.go).
//
// The operator sees into it through a log (requestlog.go, runlog.go and connectors.go), metrics.go and ready.go. What
// a caller may read of a failure is decided in failures.go.
package serve

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/threads"
	"patchbay/internal/workspace"
)

const (
	maxHeaderBytes = 64 << 10
	readTimeout    = 30 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	// lastStepTimeout is how long the runs that are cancelled at a shutdown get to store their last step.
	lastStepTimeout = 5 * time.Second
	// minEntrance is enough runs to keep a store with one connection busy.
	minEntrance = 4
)

// Options is what a server needs.
type Options struct {
	Agent    *agent.Agent
	Store    *threads.Store
	Identity Identity
	// Origins may call the server from a browser.
	Origins Origins
	// MaxRuns is how many runs may be under way at once.
	MaxRuns int
	// RunTimeout is how long one run may take.
	RunTimeout time.Duration
	// DrainTimeout is how long runs may go on once the server is stopping.
	DrainTimeout time.Duration
	// ThreadLifetime is how long a thread may go unchanged before it is deleted. With zero, none is.
	ThreadLifetime time.Duration
	// OnDelete is told of each thread that is deleted.
	OnDelete func(thread string) error
	// Mask hides secrets in errors and in threads.
	Mask func(string) string
	// Log takes a line for each request and run. If it is nil, they are dropped.
	Log *slog.Logger
	// Metrics is where Prometheus is answered. It may be nil.
	Metrics net.Listener
	// Workspace has the agent's connectors. It may be nil.
	Workspace *workspace.Workspace
}

type server struct {
	Options
	// runContext is the parent of every run, because a run outlives its request unless the caller says otherwise.
	// It ends when the time for draining is up.
	runContext context.Context
	// waitContext ends when the drain begins. So does every wait for a thread, whose caller can try another replica.
	waitContext context.Context
	endWaits    context.CancelFunc
	// runSlots holds one value for each run that is under way, or that waits for its thread.
	runSlots chan struct{}
	// entrance holds one value for each run that is taking its thread. It is narrow, so that in a rush the store
	// serves the runs that are under way first. The others wait outside, where they take far less memory.
	entrance chan struct{}
	live     liveRuns
	queues   queues
	eraser   *eraser

	meters    *meters
	readiness readiness
}

// Serve answers requests until ctx ends, and then lets the runs that are under way finish.
func Serve(ctx context.Context, listener net.Listener, opts Options) error {
	return newServer(opts).serve(ctx, listener)
}

// newServer must be followed by serve, which ends its eraser.
func newServer(opts Options) *server {
	waitContext, endWaits := context.WithCancel(context.Background())
	return &server{
		Options:     opts,
		waitContext: waitContext,
		endWaits:    endWaits,
		runSlots:    make(chan struct{}, opts.MaxRuns),
		entrance:    make(chan struct{}, max(minEntrance, opts.Store.Connections())),
		eraser:      startEraser(opts.Store.Erase),
	}
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	runContext, cancelRuns := context.WithCancelCause(context.Background())
	defer cancelRuns(nil)
	s.runContext = runContext
	defer s.eraser.stop()
	stopMonitoring := s.startMonitoring()
	defer stopMonitoring()
	stopUpkeep := s.startUpkeep()
	defer stopUpkeep()

	web := s.newHTTPServer(s.logRequests(s.Origins.allow(s.routes())))
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return s.shutDown(web, s.DrainTimeout, cancelRuns)
	}
}

// shutDown takes no more runs, and cancels those that have not finished when the time for draining is up. Until they
// have ended it answers other requests, so that a run can be joined or cancelled, and /ready can say no.
func (s *server) shutDown(web *http.Server, drain time.Duration, cancelRuns context.CancelCauseFunc) error {
	drainTimer := time.AfterFunc(drain, func() { cancelRuns(errStopping) })
	defer drainTimer.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), drain+lastStepTimeout)
	defer cancel()
	s.drain(ctx, web)
	// If this times out, Close cuts off whoever is left.
	_ = web.Shutdown(ctx)
	s.live.wait(ctx)
	return web.Close()
}

// handler answers a request, or returns an error before it has written anything.
type handler func(request) error

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	// These routes need no identity.
	mux.HandleFunc(healthRoute, checkHealth)
	mux.HandleFunc(readyRoute, s.checkReadiness)
	mux.HandleFunc("GET /info", getInfo)

	route := func(pattern string, handle handler) {
		mux.Handle(pattern, s.identified(handle))
	}
	route("POST /threads", s.createThread)
	route("POST /threads/search", s.searchThreads)
	route("GET /threads/{id}", s.onThread(s.getThread))
	route("PATCH /threads/{id}", s.onThread(s.updateThread))
	route("DELETE /threads/{id}", s.onThread(s.deleteThread))
	route("GET /threads/{id}/state", s.onThread(s.getState))
	s.addHistoryRoutes(route)
	addAssistantRoutes(route)
	s.addRunRoutes(route)
	route("GET /approvals", forOperators(s.listApprovals))
	route("POST /approvals/{id}/{interrupt}", forOperators(s.decideApproval))
	route("/", refuseUnknownRoute)
	return mux
}

// identified runs a handler for the callers whose identity and body pass, and reports any error to the caller.
func (s *server) identified(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r, err := readRequest(w, raw, s.Identity)
		if err != nil {
			s.writeError(w, err)
			return
		}
		if err := handle(r); err != nil {
			s.writeError(w, err)
		}
	}
}

type health struct {
	OK bool `json:"ok"`
}

func checkHealth(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, health{OK: true})
}

func refuseUnknownRoute(r request) error {
	const format = "patchbay does not serve %s %s; docs/serve.md lists its routes"
	return refuse(http.StatusNotFound, format, r.Method, r.URL.Path)
}
