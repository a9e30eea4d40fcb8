package auth

import (
	"context"
	"sync"

	"patchbay/mcp/config"
)

// session is one connection's use of a login. It keeps the login in memory until its files change.
type session struct {
	store  *Store
	files  loginFiles
	launch config.Launch

	// refusedTokens holds the error for a refresh token that the issuer has refused, so that it is not sent again.
	// The lock of the files guards it.
	refusedTokens map[string]error

	mu    sync.Mutex
	login storedLogin
	// loaded means that the files have been read at least once, and loadedStamp is their stamp at the last reading.
	loaded      bool
	loadedStamp stamp
	// failed means that the last request lacked a usable login.
	failed bool
	// deadToken is one that the server has called dead, and whose refresh the issuer has refused.
	deadToken string
	// firstLoginID and firstStamp identify the login that the connection began with.
	firstLoginID string
	firstStamp   stamp
}

// describeStorage says how the login is stored. It returns "" if there is none.
func (s *session) describeStorage() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.login.accessToken() == "":
		return ""
	case usesClientCredentials(s.launch):
		return "client credentials; the token is kept in memory alone"
	case s.login.isSealed():
		return "sealed under a key in the system's keyring"
	}
	return "in a private file, " + s.store.opts.Home.Abbreviate(s.files.plainPath)
}

func (s *session) markFailed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = true
}

// isOutdated reports whether another process has logged in or out. A refresh by another process does not count,
// since the next request picks it up unaided.
func (s *session) isOutdated() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loaded {
		return false
	}
	now := s.files.stamp()
	if now != s.firstStamp && s.files.readHints().LoginID != s.firstLoginID {
		return true
	}
	lackedLogin := s.failed || s.login.accessToken() == ""
	return now != s.loadedStamp && (lackedLogin || !now.hasAny())
}

// currentLogin reads the files only when they have changed, or when the last request failed.
func (s *session) currentLogin(ctx context.Context) (storedLogin, error) {
	now := s.files.stamp()
	if login, valid := s.cachedLogin(now); valid {
		return login, nil
	}
	login, err := s.files.load(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loaded {
		s.firstLoginID = s.files.readHints().LoginID
		s.firstStamp = now
	}
	s.login = login
	s.loaded = true
	s.loadedStamp = now
	s.failed = err != nil
	return login, err
}

func (s *session) cachedLogin(now stamp) (login storedLogin, valid bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	upToDate := s.loaded && now == s.loadedStamp && !s.failed
	return s.login, upToDate || usesClientCredentials(s.launch)
}

// setLogin keeps a login that this session has just renewed.
func (s *session) setLogin(login storedLogin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login = login
	s.loadedStamp = s.files.stamp()
}
