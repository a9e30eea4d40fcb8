package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Logout revokes a server's tokens where it can, and deletes both its plain and its sealed login.
// It returns what happened, in words.
func (s *Store) Logout(ctx context.Context, launch config.Launch) (string, error) {
	files := s.filesOf(launch)
	unlock, err := files.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	files.updateHints(func(h *hints) {
		*h = hints{Challenged: h.Challenged, TypedClientID: h.TypedClientID}
	})
	if !files.stamp().hasAny() {
		return launch.Name + " had no saved login.", nil
	}
	var revokeErr error
	// Each round ends the newer login, which uncovers the older one if there are two.
	for files.stamp().hasAny() {
		login, err := files.load(ctx)
		if err == nil {
			err = s.requesterFor(launch).revoke(ctx, login.record)
		}
		revokeErr = errors.Join(revokeErr, err)
		if err := files.remove(login); err != nil {
			return "", fmt.Errorf("cannot delete the login: %w", err)
		}
	}
	if revokeErr != nil {
		cause := s.opts.Secrets.Error(revokeErr)
		return fmt.Sprintf("Logged out of %s. Its tokens were deleted, but not revoked: %v.", launch.Name, cause), nil
	}
	return "Logged out of " + launch.Name + ". Its tokens were revoked and deleted.", nil
}

// remove deletes the file that load read a login from. If load failed, the sealed file goes first.
func (f loginFiles) remove(login storedLogin) error {
	path := f.plainPath
	if f.stamp().hasSealed() && (login.isSealed() || login.record == "") {
		path = f.sealedPath
	}
	err := os.Remove(path)
	if textfile.Missing(err) {
		return nil
	}
	return err
}

// Forget deletes a server's login, and contacts nothing. It reports whether there was one that is now gone.
func (s *Store) Forget(ctx context.Context, launch config.Launch) bool {
	// Only a grant says whether the login is isolated, and a server that may not be contacted has none.
	// Without any routing, an isolated login would be that of an ad hoc server, which says so itself.
	isolated := launch
	if launch.OAuth.Routing() != "" {
		isolated.OAuth.Isolated = true
	}
	return s.forget(ctx, isolated) || s.forget(ctx, launch)
}

func (s *Store) forget(ctx context.Context, launch config.Launch) bool {
	files := s.filesOf(launch)
	if !config.ValidName(launch.Name) || !files.stamp().hasAny() {
		return false
	}
	unlock, err := files.lock(ctx)
	if err != nil {
		return false
	}
	defer unlock()
	// Either file may be missing, so the stamp is what tells of a failure.
	_ = os.Remove(files.plainPath)
	_ = os.Remove(files.sealedPath)
	return !files.stamp().hasAny()
}

// revoke asks the issuer to cancel a record's tokens, as in RFC 7009.
func (r requester) revoke(ctx context.Context, login record) error {
	endpoint := login.metadata().endpoint(revocationEndpoint)
	if endpoint == "" && login.accessToken() != "" {
		return errors.New("the issuer offers no way to")
	}
	issuer := r.newIssuer(login.metadata(), login.client(), "")
	tokens := []struct {
		typeHint, value string
		mustSucceed     bool
	}{
		{typeHint: "refresh_token", value: login.refreshToken(), mustSucceed: true},
		// Issuers of self-contained access tokens revoke only the refresh token, which ends the login.
		{typeHint: "access_token", value: login.accessToken(), mustSucceed: login.refreshToken() == ""},
	}
	for _, token := range tokens {
		if token.value == "" {
			continue
		}
		form := url.Values{"token": {token.value}, "token_type_hint": {token.typeHint}}
		response, err := issuer.postForm(ctx, endpoint, form)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		if token.mustSucceed && response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("the issuer answered HTTP %s", response.Status)
		}
	}
	return nil
}
