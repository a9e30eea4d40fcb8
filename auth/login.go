package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"patchbay/mcp/config"
)

// Login is a login that is ready to begin. Its exported fields say what to ask the person first.
type Login struct {
	// Issuer is who the person will log in with.
	Issuer string
	// ClientAdvice is set when the person must supply a client id, and says how to get one.
	ClientAdvice string
	AsksTeam     bool
	// The flows that the issuer offers.
	Browser, Device bool

	vault
	launch   config.Launch
	found    discovery
	previous held
	scopes   []string
	presetID string
}

// Choices is what the person answered.
type Choices struct {
	Device   bool
	ClientID string
	Team     string
}

// survey asks the server what it wants, and finds its issuer.
func (v vault) survey(ctx context.Context, launch config.Launch) (discovery, notes, error) {
	challenge, err := v.store.challengeOf(ctx, launch)
	if err != nil {
		return discovery{}, notes{}, err
	}
	known := v.readNotes()
	known.ResourceMetadata, known.Scope = cmp.Or(challenge.resourceMetadata, known.ResourceMetadata), cmp.Or(challenge.scope, known.Scope)
	found, err := v.store.discover(ctx, launch, known)
	return found, known, err
}

// chooseScopes takes the config's, else the challenge's, else all that the server uses.
// A step-up adds to them, and keeps what was granted before.
func chooseScopes(preset config.OAuth, known notes, found discovery, granted []string) []string {
	scopes := strings.Fields(cmp.Or(preset.Scopes, known.Scope, strings.Join(found.scopes, " ")))
	if known.MoreScopes != nil {
		return union(scopes, granted, known.MoreScopes)
	}
	return scopes
}

// Prepare finds out how to log in to a server. It changes no login.
func (s *Store) Prepare(ctx context.Context, launch config.Launch) (*Login, error) {
	switch {
	case !launch.Remote():
		return nil, fmt.Errorf(`%s is a local server, and only remote ones log in; pass its credentials in "env"`, launch.Name)
	case launch.HasAuthorization():
		return nil, fmt.Errorf("%s sets an Authorization header, which wins over any login; remove the header to use OAuth", launch.Name)
	case launch.OAuth.Grant == config.GrantClientCredentials:
		return nil, fmt.Errorf("%s logs in by itself, with client credentials; `patchbay mcp list` shows whether they work", launch.Name)
	}
	l := &Login{vault: s.vault(launch), launch: launch, AsksTeam: isSlack(launch.URL)}
	var known notes
	var err error
	// A locked keyring should stop the login before the person has gone through it.
	if l.previous, err = l.next(ctx); err != nil {
		return nil, err
	}
	if l.found, known, err = l.survey(ctx, launch); err != nil {
		return nil, s.opts.Secrets.Error(err)
	}
	m := l.found.metadata
	l.Issuer, l.Device = m.issuer(), m.endpoint("device_authorization") != ""
	l.Browser = m.endpoint("authorization") != "" && m != gitHubMetadata
	if !l.Browser && !l.Device {
		return nil, fmt.Errorf("%s offers no way for a person to log in", l.Issuer)
	}
	if l.scopes = chooseScopes(launch.OAuth, known, l.found, l.previous.scopes()); m.lists("scopes_supported", "offline_access") {
		l.scopes = union(l.scopes, []string{"offline_access"})
	}
	l.findPreset(known)
	return l, nil
}

// storedClient is the last login's client, unless it is known to belong to another issuer.
func (l *Login) storedClient() client {
	if issuer := l.previous.metadata().issuer(); issuer == "" && l.registers() || issuer != "" && !sameIssuer(issuer, l.Issuer) && !l.provider() {
		return ""
	}
	return l.previous.client()
}

func (l *Login) provider() bool { return l.AsksTeam || l.found.metadata == gitHubMetadata }

func (l *Login) registers() bool {
	return l.found.metadata.endpoint("registration") != "" && !l.provider()
}

func (l *Login) findPreset(known notes) {
	preset, advice, builtIn := l.launch.OAuth, genericAdvice, ""
	if l.AsksTeam {
		advice, builtIn = slackAdvice, l.store.opts.SlackClientID
	} else if l.provider() {
		advice, builtIn = gitHubAdvice, l.store.opts.GitHubClientID
	}
	if l.presetID = preset.ClientID; l.presetID != "" || l.usesDocument() || l.registers() {
		return
	}
	if l.presetID = cmp.Or(l.storedClient().id(), known.TypedClientID, builtIn); l.presetID == "" {
		l.ClientAdvice = advice
	}
}

// usesDocument reports whether the client is named by the address of its metadata document.
func (l *Login) usesDocument() bool {
	return l.launch.OAuth.ClientMetadataURL != "" && l.found.metadata.get("client_id_metadata_document_supported").Bool()
}

// reusable is the stored registration, if it can serve this login.
func (l *Login) reusable(device bool) client {
	stored := l.storedClient()
	expiry := stored.get("client_secret_expires_at").Int()
	if l.readNotes().Doubtful || device && !stored.allows(grantDevice) || expiry > 0 && expiry < time.Now().Unix() {
		return ""
	}
	return stored
}

// client picks or registers the client for a redirect address.
func (l *Login) client(ctx context.Context, choices Choices, redirect string) (client, error) {
	m, preset := l.found.metadata, l.launch.OAuth
	description := describeClient(m, redirect, choices.Device)
	switch id, stored := cmp.Or(l.presetID, strings.TrimSpace(choices.ClientID)), l.reusable(choices.Device); {
	case id != "":
		secret := preset.ClientSecret
		if secret == "" && l.storedClient().id() == id {
			secret = l.storedClient().secret()
		}
		if l.provider() {
			return presetClient(m, description, id, secret), nil
		}
		return presetClient(m, description, id, secret), l.pinPreset(l.launch.Name, id, l.Issuer, l.previous.record)
	case l.usesDocument():
		return presetClient(m, description, preset.ClientMetadataURL, ""), nil
	case !l.registers():
		return "", errors.New("no client id was given. " + l.ClientAdvice)
	case stored.id() != "" && (choices.Device || stored.redirect() == redirect):
		// If this try is abandoned, as when the issuer says that it has no such client, the next registers again.
		l.note(func(n *notes) { n.Doubtful = true })
		return stored, nil
	}
	return l.store.register(ctx, m, description, l.scopes)
}
