package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/tidwall/gjson"
)

// Caller is who a request is from.
type Caller struct {
	// Subject owns the threads that the caller makes. It is "" for an API key.
	Subject string
}

// Identity tells who is calling, or refuses.
type Identity interface {
	Identify(*http.Request) (Caller, error)
}

// APIKey is one key that all callers share.
type APIKey string

// Identify compares digests, so that not even the key's length shows in the time taken.
func (key APIKey) Identify(r *http.Request) (Caller, error) {
	given, want := sha256.Sum256([]byte(r.Header.Get("X-Api-Key"))), sha256.Sum256([]byte(key))
	if subtle.ConstantTimeCompare(given[:], want[:]) != 1 {
		return Caller{}, refuse(http.StatusUnauthorized, "send the API key in the x-api-key header")
	}
	return Caller{}, nil
}

const (
	keysLife = 10 * time.Minute
	// fetchGap is the least time between fetches, so that forged key ids cannot flood the issuer.
	fetchGap      = 10 * time.Second
	fetchPatience = 5 * time.Second
	clockSkew     = 30 * time.Second
	maxKeysBytes  = 1 << 20
)

// JWT takes bearer tokens that an issuer has signed.
type JWT struct {
	KeysURL, Issuer, Audience string
	// FetchFailed tells the operator what callers are not told.
	FetchFailed func(error)

	fetching sync.Mutex
	mu       sync.Mutex
	keys     []jose.JSONWebKey
	fetched  time.Time
	tried    time.Time
}

// Identify implements Identity.
func (j *JWT) Identify(r *http.Request) (Caller, error) {
	scheme, raw, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, err := jwt.ParseSigned(strings.TrimSpace(raw), []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	})
	if err != nil || !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, refuse(http.StatusUnauthorized, "send a JWT that is signed with an asymmetric key, as Authorization: Bearer TOKEN")
	}
	keys, err := j.keysFor(token.Headers[0].KeyID)
	if err != nil {
		return Caller{}, err
	}
	for _, key := range keys {
		var claims jwt.Claims
		if (key.Algorithm == "" || key.Algorithm == token.Headers[0].Algorithm) && token.Claims(key.Key, &claims) == nil {
			return Caller{claims.Subject}, j.check(claims)
		}
	}
	return Caller{}, refuse(http.StatusUnauthorized, "the token is not signed by one of the issuer's keys")
}

func (j *JWT) check(claims jwt.Claims) error {
	err := claims.ValidateWithLeeway(jwt.Expected{Issuer: j.Issuer, AnyAudience: jwt.Audience{j.Audience}}, clockSkew)
	switch {
	case claims.Expiry == nil || time.Now().After(claims.Expiry.Time()):
		return refuse(http.StatusUnauthorized, "the token has expired, or has no expiry")
	case err != nil:
		return refuse(http.StatusUnauthorized, "the token is for another issuer or audience, or is not valid yet")
	case claims.Subject == "" || strings.ContainsFunc(claims.Subject, unicode.IsControl):
		return refuse(http.StatusUnauthorized, "the token names no subject")
	}
	return nil
}

func (j *JWT) cached(id string) (keys []jose.JSONWebKey, fresh bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, key := range j.keys {
		if key.KeyID == id || id == "" {
			keys = append(keys, key)
		}
	}
	return keys, keys != nil && time.Since(j.fetched) < keysLife
}

// keysFor fetches again for an id that is new, or keys that are old. In an outage the last keys stay in use.
func (j *JWT) keysFor(id string) ([]jose.JSONWebKey, error) {
	if keys, fresh := j.cached(id); fresh {
		return keys, nil
	}
	j.fetching.Lock()
	defer j.fetching.Unlock()
	if _, fresh := j.cached(id); !fresh && time.Since(j.tried) > fetchGap {
		keys, err := j.fetch()
		// The first fetch is free, so that a rotation soon after the start is followed at once.
		if err != nil || !j.fetched.IsZero() {
			j.tried = time.Now()
		}
		if err != nil {
			j.FetchFailed(err)
		} else {
			j.mu.Lock()
			j.keys, j.fetched = keys, time.Now()
			j.mu.Unlock()
		}
	}
	if j.fetched.IsZero() {
		return nil, refuse(http.StatusServiceUnavailable, "the issuer's keys cannot be fetched just now")
	}
	keys, _ := j.cached(id)
	return keys, nil
}

func (j *JWT) fetch() ([]jose.JSONWebKey, error) {
	client := http.Client{Timeout: fetchPatience, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != "https" || len(via) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Get(j.KeysURL)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxKeysBytes))
	set := gjson.GetBytes(body, "keys")
	if err != nil || response.StatusCode != http.StatusOK || !set.IsArray() {
		return nil, errors.Join(err, fmt.Errorf("HTTP %s held no key set", response.Status))
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Array() {
		// One key of an unknown type does not lose the others.
		var key jose.JSONWebKey
		if key.UnmarshalJSON([]byte(raw.Raw)) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
