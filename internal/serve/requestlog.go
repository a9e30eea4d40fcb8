package serve

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"patchbay/internal/agent/fault"
	"patchbay/internal/text/redact"
)

const (
	requestIDHeader = "X-Request-Id"
	// maxOwnerLogged and maxDetailLogged keep a line of the log short.
	maxOwnerLogged  = 256
	maxDetailLogged = 1000
)

// loggedResponse is a response that keeps what the log says of its request.
type loggedResponse struct {
	http.ResponseWriter
	id     string
	status int
	owner  string
	// failure is set if the server is at fault.
	failure fault.Report
}

func (w *loggedResponse) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a ResponseController flush, and set deadlines.
func (w *loggedResponse) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// entryOf returns the log's entry for a response. One that is not logged gets an entry that nobody reads.
func entryOf(w http.ResponseWriter) *loggedResponse {
	if logged, ok := w.(*loggedResponse); ok {
		return logged
	}
	return &loggedResponse{}
}

// logRequests gives each request an id, and logs and counts it once it is answered.
func (s *server) logRequests(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		response := &loggedResponse{ResponseWriter: w, id: uuid.NewString()}
		w.Header().Set(requestIDHeader, response.id)
		next.ServeHTTP(response, r)

		took := time.Since(began)
		response.status = cmp.Or(response.status, http.StatusOK)
		route := routeOf(r)
		s.meters.requests.Add(1, route, strconv.Itoa(response.status))
		s.meters.requestSeconds.Observe(took.Seconds(), route)
		// Probes come every few seconds, and a change of readiness has a line of its own.
		if route != healthRoute && route != readyRoute {
			s.logRequest(r, response, took)
		}
	}
}

func (s *server) logRequest(r *http.Request, response *loggedResponse, took time.Duration) {
	level := slog.LevelInfo
	if response.status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	// A run that has just been made is named only in the response.
	location, newRun, _ := strings.Cut(response.Header().Get("Content-Location"), "runs/")
	newThread := strings.Trim(strings.TrimPrefix(location, "/threads"), "/")
	s.Log.LogAttrs(r.Context(), level, "request",
		slog.String("request_id", response.id),
		slog.String("route", routeOf(r)),
		slog.Int("status", response.status),
		durationAttr(took),
		ownerAttr(response.owner),
		idAttr("thread_id", cmp.Or(newThread, r.PathValue("id"))),
		idAttr("run_id", cmp.Or(newRun, r.PathValue("run"))),
		optionalAttr("cause", string(response.failure.Cause)),
		s.detailAttr(response.failure),
	)
}

// routeOf returns the pattern that a request has matched. Its own method and path are whatever the caller made up.
func routeOf(r *http.Request) string {
	if r.Pattern == "" || r.Pattern == "/" {
		return "other"
	}
	return r.Pattern
}

// optionalAttr is left out of its line if the value is "".
func optionalAttr(key, value string) slog.Attr {
	if value == "" {
		return slog.Attr{}
	}
	return slog.String(key, value)
}

// idAttr is left out unless the value is an id, since a caller can put any text into a path.
func idAttr(key, value string) slog.Attr {
	if uuid.Validate(value) != nil {
		return slog.Attr{}
	}
	return slog.String(key, value)
}

func ownerAttr(owner string) slog.Attr {
	return optionalAttr("owner", redact.Shorten(owner, maxOwnerLogged))
}

func durationAttr(took time.Duration) slog.Attr {
	return slog.Float64("duration_ms", float64(took.Microseconds())/1000)
}

func (s *server) detailAttr(report fault.Report) slog.Attr {
	if report.Detail == "" {
		return slog.Attr{}
	}
	return slog.String("detail", redact.Shorten(s.Mask(report.Detail), maxDetailLogged))
}
