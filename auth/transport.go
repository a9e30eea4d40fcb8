package auth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"patchbay/mcp/config"
)

// Transport adds a server's token to its requests, refreshes it, and records the server's challenges.
// It never logs in: that takes a person, and longer than a request may.
func (s *Store) Transport(launch config.Launch, next http.RoundTripper) http.RoundTripper {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.sessions, launch.Name); launch.HasAuthorization() {
		return next
	}
	origin, _ := url.Parse(launch.URL) // Expand has checked it
	session := &session{vault: s.vault(launch), launch: launch}
	s.sessions[launch.Name] = session
	return &transport{session, origin, next}
}

type transport struct {
	*session
	origin *url.URL
	next   http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !SameOrigin(request.URL, t.origin) {
		return t.next.RoundTrip(request)
	}
	response, err := t.authorized(request)
	return response, t.finished(err)
}

func (t *transport) authorized(request *http.Request) (*http.Response, error) {
	for rejected, retried := "", false; ; retried = true {
		token, err := t.token(request.Context(), rejected)
		if err != nil {
			return nil, err
		}
		if token == "" && (retried || t.launch.NeedsLogin) {
			return nil, &RequiredError{Reason: "not logged in"}
		}
		response, err := t.send(request.Context(), request, token, retried)
		if err != nil {
			return nil, err
		}
		challenge := readChallenge(response.Header)
		lacksScope := response.StatusCode == http.StatusForbidden && challenge.errorCode == "insufficient_scope"
		usesOAuth := challenge.offered || token != "" || t.launch.OAuth != config.OAuth{}
		if !lacksScope && (response.StatusCode != http.StatusUnauthorized || !usesOAuth) {
			return response, nil
		}
		_ = response.Body.Close()
		t.remember(challenge, lacksScope)
		switch {
		case lacksScope && (retried || !t.unattended()):
			return nil, &RequiredError{Reason: strings.TrimSpace("this needs more access than the login has: " + challenge.scope), MoreScope: token != ""}
		case retried:
			return nil, &RequiredError{Reason: "the server refuses even a new token"}
		}
		rejected = token
	}
}

func (t *transport) send(ctx context.Context, request *http.Request, token string, again bool) (_ *http.Response, err error) {
	request = request.Clone(ctx)
	if again && request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return t.next.RoundTrip(request)
}

// remember keeps a challenge for the login that follows, which may be in another process.
func (v vault) remember(c challenge, lacksScope bool) {
	v.note(func(n *notes) {
		if n.Challenged = true; c.resourceMetadata != "" {
			n.ResourceMetadata = c.resourceMetadata
		}
		if lacksScope {
			n.MoreScopes = union(n.MoreScopes, strings.Fields(c.scope))
		} else {
			n.Scope = c.scope
		}
	})
}

func union(lists ...[]string) []string {
	var all []string
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
