package serve

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/tidwall/gjson"
)

// clockSkew is how far the issuer's clock may be ahead of this machine's.
const clockSkew = 30 * time.Second

// JWT is an Identity that takes bearer tokens which an issuer has signed.
type JWT struct {
	// KeysURL is the address of the issuer's JSON Web Key Set.
	KeysURL  string
	Issuer   string
	Audience string
	// Operator is the claim that makes a caller an operator.
	Operator Claim
	// Transport carries the request for the keys.
	Transport http.RoundTripper
	// FetchFailed tells the operator why the keys could not be fetched. Callers are not told the reason.
	FetchFailed func(error)

	keys keyCache
}

// Identify returns the subject of the request's token.
func (j *JWT) Identify(r *http.Request) (Caller, error) {
	token, err := bearerToken(r)
	if err != nil {
		return Caller{}, err
	}
	claims, payload, err := j.verifiedClaims(token)
	if err != nil {
		return Caller{}, err
	}
	if err := j.checkClaims(claims); err != nil {
		return Caller{}, err
	}
	return Caller{Subject: claims.Subject, IsOperator: j.Operator.isIn(gjson.ParseBytes(payload))}, nil
}

// bearerToken parses the request's token, and does not verify it.
func bearerToken(r *http.Request) (*jwt.JSONWebToken, error) {
	asymmetric := []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512,
		jose.PS256, jose.PS384, jose.PS512,
		jose.ES256, jose.ES384, jose.ES512,
		jose.EdDSA,
	}
	scheme, raw, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, err := jwt.ParseSigned(strings.TrimSpace(raw), asymmetric)
	if err != nil || !strings.EqualFold(scheme, "Bearer") {
		return nil, unauthorized("send a JWT that is signed with an asymmetric key, as Authorization: Bearer TOKEN")
	}
	return token, nil
}

// verifiedClaims returns a token's registered claims, and its whole payload, if one of the issuer's keys has signed it.
func (j *JWT) verifiedClaims(token *jwt.JSONWebToken) (jwt.Claims, json.RawMessage, error) {
	header := token.Headers[0]
	keys, err := j.keys.find(header.KeyID, j.fetchKeys)
	if err != nil {
		return jwt.Claims{}, nil, err
	}
	for _, key := range keys {
		if key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		var claims jwt.Claims
		var payload json.RawMessage
		if err := token.Claims(key.Key, &claims, &payload); err == nil {
			return claims, payload, nil
		}
	}
	return jwt.Claims{}, nil, unauthorized("the token is not signed by one of the issuer's keys")
}

func (j *JWT) fetchKeys() ([]jose.JSONWebKey, error) {
	keys, err := fetchKeySet(j.Transport, j.KeysURL)
	if err != nil {
		j.FetchFailed(err)
	}
	return keys, err
}

func (j *JWT) checkClaims(claims jwt.Claims) error {
	// The library would take a token with no expiry, and would allow for clock skew on the expiry too.
	if claims.Expiry == nil || time.Now().After(claims.Expiry.Time()) {
		return unauthorized("the token has expired, or has no expiry")
	}
	expected := jwt.Expected{Issuer: j.Issuer, AnyAudience: jwt.Audience{j.Audience}}
	if err := claims.ValidateWithLeeway(expected, clockSkew); err != nil {
		return unauthorized("the token is for another issuer or audience, or is not valid yet")
	}
	if claims.Subject == "" || strings.ContainsFunc(claims.Subject, unicode.IsControl) {
		return unauthorized("the token names no subject")
	}
	return nil
}
