//go:build unix

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	. "patchbay/internal/test/kit"
)

// keySet is an identity provider's signing keys.
type keySet struct {
	t       testing.TB
	url     string
	mu      sync.Mutex
	key     jose.JSONWebKey
	fetches int
}

// keySet serves an identity provider's keys until the test ends.
func (m machine) keySet() *keySet {
	k := &keySet{t: m.T}
	k.rotate()
	server := httptest.NewServer(k)
	m.T.Cleanup(server.Close)
	k.url = server.URL
	return k
}

// ServeHTTP lists the real key after two that patchbay must ignore: one of an unknown type, and a shared secret.
func (k *keySet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.fetches++
	if r.URL.Path != "/auth/v1/.well-known/jwks.json" {
		return
	}
	public, _ := json.Marshal(k.key.Public())
	zeros := strings.Repeat("A", 43)
	_, _ = fmt.Fprintf(w, `{"keys":[{"kty":"unknown"},{"kty":"oct","kid":"shared","k":"%s"},%s]}`, zeros, public)
}

func (k *keySet) fetchCount() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.fetches
}

func (k *keySet) rotate() {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(k.t, err)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.key = jose.JSONWebKey{Key: private, KeyID: rand.Text(), Algorithm: "ES256"}
}

// identity is the part of agent.toml that trusts these keys.
func (k *keySet) identity() string {
	return fmt.Sprintf("[identity]\ntype = 'jwt'\nsupabase_url = %q\n", k.url)
}

// draftToken is a token before it is signed.
type draftToken struct {
	jwt.Claims
	key jose.JSONWebKey
	// more holds the claims that are the issuer's own.
	more map[string]any
}

// token signs a token for a subject. It is valid unless changes spoil it.
func (k *keySet) token(subject string, changes ...func(*draftToken)) string {
	draft := draftToken{key: k.key, Claims: jwt.Claims{
		Subject:  subject,
		Issuer:   k.url + "/auth/v1",
		Audience: jwt.Audience{"authenticated"},
		Expiry:   jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}}
	for _, change := range changes {
		change(&draft)
	}
	signingKey := jose.SigningKey{Algorithm: jose.SignatureAlgorithm(draft.key.Algorithm), Key: draft.key}
	options := new(jose.SignerOptions).WithHeader("kid", draft.key.KeyID)
	signer, err := jose.NewSigner(signingKey, options)
	Must(k.t, err)
	token, err := jwt.Signed(signer).Claims(draft.Claims).Claims(draft.more).Serialize()
	Must(k.t, err)
	return token
}

// invalidTokens returns tokens that must be refused, by what is wrong with them.
func (k *keySet) invalidTokens() map[string]string {
	ada := strings.Split(k.token("ada"), ".")
	bob := strings.Split(k.token("bob"), ".")
	noAlgorithm := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
	past := jwt.NewNumericDate(time.Now().Add(-2 * time.Second))
	shared := jose.JSONWebKey{Key: make([]byte, 32), KeyID: "shared", Algorithm: "HS256"}
	return map[string]string{
		"not a token":      "nonsense",
		"no signature":     noAlgorithm + "." + ada[1] + ".",
		"another's claims": ada[0] + "." + bob[1] + "." + ada[2],
		"expired":          k.token("ada", func(d *draftToken) { d.Expiry = past }),
		"no expiry":        k.token("ada", func(d *draftToken) { d.Expiry = nil }),
		"another audience": k.token("ada", func(d *draftToken) { d.Audience = jwt.Audience{"another"} }),
		"another issuer":   k.token("ada", func(d *draftToken) { d.Issuer = "another" }),
		"a shared secret":  k.token("ada", func(d *draftToken) { d.key = shared }),
		"no subject":       k.token(""),
	}
}
