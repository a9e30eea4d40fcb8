package folder

import (
	"cmp"
	"net/url"
	"strings"

	"patchbay/auth"
)

// The types of identity.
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
}

// check also fills in what follows from the rest.
func (i *Identity) check(at place) {
	if i.SupabaseURL != "" {
		base := strings.TrimRight(i.SupabaseURL, "/") + "/auth/v1"
		i.JWKSURL, i.Issuer, i.Audience = cmp.Or(i.JWKSURL, base+"/.well-known/jwks.json"), cmp.Or(i.Issuer, base), cmp.Or(i.Audience, "authenticated")
	}
	keys, err := url.Parse(i.JWKSURL)
	switch i.Type = cmp.Or(i.Type, APIKey); {
	case i.Type == APIKey && i.JWKSURL+i.Issuer+i.Audience != "":
		at.fault("type", `these settings need type = "jwt"; with "api_key" they would separate no users`)
	case i.Type == APIKey:
	case i.Type != JWT:
		at.fault("type", `type must be "api_key" or "jwt"`)
	case i.JWKSURL == "" || i.Issuer == "" || i.Audience == "":
		at.fault("type", "jwt needs jwks_url, issuer and audience, or supabase_url")
	case err != nil || keys.Host == "" || keys.Scheme != "https" && (keys.Scheme != "http" || !auth.IsLoopback(keys)):
		at.fault("jwks_url", "the keys must come over HTTPS, or from loopback")
	}
}
