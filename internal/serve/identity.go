package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
)

// Caller is who a request is from.
type Caller struct {
	// Subject owns the threads that the caller makes. It is "" for a caller with an API key.
	Subject string
	// IsOperator lets the caller list and decide other users' calls that need an operator, and nothing more.
	IsOperator bool
}

// Identity tells who is calling, or refuses the request.
type Identity interface {
	Identify(*http.Request) (Caller, error)
}

// APIKey is an Identity with one key, which all callers share.
type APIKey string

// Identify compares digests, so that not even the key's length shows in the time that it takes.
func (key APIKey) Identify(r *http.Request) (Caller, error) {
	given := sha256.Sum256([]byte(r.Header.Get("X-Api-Key")))
	want := sha256.Sum256([]byte(key))
	if subtle.ConstantTimeCompare(given[:], want[:]) != 1 {
		return Caller{}, unauthorized("send the API key in the x-api-key header")
	}
	return Caller{}, nil
}

func unauthorized(message string) error {
	return &refusal{status: http.StatusUnauthorized, message: message}
}
