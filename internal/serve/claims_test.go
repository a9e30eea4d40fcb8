package serve

import (
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

func TestAClaimIsFoundAsEachIssuerWritesIt(t *testing.T) {
	for name, test := range map[string]struct {
		path, payload string
		want          bool
	}{
		"a string":           {path: "role", payload: `{"role":"ops"}`, want: true},
		"a list":             {path: "role", payload: `{"role":["a","ops"]}`, want: true},
		"Keycloak's realm":   {path: "realm_access.roles", payload: `{"realm_access":{"roles":["ops"]}}`, want: true},
		"a client with dots": {path: "access.a.b.roles", payload: `{"access":{"a.b":{"roles":["ops"]}}}`, want: true},
		"Auth0's namespace":  {path: "https://a.test/r", payload: `{"https://a.test/r":["ops"]}`, want: true},
		"Supabase":           {path: "app_metadata.role", payload: `{"app_metadata":{"role":"ops"}}`, want: true},
		"one of the scopes":  {path: "scope", payload: `{"scope":"openid ops"}`, want: true},
		"a part of a scope":  {path: "scope", payload: `{"scope":"openid devops"}`},
		"a word of a string": {path: "role", payload: `{"role":"not ops"}`},
		"another case":       {path: "role", payload: `{"role":"OPS"}`},
		"another place":      {path: "role", payload: `{"user_metadata":{"role":"ops"}}`},
		"a key":              {path: "role", payload: `{"role":{"ops":false}}`},
		"a list in a list":   {path: "role", payload: `{"role":[["ops"]]}`},
		"no wildcards":       {path: "r*", payload: `{"role":"ops"}`},
		"no path":            {payload: `{"":"ops"}`},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, Claim{Path: test.path, Value: "ops"}.isIn(gjson.Parse(test.payload)), test.want)
		})
	}
}

func TestAClaimMayBeAFlag(t *testing.T) {
	claim := Claim{Path: "admin", Value: "true"}
	Equal(t, claim.isIn(gjson.Parse(`{"admin":true}`)), true)
	Equal(t, claim.isIn(gjson.Parse(`{"admin":false}`)), false)
}
