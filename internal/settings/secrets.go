package settings

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/expand"
	"patchbay/internal/text/redact"
)

const (
	keyringService = "patchbay"
	// minMaskedLine keeps a short line of a secret, such as a lone brace, from being masked in all other text.
	minMaskedLine = 16
)

// storedSecret is one secret in the record. Its box is empty if the value is in .env.
type storedSecret struct {
	Box seal.Box `json:"box,omitzero"`
}

func (s storedSecret) isSealed() bool { return s.Box.KeyName != "" }

// storedSecrets is the record of secrets, as it was read at one moment.
type storedSecrets struct {
	byName map[string]storedSecret
	// err says why the record could not be read.
	err  error
	home Home
	// onSealed is what Resolve does when it comes to a sealed secret.
	onSealed sealedAction
}

type sealedAction int

const (
	openSealed sealedAction = iota
	refuseSealed
	standInForSealed
)

// WithSecrets returns a Home that seals and opens secrets with a keyring, which may be nil. It tells masks of each
// stored value that it reads.
func (h Home) WithSecrets(keyring seal.Keyring, masks *redact.Redactor) Home {
	h.keys = h.SealingKeys(keyring)
	h.masks = masks
	return h
}

// SealingKeys returns the keys that seal both logins and secrets.
func (h Home) SealingKeys(keyring seal.Keyring) *seal.Keys {
	return seal.NewKeys(keyring, keyringService, Record[string]{Path: h.StatePath("key.json")})
}

func (h Home) secretKeys() *seal.Keys {
	if h.keys == nil {
		return h.SealingKeys(nil)
	}
	return h.keys
}

// SecretsFile holds the names of the stored secrets, and the sealed values.
func (h Home) SecretsFile() string { return h.StatePath("secrets.json") }

func (h Home) secretsRecord() Record[map[string]storedSecret] {
	return Record[map[string]storedSecret]{Path: h.SecretsFile()}
}

func (h Home) readSecrets() storedSecrets {
	byName, err := h.secretsRecord().Load()
	return storedSecrets{byName: byName, err: err, home: h}
}

// sealPurpose ties a sealed value to its name, so that it cannot be moved to a name that another server reads.
func sealPurpose(name string) string { return "secret " + envvars.FoldName(name) }

// maskSecret masks a value whatever its name and shape. A log has it line by line, so its lines are masked too.
func (h Home) maskSecret(name, value string) {
	if h.masks == nil {
		return
	}
	h.masks.AddSecret(name, value)
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		isPEMBoundary := strings.HasPrefix(line, "-----")
		if len(line) >= minMaskedLine && !isPEMBoundary {
			h.masks.AddSecret(name, line)
		}
	}
}

// SecretNames lists the secrets that are stored, in order.
func (e Env) SecretNames() []string { return slices.Sorted(maps.Keys(e.secrets.byName)) }

// sealedBox finds the sealed secret of a name that neither the shell nor .env sets.
func (e Env) sealedBox(name string) (box seal.Box, found bool) {
	_, set := e.Lookup(name)
	secret := e.secrets.byName[envvars.FoldName(name)]
	if set || !secret.isSealed() {
		return seal.Box{}, false
	}
	return secret.Box, true
}

// IsSealed reports whether a variable's value would come from a sealed secret. It does not open the keyring.
func (e Env) IsSealed(name string) bool {
	_, found := e.sealedBox(name)
	return found
}

// Has reports whether a variable is set or sealed. It does not open the keyring.
func (e Env) Has(name string) bool {
	_, set := e.Lookup(name)
	return set || e.IsSealed(name)
}

// SealedVersion changes whenever a variable's sealed secret does, and is "" if it has none. It tells nothing of the
// value, and does not open the keyring.
func (e Env) SealedVersion(name string) string {
	box, _ := e.sealedBox(name)
	return fmt.Sprintf("%x", box.Ciphertext)
}

// WithoutKeyring returns an Env whose Resolve never blocks, and fails for a sealed secret.
func (e Env) WithoutKeyring() Env {
	e.secrets.onSealed = refuseSealed
	return e
}

// WithStandIns returns an Env whose Resolve never blocks, and gives a sealed secret's version in place of its value.
func (e Env) WithStandIns() Env {
	e.secrets.onSealed = standInForSealed
	return e
}

// Resolve is Lookup that also finds a sealed secret. For one of those it opens the keyring, which may take seconds.
func (e Env) Resolve(name string) (value string, set bool, err error) {
	value, set = e.Lookup(name)
	if set {
		return value, true, nil
	}
	if e.secrets.err != nil {
		return "", false, fmt.Errorf("cannot tell whether %s is a stored secret: %w", name, e.secrets.err)
	}
	box, found := e.sealedBox(name)
	if !found {
		return "", false, nil
	}
	if e.secrets.onSealed == standInForSealed {
		return e.SealedVersion(name), true, nil
	}
	if e.secrets.onSealed == refuseSealed {
		return "", false, fmt.Errorf("%s is a sealed secret, which cannot be used here. Set it in .env instead", name)
	}
	home := e.secrets.home
	value, err = home.secretKeys().Open(context.Background(), box, sealPurpose(name))
	if err != nil {
		return "", false, unopenedError(name, err)
	}
	home.maskSecret(name, value)
	return value, true, nil
}

// unopenedError says why a sealed secret cannot be read, and what to do.
func unopenedError(name string, cause error) error {
	advice := "Store it again with `patchbay secret set " + name + "`"
	if _, locked := errors.AsType[*seal.LockedError](cause); locked {
		advice = "Unlock it and try again"
	} else if errors.Is(cause, seal.ErrNoKeyring) {
		advice = "Use a session that has your keyring, or export " + name + " in this one"
	}
	return fmt.Errorf("the secret %s is sealed, and %w. %s", name, cause, advice)
}

// Resolver expands references from an Env, sealed secrets included.
type Resolver struct {
	env Env
	// err is about the first secret that could not be opened.
	err error
}

// Resolver returns a Resolver for one expansion.
func (e Env) Resolver() *Resolver { return &Resolver{env: e} }

// Lookup is Resolve in the form that an expansion takes. Expand reports its error.
func (r *Resolver) Lookup(name string) (string, bool) {
	if r.err != nil {
		return "", false
	}
	value, set, err := r.env.Resolve(name)
	r.err = err
	return value, set
}

// Expand is expand.String, with a lookup that is or calls r.Lookup. A secret that cannot be opened is an error, and
// never counts as unset or gives way to a default.
func (r *Resolver) Expand(text string, lookup expand.Lookup) (string, error) {
	expanded, err := expand.String(text, lookup)
	if r.err != nil {
		return "", r.err
	}
	return expanded, err
}
