package folder

import (
	"cmp"
	"net/url"
	"strings"

	"patchbay/auth"
)

// These are the types of identity.
const (
	APIKey = "api_key"
	JWT    = "jwt"
)

// Identity is how callers over HTTP prove who they are.
type Identity struct {
	Type        string `toml:"type"`
	JWKSURL     string `toml:"jwks_url"`
	Issuer      string `toml:"issuer"`
	Audience    string `toml:"audience"`
	SupabaseURL string `toml:"supabase_url"`
	SharedOK    bool   `toml:"shared_between_users"`
	// An operator's token has OperatorValue in the claim that OperatorClaim names.
	OperatorClaim string `toml:"operator_claim"`
	OperatorValue string `toml:"operator_value"`
}

// fillDefaults sets the type, and what follows from a Supabase project's URL.
func (i *Identity) fillDefaults() {
	i.Type = cmp.Or(i.Type, APIKey)
	if i.SupabaseURL == "" {
		return
	}
	base := strings.TrimRight(i.SupabaseURL, "/") + "/auth/v1"
	i.JWKSURL = cmp.Or(i.JWKSURL, base+"/.well-known/jwks.json")
	i.Issuer = cmp.Or(i.Issuer, base)
	i.Audience = cmp.Or(i.Audience, "authenticated")
}

func (i *Identity) knowsOperators() bool {
	return i.Type == JWT && i.OperatorClaim != "" && i.OperatorValue != ""
}

func (i *Identity) checkOperator(at table) {
	outermost, _, _ := strings.Cut(i.OperatorClaim, ".")
	switch {
	case i.OperatorClaim == "" && i.OperatorValue == "":
	case !i.knowsOperators():
		at.fault("operator_claim", `to know an operator, set operator_claim, operator_value and type = "jwt"`)
	case outermost == "user_metadata":
		at.fault("operator_claim", "users can write their own user_metadata, and so make themselves operators; "+
			"use app_metadata")
	}
}

func (i *Identity) check(at table) {
	i.checkOperator(at)
	switch i.Type {
	case APIKey:
		if i.JWKSURL != "" || i.Issuer != "" || i.Audience != "" {
			at.fault("type", `these settings need type = "jwt"; with "api_key" they would separate no users`)
		}
	case JWT:
		if i.JWKSURL == "" || i.Issuer == "" || i.Audience == "" {
			at.fault("type", "jwt needs jwks_url, issuer and audience, or supabase_url")
		} else if !isSecureURL(i.JWKSURL) {
			at.fault("jwks_url", "the keys must come over HTTPS, or from loopback")
		}
	default:
		at.fault("type", `type must be "api_key" or "jwt"`)
	}
}

func isSecureURL(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return false
	}
	return address.Scheme == "https" || (address.Scheme == "http" && auth.IsLoopback(address))
}
