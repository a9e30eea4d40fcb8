package auth_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp"
)

func TestSealedLoginSurvivesALockedOrSilentKeyring(t *testing.T) {
	s := newScene(t)
	keys := &Keyring{}
	s.opts.Logins.Keyring = keys
	s.logIn()
	Equal(t, s.files(plainFolder), nil)
	s.issuer.Expire()
	Contains(t, s.state().Login, "sealed")
	sealed := s.Read(s.files(sealedFolder)[0])
	Lacks(t, sealed, "access_token")

	keys.Locked.Store(true)
	Contains(t, s.state().Reason, "keyring is locked")
	_, err := s.Open(s.opts).Logins.Prepare(Context(t), "s")
	Fails(t, err, "keyring is locked")
	s.opts.Logins.Keyring = &Keyring{Silent: make(chan struct{})}
	Contains(t, s.state().Reason, "no answer in")
	Equal(t, s.Read(s.files(sealedFolder)[0]), sealed)

	keys.Locked.Store(false)
	s.opts.Logins.Keyring = keys
	Equal(t, s.state().Status, mcp.OK)
}

func TestNewerLoginWinsAndLogoutClearsBoth(t *testing.T) {
	s := newScene(t)
	keys := &Keyring{}
	s.opts.Logins.Keyring = keys
	s.logIn()
	// A session over SSH has no keyring.
	s.opts.Logins.Keyring = nil
	Contains(t, s.state().Reason, "this session has no keyring")
	s.logIn()
	s.opts.Logins.Keyring = keys
	Contains(t, s.state().Login, "in a private file")
	_, err := s.Open(s.opts).Logins.Logout(Context(t), "s")
	Must(t, err)
	Equal(t, len(s.issuer.Forms("/revoke")), 4)
	Equal(t, append(s.files(plainFolder), s.files(sealedFolder)...), nil)

	s.Write(Settings, "[patchbay]\ntoken_store = 'file'")
	s.logIn()
	Contains(t, s.state().Login, "in a private file")
}
