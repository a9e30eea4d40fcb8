package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"patchbay/mcp/config"
)

// refreshPatience is less than the time that other processes wait for the lock.
const refreshPatience = 30 * time.Second

// session is one connection's use of a login.
type session struct {
	vault
	launch config.Launch

	mu      sync.Mutex
	login   held
	seen    [2]int64 // the vault's stamp when login was read
	read    bool     // login has been read at all
	failed  bool     // the last request lacked a usable login
	refused map[string]error

	// The login that the connection began with, and the vault's stamp then.
	firstID    string
	firstStamp [2]int64
}

func (s *session) unattended() bool { return s.launch.OAuth.Grant == config.GrantClientCredentials }

func (s *session) where() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.login.accessToken() == "":
		return ""
	case s.unattended():
		return "client credentials; the token is kept in memory alone"
	case s.login.key != "":
		return "sealed under a key in the system's keyring"
	}
	return "in dcode's token file, " + s.store.opts.Home.Abbreviate(s.plain)
}

func (s *session) finished(err error) error {
	if required, ok := errors.AsType[*RequiredError](err); ok && !required.MoreScope {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.failed = true
	}
	return s.store.opts.Secrets.Error(err)
}

// outdated is false after another process's refresh, which the next request picks up unaided.
func (s *session) outdated() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.read {
		return false
	}
	stamp := s.stamp()
	replaced := stamp != s.firstStamp && s.readNotes().LoginID != s.firstID
	return replaced || stamp != s.seen && (s.failed || s.login.accessToken() == "" || stamp == [2]int64{})
}

// current reads the vault only when it has changed.
func (s *session) current(ctx context.Context) (held, error) {
	stamp := s.stamp()
	s.mu.Lock()
	login, fresh := s.login, s.unattended() || s.read && stamp == s.seen && !s.failed
	s.mu.Unlock()
	if fresh {
		return login, nil
	}
	login, err := s.load(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.read {
		s.firstID, s.firstStamp = s.readNotes().LoginID, stamp
	}
	s.login, s.seen, s.read, s.failed = login, stamp, true, err != nil
	return login, err
}

func (s *session) keep(login held) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login, s.seen = login, s.stamp()
}

// token is the access token to send, or "" if there is no login. rejected is one that the server has just refused.
func (s *session) token(ctx context.Context, rejected string) (string, error) {
	login, err := s.current(ctx)
	token := login.accessToken()
	usable := token != "" && token != rejected && !login.expiresWithin(0)
	if err != nil || token == "" && !s.unattended() || usable && !login.expiresWithin(refreshMargin) {
		return token, err
	}
	// The refresh outlives its caller: once it is sent, its answer is the only copy of the login.
	renewal := s.store.refreshes.DoChan(s.plain+token, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*refreshPatience)
		defer cancel()
		if s.unattended() {
			return s.grantUnattended(ctx)
		}
		return s.refresh(ctx, login)
	})
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case outcome := <-renewal:
		if outcome.Err != nil && usable {
			return token, nil
		}
		return outcome.Val.(held).accessToken(), outcome.Err
	}
}

func (s *session) refresh(ctx context.Context, stale held) (held, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return held{}, &OutageError{Cause: err}
	}
	defer unlock()
	login, err := s.load(ctx)
	renewedElsewhere := login.record != stale.record && login.accessToken() != stale.accessToken() && !login.expiresWithin(0)
	switch {
	case err != nil || login.accessToken() == "" || renewedElsewhere:
		return login, err
	case login.refreshToken() == "":
		return held{}, &RequiredError{Reason: "its token has expired or was refused, and there is no refresh token"}
	case s.refused[login.refreshToken()] != nil:
		return held{}, s.refused[login.refreshToken()]
	}
	if login.record, err = s.completed(ctx, login.record); err != nil {
		return held{}, &OutageError{Cause: fmt.Errorf("cannot refresh its token: %w", err)}
	}

	s.store.sending.RLock()
	defer s.store.sending.RUnlock()
	token, err := s.store.issuer(login.metadata(), login.client().withSecretFrom(s.launch.OAuth), login.resource()).
		grant(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {login.refreshToken()}})
	if no, refused := errors.AsType[*refusal](err); refused {
		s.note(func(n *notes) { n.Doubtful = no.code == "invalid_client" })
		s.refused = map[string]error{login.refreshToken(): &RequiredError{Reason: "its refresh token was refused (" + no.Error() + ")"}}
		return held{}, s.refused[login.refreshToken()]
	} else if err != nil {
		return held{}, &OutageError{Cause: fmt.Errorf("cannot refresh its token just now, so the login is kept: %w", err)}
	}
	login.record = login.withToken(token)
	if err := s.save(ctx, login); err != nil {
		slog.Error("cannot save a refreshed login; it is kept in memory", "server", s.launch.Name, "error", err)
		s.store.unsaved.put(s.vault, login)
	}
	s.keep(login)
	return login, nil
}

// completed fills in what a record of dcode's may lack. A stored issuer is never replaced.
func (s *session) completed(ctx context.Context, r record) (record, error) {
	if r.metadata().endpoint("token") == "" {
		// Only the server's challenge may say where its issuer is.
		found, _, err := s.survey(ctx, s.launch)
		return r.withIssuer(found), err
	}
	if r.get("patchbay.resource").Exists() {
		return r, nil
	}
	found, _ := s.store.discover(ctx, s.launch, s.readNotes()) // the resource is known even so
	found.metadata = r.metadata()
	return r.withIssuer(found), nil
}
