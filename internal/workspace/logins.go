package workspace

import (
	"context"

	"patchbay/auth"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

// Launch expands the definition of a server that is allowed to start. It starts nothing.
func (w *Workspace) Launch(name string) (config.Launch, error) {
	server, err := w.Snapshot().Find(name)
	if err != nil {
		return config.Launch{}, err
	}
	w.mu.Lock()
	s := w.slot(name)
	w.mu.Unlock()
	if !s.verdict.Grant.Valid() || s.entry.Err != nil {
		return config.Launch{}, server.Unavailable()
	}
	launch, err := s.verdict.Grant.Launch(w.Home.ReadEnv())
	for _, secret := range launch.Secrets {
		w.Secrets.Add(secret.Name, secret.Value)
	}
	return launch, err
}

// PrepareLogin finds out how to log in to a server. An untrusted one is not contacted.
func (w *Workspace) PrepareLogin(ctx context.Context, name string) (*auth.Login, error) {
	launch, err := w.Launch(name)
	if err != nil {
		return nil, err
	}
	return w.logins.Prepare(ctx, launch)
}

// Logout ends a server's login, and says what happened.
func (w *Workspace) Logout(ctx context.Context, name string) (string, error) {
	launch, err := w.Launch(name)
	if err != nil {
		// A server that may not be contacted can still lose its login, if its address needs no variable.
		if server, _ := w.Snapshot().Find(name); server != nil && w.logins.Forget(ctx, config.Launch{Spec: server.Entry.Spec}) {
			return "Logged out of " + name + ". Its tokens were deleted, but not revoked, since it may not be contacted.", nil
		}
		return "", err
	}
	defer w.Reconnect(name)
	return w.logins.Logout(ctx, launch)
}

// LackingLogins lists the allowed servers that are known to use OAuth and have no stored token.
func (w *Workspace) LackingLogins() []string {
	var names []string
	for _, server := range w.Snapshot().Servers {
		if !server.Entry.Remote() || server.Status == mcp.Disabled {
			continue
		}
		if launch, err := w.Launch(server.Name); err == nil && w.logins.LacksLogin(launch) {
			names = append(names, server.Name)
		}
	}
	return names
}

// TryKeyring reports whether there is a keyring, and fails if it is locked.
func (w *Workspace) TryKeyring(ctx context.Context) (present bool, err error) {
	return w.logins.TryKeyring(ctx)
}

// UsesOAuth reports whether a person can log in to the server, for the first time or again.
func (s *Server) UsesOAuth() bool {
	return s.Journal != nil && s.Entry.OAuth.Grant != config.GrantClientCredentials &&
		(s.Entry.NeedsLogin || s.Status == mcp.Unauthenticated || s.Login != "")
}
