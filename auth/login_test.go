package auth_test

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"testing"

	"patchbay/auth"
	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func TestLoginIsSavedInDcodesFormat(t *testing.T) {
	s := newScene(t)
	Equal(t, s.state().Status, mcp.Unauthenticated)
	Equal(t, s.Open(s.opts).Logins.Lacking(), []string{"s"})
	attempt := s.begin(auth.Choices{})
	link, err := url.Parse(attempt.Link)
	Must(t, err)
	Equal(t, link.Query().Get("resource"), s.issuer.URL+"/mcp")
	Equal(t, link.Query().Get("scope"), "issues")
	Equal(t, link.Query().Get("code_challenge_method"), "S256")

	answer := Approve(t, attempt.Link, nil)
	Fails(t, attempt.Paste(attempt.Link), "no code in it")
	Equal(t, Visit(t, answer+"x"), http.StatusBadRequest)
	Fails(t, <-attempt.Refusals(), "state does not match")
	Equal(t, Visit(t, answer), http.StatusOK)
	Must(t, attempt.Wait(Context(t)))

	Contains(t, s.state().Login, "in a private file, ")
	Equal(t, s.stored("[version,tokens.token_type,tokens.expires_in]").Raw, `[1,"Bearer",3600]`)
	Equal(t, s.stored("client_info.[grant_types.1,redirect_uris.#]").Raw, `["refresh_token",1]`)
	Equal(t, s.stored("oauth_metadata.issuer").Str, s.issuer.URL)
	modes := map[string]os.FileMode{s.tokenFile(): 0o600, plainFolder: 0o700}
	for path, want := range modes {
		info, err := os.Stat(s.Path(path))
		Must(t, err)
		Equal(t, info.Mode().Perm(), want)
	}
	Equal(t, s.Open(s.opts).Logins.Lacking(), nil)
}

func TestTokenFileNamesAreDcodes(t *testing.T) {
	w := NewWorld(t)
	w.Servers(UserFile,
		"linear", `{"url": "https://mcp.linear.app/mcp", "auth": "oauth"}`,
		"github", `{"url": "https://api.githubcopilot.com/mcp/", "auth": "oauth"}`)
	// The first is the name for the same address with a final slash.
	for _, name := range []string{"linear-0794457ee04c2f7a", "github-ca602dd499edea08"} {
		w.Write(plainFolder+"/"+name+".json", `{"version": 1, "tokens": {"access_token": "x"}, "expires_at": 1.0}`)
	}
	Equal(t, w.Open(workspace.Options{}).Logins.Lacking(), []string{"linear"})
}

func TestASlackLoginIsFoundUnderEitherOfDcodesNames(t *testing.T) {
	const byClient, byAddress = "slack-de8224388b35a57f", "slack-96e916eb99ea9fbc"
	for _, name := range []string{byClient, byAddress} {
		w := NewWorld(t)
		w.Servers(UserFile, "slack", `{"url": "https://mcp.slack.com/mcp", "oauth": {"client_id": "1.2"}}`)
		Equal(t, w.Open(workspace.Options{}).Logins.Lacking(), []string{"slack"})
		w.Write(plainFolder+"/"+name+".json", `{"version": 1, "tokens": {"access_token": "x"}}`)
		Equal(t, w.Open(workspace.Options{}).Logins.Lacking(), nil)
	}
}

func TestAbandonedLoginKeepsTheOldTokenAndItsRetryRegistersAgain(t *testing.T) {
	s := newScene(t)
	s.logIn()
	s.logIn()
	Equal(t, len(s.issuer.Forms("/register")), 1)
	before := s.stored("@this").Raw
	ctx, abandon := context.WithCancel(t.Context())
	abandon()
	Fails(t, s.begin(auth.Choices{}).Wait(ctx), "canceled")
	Equal(t, s.stored("@this").Raw, before)
	s.logIn()
	Equal(t, len(s.issuer.Forms("/register")), 2)
}

func TestConfiguredHeaderWinsOverALogin(t *testing.T) {
	s := newScene(t)
	s.logIn()
	s.Servers(UserFile, "s", With(Remote(s.issuer.URL+"/mcp"), `"headers": {"authorization": "Bearer mine"}`))
	Contains(t, s.state().Reason, "HTTP 401")
}

func TestStepUpAsksForTheUnionNextTime(t *testing.T) {
	s := newScene(t)
	s.logIn()
	work := s.Start(s.opts)
	s.issuer.Override("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="a,b", Bearer error="insufficient_scope", scope="admin"`)
		w.WriteHeader(http.StatusForbidden)
	})
	_, err := work.Hub.Call(Context(t), mcp.Caller{}, "s", "write", "{}")
	Fails(t, err, "more access", "patchbay mcp login s")
	Equal(t, work.Snapshot().Servers[0].Status, mcp.OK)
	s.issuer.Override("/mcp", nil)
	s.logIn()
	Equal(t, s.stored("tokens.scope").Str, "issues admin")
}

func TestARefusedStepUpIsNotAskedForAgain(t *testing.T) {
	s := newScene(t)
	s.logIn()
	work := s.Start(s.opts)
	s.issuer.Override("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="admin"`)
		w.WriteHeader(http.StatusForbidden)
	})
	_, err := work.Hub.Call(Context(t), mcp.Caller{}, "s", "write", "{}")
	Fails(t, err, "more access")
	s.issuer.Override("/mcp", nil)
	attempt := s.begin(auth.Choices{})
	answer := url.Values{"error": {"invalid_scope"}, "state": auth.ParsePasted(attempt.Link)["state"]}
	Must(t, attempt.Paste("?"+answer.Encode()))
	Fails(t, attempt.Wait(Context(t)), "will not ask for admin")
	s.logIn()
	Equal(t, s.stored("tokens.scope").Str, "issues")
}

func TestUnsafeIssuersAreRefused(t *testing.T) {
	t.Parallel()
	tests := map[string]struct{ member, want string }{
		"plain HTTP":   {member: `"token_endpoint":"http://issuer.invalid/token"`, want: "is not HTTPS"},
		"a file":       {member: `"authorization_endpoint":"file:///etc/passwd"`, want: "is not HTTPS"},
		"another name": {member: `"issuer":"https://other.invalid"`, want: "claims to be"},
		"weak PKCE":    {member: `"code_challenge_methods_supported":["plain"]`, want: "PKCE"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.issuer.Override(issuerDocument, metadataAt(s.issuer.URL, test.member, registration))
			login, err := s.Open(s.opts).Logins.Prepare(Context(t), "s")
			if err == nil {
				_, err = login.Begin(Context(t), auth.Choices{})
			}
			Fails(t, err, test.want)
			Equal(t, s.issuer.Forms("/register"), nil)
		})
	}
}

func TestPresetClientIsNeverShownToANewIssuer(t *testing.T) {
	s := newScene(t)
	const preset = `"oauth": {"grant": "client_credentials", "client_id": "ci", "client_secret": "ci-secret-value"}`
	s.Servers(UserFile, "s", With(Remote(s.issuer.URL+"/mcp"), preset))
	Contains(t, s.state().Reason, "client credentials were refused")
	other := s.Issuer()
	s.issuer.Override(resourceDocument, s.naming(other.URL))
	Contains(t, s.state().Reason, "its client id belongs to "+s.issuer.URL)
	Equal(t, other.Forms("/token"), nil)
}

func TestAnotherProcessesLoginReconnectsAServerThatWorks(t *testing.T) {
	s := newScene(t)
	s.logIn()
	work := s.Start(workspace.Options{Live: true})
	first := work.Snapshot().Servers[0].Connection
	s.issuer.Expire()
	Equal(t, s.state().Status, mcp.OK) // This refreshes elsewhere, which is no reason to reconnect.
	work.Reload()
	Equal(t, work.Snapshot().Servers[0].Connection, first)
	s.logIn()
	Until(t, work, "s", func(server *workspace.Server) bool {
		return server.Connection != first && server.Status == mcp.OK
	})
}

func FuzzPastedAddressSurvivesWrapping(f *testing.F) {
	f.Add("a b+/=;#\\?", uint8(30))
	f.Fuzz(func(t *testing.T, code string, at uint8) {
		address := "http://localhost:1/callback?" + url.Values{"code": {code}, "state": {"s"}}.Encode()
		cut := int(at) % len(address)
		got := auth.ParsePasted(" '" + address[:cut] + " \r\n " + address[cut:] + "'\n")
		Equal(t, got, url.Values{"code": {code}, "state": {"s"}})
		auth.ParsePasted(code)
	})
}
