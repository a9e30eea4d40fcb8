package serve

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	allowedMethods = "GET, POST, PATCH, DELETE"
	// exposedHeaders are those that a page may read. LangGraph's client finds a run, and rejoins it, by the first two.
	exposedHeaders = "Content-Location, Location, Retry-After, X-Pagination-Next, X-Request-Id"
	// preflightSeconds is how long a browser may remember the answer to a preflight.
	preflightSeconds = "600"
	// maxShownOrigin bounds what is repeated of an origin that a stranger has sent.
	maxShownOrigin = 200
)

// Origins lists the origins whose pages may call the server from a browser. It is the value of a repeatable flag.
type Origins []string

// Set adds an origin, in the spelling that browsers send.
func (o *Origins) Set(text string) error {
	origin, err := parseOrigin(text)
	if err != nil {
		return err
	}
	*o = append(*o, origin)
	return nil
}

// String lists the origins.
func (o *Origins) String() string { return strings.Join(*o, ", ") }

// Type names the flag's value in the help.
func (o *Origins) Type() string { return "origin" }

// parseOrigin refuses whatever no browser would send, since it would match nothing and leave no hint why.
func parseOrigin(text string) (string, error) {
	if strings.ContainsAny(text, "*,") {
		return "", errors.New("name one whole origin, and repeat the flag for each further one")
	}
	address, err := url.Parse(strings.ToLower(text))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", errors.New("an origin is http:// or https://, a host and perhaps a port, as in https://example.com")
	}
	if strings.ContainsFunc(address.Host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "", errors.New("write the host in its xn-- form, as browsers send it")
	}
	port, err := portSuffix(address)
	if err != nil {
		return "", err
	}
	origin := address.Scheme + "://" + strings.TrimSuffix(address.Host, ":"+address.Port()) + port
	hasPath := address.Path != "" && address.Path != "/"
	if hasPath || address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return "", fmt.Errorf("an origin has only a scheme, a host and a port; use %s", origin)
	}
	return origin, nil
}

// portSuffix returns what follows the host in an origin. Browsers leave out the scheme's usual port.
func portSuffix(address *url.URL) (string, error) {
	if address.Port() == "" {
		return "", nil
	}
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("a port is from 1 to 65535")
	}
	suffix := fmt.Sprint(":", port)
	if address.Scheme == "http" && suffix == ":80" || address.Scheme == "https" && suffix == ":443" {
		return "", nil
	}
	return suffix, nil
}

// allow answers preflights, which carry no credentials, and lets the origins' pages read every other response.
// A request from elsewhere is still served, because a proxy may serve a page and this API under one origin.
func (o *Origins) allow(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		allowed := slices.Contains(*o, origin)
		if len(*o) > 0 {
			w.Header().Add("Vary", "Origin")
		}
		if allowed {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", exposedHeaders)
		}
		isPreflight := r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
		switch {
		case !isPreflight:
			next.ServeHTTP(w, r)
		case allowed:
			acceptPreflight(w, r)
		default:
			refusePreflight(w, origin)
		}
	})
}

// acceptPreflight allows whichever headers the page asks for, since pages add their own for tracing and for proxies.
func acceptPreflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Add("Vary", "Access-Control-Request-Headers")
	w.Header().Set("Access-Control-Allow-Methods", allowedMethods)
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", preflightSeconds)
	w.WriteHeader(http.StatusNoContent)
}

// refusePreflight tells the operator too, because a browser hides this answer from the page.
func refusePreflight(w http.ResponseWriter, origin string) {
	origin = origin[:min(len(origin), maxShownOrigin)]
	slog.Warn("a page was refused, since --cors-origin does not name its origin", "origin", origin)
	detail := fmt.Sprintf("pages of %q may not call this server; its operator can add --cors-origin", origin)
	writeJSON(w, http.StatusForbidden, errorBody{Detail: detail})
}
