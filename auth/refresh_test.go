package auth_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp"
)

func TestParallelCallsRefreshOnceAndKeepUnknownKeys(t *testing.T) {
	s := newScene(t)
	s.logIn()
	s.setStored("theirs", `{"n":1.50}`)
	s.setStored("tokens.id_token", `"kept"`)
	work := s.Start(s.opts)
	expireInFile := func() { s.setStored("expires_at", "1.5") }
	for round, expire := range []func(){s.issuer.Expire, expireInFile} {
		expire()
		var calls sync.WaitGroup
		for range 30 {
			calls.Go(func() {
				if _, err := work.Hub.Call(Context(t), mcp.Caller{}, "s", "write", "{}"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		Equal(t, len(s.issuer.Forms("/token")), 2+round)
	}
	Equal(t, len(s.issuer.Server.Events()), 60)
	Equal(t, s.issuer.Forms("/token")[2].Get("resource"), s.issuer.URL+"/mcp")
	Equal(t, s.stored("[theirs,tokens.id_token]").Raw, `[{"n":1.50},"kept"]`)
}

func TestBareLoginOfDcodesIsRefreshedWhereItLies(t *testing.T) {
	s := newScene(t)
	s.logIn()
	s.stripAndExpireLogin()
	s.opts.Logins.Keyring = &Keyring{}
	Equal(t, s.state().Status, mcp.OK)
	Equal(t, s.stored("expires_at").Num > 2, true)
	s.logIn()
	Equal(t, s.files(sealedFolder), nil)
}

func TestOutcomesOfARefresh(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		answer http.HandlerFunc
		status mcp.Status
		reason string
	}{
		"outage": {
			answer: JSON(http.StatusServiceUnavailable, `{"error":"down"}`),
			status: mcp.Failed,
			reason: "the login is kept",
		},
		"rate limit": {
			answer: JSON(http.StatusTooManyRequests, `{"error":"slow"}`),
			status: mcp.Failed,
			reason: "the login is kept",
		},
		"hang-up": {
			answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			status: mcp.Failed,
			reason: "the login is kept",
		},
		"redirect": {
			answer: http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP,
			status: mcp.Failed,
			reason: "307",
		},
		"refusal": {
			answer: JSON(http.StatusBadRequest, `{"error":"invalid_grant","error_description":"revoked"}`),
			status: mcp.Unauthenticated,
			reason: "refresh token was refused (invalid_grant: revoked)",
		},
		"no new one": {
			answer: JSON(http.StatusOK, `{"access_token":"not-accepted"}`),
			status: mcp.Unauthenticated,
			reason: "refuses even a new token",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.logIn()
			refreshToken := s.stored("tokens.refresh_token").Str
			s.issuer.Expire()
			s.issuer.Override("/token", test.answer)
			state := s.state()
			Equal(t, state.Status, test.status)
			Contains(t, state.Reason, test.reason)
			Equal(t, s.stored("tokens.refresh_token").Str, refreshToken)
			Equal(t, s.issuer.Forms("/elsewhere"), nil)
			s.issuer.Override("/token", nil)
			Equal(t, s.state().Status, mcp.OK)
		})
	}
}

func TestRefreshOutlivesItsCallerAndQuitWaitsForIt(t *testing.T) {
	s := newScene(t)
	s.logIn()
	work := s.Start(s.opts)
	before := s.stored("tokens.refresh_token").Str
	ctx, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	s.issuer.Override("/token", func(w http.ResponseWriter, r *http.Request) {
		giveUp()
		<-release
		s.issuer.ServeHTTP(w, r)
	})
	s.issuer.Expire()
	_, err := work.Hub.Call(ctx, mcp.Caller{}, "s", "say", "{}")
	Fails(t, err, "canceled")
	close(release)
	work.Close()
	Equal(t, s.stored("tokens.refresh_token").Str != before, true)
}

func TestLooselySpeltTokenRepliesAreKept(t *testing.T) {
	tests := map[string]struct{ contentType, lifetime string }{
		"a fraction":         {contentType: "application/json", lifetime: "3600.0"},
		"a string":           {contentType: "application/json", lifetime: `"3600"`},
		"wrong content type": {contentType: "text/plain", lifetime: "3600"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.issuer.Override("/token", func(w http.ResponseWriter, r *http.Request) {
				reply := httptest.NewRecorder()
				s.issuer.ServeHTTP(reply, r)
				w.Header().Set("Content-Type", test.contentType)
				body := strings.Replace(reply.Body.String(), `"expires_in":3600`, `"expires_in":`+test.lifetime, 1)
				_, _ = io.WriteString(w, body)
			})
			s.logIn()
			s.issuer.Expire()
			Equal(t, s.state().Status, mcp.OK)
			Equal(t, s.stored("tokens.expires_in").Raw, "3600")
		})
	}
}

func TestALongTokenThatARefusalRepeatsIsNotShownInPart(t *testing.T) {
	s := newScene(t)
	s.logIn()
	token := strings.Repeat("0123secret", 29)
	s.setStored("tokens.refresh_token", `"`+token+`"`)
	s.issuer.Expire()
	refusal := `{"error":"invalid_grant","error_description":"Invalid refresh token: ` + token + `"}`
	s.issuer.Override("/token", JSON(http.StatusBadRequest, refusal))
	reason := s.state().Reason
	Contains(t, reason, "Invalid refresh token")
	Lacks(t, reason, "0123secret")
}

func TestABareLoginIsRefreshedOnlyAtItsIssuer(t *testing.T) {
	s := newScene(t)
	elsewhere := s.Issuer()
	s.issuer.Override(resourceDocument, http.NotFound)
	s.issuer.Override("/named", s.naming(elsewhere.URL))
	s.issuer.Override("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.issuer.URL+`/named"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	s.logIn()
	s.stripAndExpireLogin()
	Must(t, os.RemoveAll(s.Home().StatePath("logins")))

	s.issuer.Override("/named", JSON(http.StatusTooManyRequests, "{}"))
	Contains(t, s.state().Reason, "HTTP 429")
	s.issuer.Override("/named", s.naming(elsewhere.URL))
	s.state()
	Equal(t, len(s.issuer.Forms("/token")), 0)
	Equal(t, elsewhere.Forms("/token")[1].Get("grant_type"), "refresh_token")
}

func TestARefreshThatCannotBeSavedIsUsedAndSavedLater(t *testing.T) {
	s := newScene(t)
	s.logIn()
	// Beside a file with so long a name no temporary one can be made, even by root.
	unwritable := s.Path(strings.Repeat("x", 250))
	file := s.Path(s.tokenFile())
	Must(t, os.Rename(file, unwritable))
	Must(t, os.Symlink(unwritable, file))
	work := s.Start(s.opts)
	for range 2 {
		s.issuer.Expire()
		_, err := work.Hub.Call(Context(t), mcp.Caller{}, "s", "write", "{}")
		Must(t, err)
	}
	Must(t, os.Rename(unwritable, file))
	work.Close()
	s.issuer.Expire()
	Equal(t, s.state().Status, mcp.OK)
}
