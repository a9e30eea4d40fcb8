package auth

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"patchbay/internal/settings"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
)

// closeTimeout is how long quitting waits for a refresh that has been sent.
const closeTimeout = 4 * time.Second

// Options is what a Store needs from outside.
type Options struct {
	Home    settings.Home
	Secrets *redact.Redactor
	// Keyring is nil if the system has none.
	Keyring seal.Keyring
	// Network carries the requests to authorization servers. The default is http.DefaultTransport.
	Network http.RoundTripper
	// SlackClientID and GitHubClientID are the client ids that a distributor may build in.
	SlackClientID, GitHubClientID string
}

// Store is every login of one person. It is safe for concurrent use.
type Store struct {
	opts Options
	keys *seal.Keys
	// renewals lets the requests that find the same token stale share one renewal.
	renewals singleflight.Group
	// saveBarrier is held for reading by each refresh, from its request until its answer is saved. Close takes it
	// for writing. A wait group would not do, since a refresh may start while Close waits.
	saveBarrier sync.RWMutex
	unsaved     unsavedLogins

	mu sync.Mutex
	// sessions holds the session of each server's latest connection, by the server's name.
	sessions map[string]*session
}

// NewStore returns a Store. It touches neither the disk nor the keyring.
func NewStore(opts Options) *Store {
	if opts.Network == nil {
		opts.Network = http.DefaultTransport
	}
	return &Store{
		opts:     opts,
		sessions: map[string]*session{},
		keys:     opts.Home.SealingKeys(opts.Keyring),
	}
}

// tokensInFiles reports whether config.toml says to keep new logins out of the keyring.
func (s *Store) tokensInFiles() bool { return s.opts.Home.ReadSettings().TokensInFiles }

// maskSecrets keeps the secrets of a record out of all later output.
func (s *Store) maskSecrets(r record) {
	s.opts.Secrets.AddSecret("access token", r.accessToken())
	s.opts.Secrets.AddSecret("refresh token", r.refreshToken())
	s.opts.Secrets.AddSecret("client secret", r.client().secret())
}

// Dirs lists the folders that hold logins.
func (s *Store) Dirs() []string {
	return []string{s.opts.Home.TokenDir(), s.opts.Home.StatePath("tokens")}
}

// DescribeStorage says how the login of a running server is stored. It returns "" if the server has none.
func (s *Store) DescribeStorage(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session, found := s.sessions[name]; found {
		return session.describeStorage()
	}
	return ""
}

// Outdated lists the servers that another process has logged in or out since their last request.
func (s *Store) Outdated() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for name, session := range s.sessions {
		if session.isOutdated() {
			names = append(names, name)
		}
	}
	return names
}

// LacksLogin reports whether a server is known to use OAuth and has no stored token.
// It contacts nothing, and does not check expiry.
func (s *Store) LacksLogin(launch config.Launch) bool {
	if !launch.Remote() || launch.HasAuthorization() || usesClientCredentials(launch) {
		return false
	}
	files := s.filesOf(launch)
	plain, _ := files.readPlain() // An unreadable file holds no token.
	usesOAuth := launch.NeedsLogin || hasOAuthOptions(launch) || plain != "" || files.readHints().Challenged
	return usesOAuth && plain.accessToken() == "" && !files.stamp().hasSealed()
}

func hasOAuthOptions(launch config.Launch) bool { return launch.OAuth != config.OAuth{} }

// Close waits briefly for the refreshes that have been sent. A refresh token may work only once, so the login is
// lost unless the token that replaces it is saved.
func (s *Store) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	saved := make(chan struct{})
	go func() {
		s.saveBarrier.Lock()
		defer s.saveBarrier.Unlock()
		s.unsaved.saveAll(ctx)
		close(saved)
	}()
	select {
	case <-saved:
	case <-ctx.Done():
	}
}
