package auth

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"patchbay/internal/sys/seal"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
)

func TestReadChallenge(t *testing.T) {
	tests := map[string]struct {
		lines []string
		want  challenge
	}{
		"no header":      {},
		"another scheme": {lines: []string{`Basic realm="a", scope="b"`}},
		"a bare scheme":  {lines: []string{"bearer"}, want: challenge{offered: true}},
		"every parameter": {
			lines: []string{`Bearer error=invalid_token, Scope="a b", resource_metadata="/doc?a=1,2"`},
			want:  challenge{offered: true, errorCode: "invalid_token", scope: "a b", resourceMetadata: "/doc?a=1,2"},
		},
		"between other schemes": {
			lines: []string{`Basic realm="a,b"`, `Bearer scope="mine", DPoP scope="theirs"`},
			want:  challenge{offered: true, scope: "mine"},
		},
		"an escaped quote": {
			lines: []string{`Bearer realm="a\", scope=b"`},
			want:  challenge{offered: true},
		},
	}
	for name, test := range tests {
		if got := readChallenge(http.Header{"Www-Authenticate": test.lines}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestOnlyHTTPSAndLoopbackAreSecure(t *testing.T) {
	for address, want := range map[string]bool{
		"https://a.example/token":    true,
		"http://localhost:1/token":   true,
		"http://127.0.0.1/token":     true,
		"http://[::1]/token":         true,
		"http://a.example/token":     false,
		"http://localhost.a.example": false,
		"ftp://localhost/token":      false,
		"https:///token":             false,
		"":                           false,
	} {
		if got := isSecure(address); got != want {
			t.Errorf("%q: got %t", address, got)
		}
	}
}

func TestAResourceMustCoverTheServer(t *testing.T) {
	server := &url.URL{Scheme: "https", Host: "a.example", Path: "/team/mcp/"}
	for resource, want := range map[string]bool{
		"https://a.example/team/mcp":      true,
		"https://A.example:443/team/":     true,
		"https://a.example":               true,
		"https://a.example/te":            false,
		"https://a.example/team/mcp/more": false,
		"https://a.example:444":           false,
		"http://a.example":                false,
		"https://b.example/team/mcp":      false,
	} {
		if got := resourceCovers(resource, server); got != want {
			t.Errorf("%q: got %t", resource, got)
		}
	}
}

func TestChooseScopes(t *testing.T) {
	tests := map[string]struct {
		configured string
		known      hints
		want       []string
	}{
		"all that the server uses": {want: []string{"read", "write"}},
		"the challenge's":          {known: hints{Scope: "read"}, want: []string{"read"}},
		"the config's":             {configured: "mine", known: hints{Scope: "read"}, want: []string{"mine"}},
		"a step-up": {
			known: hints{Scope: "read", MoreScopes: []string{"admin", "read"}},
			want:  []string{"read", "granted", "admin"},
		},
	}
	found := discovery{scopes: []string{"read", "write"}}
	for name, test := range tests {
		got := chooseScopes(config.OAuth{Scopes: test.configured}, test.known, found, []string{"granted"})
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnAnswerMustComeFromTheIssuer(t *testing.T) {
	const (
		silent    metadata = `{"issuer":"https://a.example"}`
		promising metadata = `{"issuer":"https://a.example","authorization_response_iss_parameter_supported":true}`
	)
	tests := map[string]struct {
		issuer      metadata
		query, want string
	}{
		"unnamed":                 {issuer: silent, query: "code=c"},
		"named":                   {issuer: promising, query: "code=c&iss=https://a.example"},
		"unnamed against promise": {issuer: promising, query: "code=c", want: "does not name its issuer"},
		"with a final slash":      {issuer: silent, query: "code=c&iss=https://a.example/", want: "came from"},
		"a refusal":               {issuer: silent, query: "error=no&error_description=why", want: "(no: why)"},
		"a stranger's refusal":    {issuer: silent, query: "error=no&iss=https://b.example", want: "came from"},
	}
	for name, test := range tests {
		err := checkAnswer(ParsePasted(test.query), test.issuer)
		if (err == nil) != (test.want == "") || (err != nil && !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestARefusalIsToldFromAnOutage(t *testing.T) {
	tests := map[string]struct {
		status  int
		code    string
		refused bool
	}{
		"a code":                  {status: http.StatusForbidden, code: "invalid_grant", refused: true},
		"a bare 400":              {status: http.StatusBadRequest, refused: true},
		"a bare 401":              {status: http.StatusUnauthorized, refused: true},
		"a bare 403":              {status: http.StatusForbidden},
		"a code with a 500":       {status: http.StatusInternalServerError, code: "invalid_grant"},
		"a code with a timeout":   {status: http.StatusRequestTimeout, code: "invalid_grant"},
		"server_error":            {status: http.StatusBadRequest, code: "server_error"},
		"temporarily_unavailable": {status: http.StatusBadRequest, code: "temporarily_unavailable"},
	}
	for name, test := range tests {
		err := classifyIssuerError(&oauth2.RetrieveError{
			Response:  &http.Response{StatusCode: test.status},
			ErrorCode: test.code,
			Body:      []byte("a-token"),
		})
		_, refused := errors.AsType[*refusalError](err)
		if refused != test.refused || strings.Contains(err.Error(), "a-token") {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestALockedKeyringIsALastingOutage(t *testing.T) {
	locked := explainLocked(&seal.LockedError{Cause: errors.New("failed to unlock")})
	if outage, ok := errors.AsType[*OutageError](locked); !ok || !outage.Lasting {
		t.Errorf("a locked keyring gave %#v", locked)
	}
}

func TestWhereAClientSecretTravels(t *testing.T) {
	const postOnly metadata = `{"token_endpoint_auth_methods_supported":["client_secret_post"]}`
	tests := map[string]struct {
		issuer           metadata
		method           string
		inHeader, inBody bool
	}{
		"by default":             {inHeader: true},
		"as the issuer asks":     {issuer: postOnly, inBody: true},
		"as the client has said": {issuer: postOnly, method: authBasic, inHeader: true},
		"by post":                {method: authPost, inBody: true},
		"not at all":             {method: authNone},
	}
	store := NewStore(Options{Secrets: &redact.Redactor{}})
	for name, test := range tests {
		withSecret := client(`{"client_secret":"secret"}`).with(authMethodKey, test.method)
		issuer := store.requesterFor(config.Launch{}).newIssuer(test.issuer, withSecret, "")
		inHeader := issuer.config.Endpoint.AuthStyle == oauth2.AuthStyleInHeader
		inBody := issuer.secretInBody() != ""
		if inHeader != test.inHeader || inBody != test.inBody {
			t.Errorf("%s: in the header %t, in the body %t", name, inHeader, inBody)
		}
	}
}
