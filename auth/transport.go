package auth

import (
	"net/http"

	"patchbay/mcp/config"
)

// Transport turns a server's OAuth challenge into a RequiredError.
func Transport(launch config.Launch, next http.RoundTripper) http.RoundTripper {
	if launch.HasAuthorization() {
		return next
	}
	return &transport{launch, next}
}

type transport struct {
	launch config.Launch
	next   http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.launch.NeedsLogin {
		return nil, &RequiredError{Reason: "not logged in"}
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && readChallenge(response.Header).offered {
		_ = response.Body.Close()
		return nil, &RequiredError{Reason: "not logged in"}
	}
	return response, err
}
