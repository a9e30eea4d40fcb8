// Package seal encrypts small things under keys that the operating system's keyring holds. The things themselves go
// in files, since some keyrings take only a few kilobytes.
package seal

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	keyringTimeout = 4 * time.Second
	keyBytes       = 32
	// noKeyYet is a name to ask for before any key has been made.
	noKeyYet = "no-key-yet"
)

// Box is something that is sealed, as it is stored.
type Box struct {
	KeyName    string `json:"key"`
	Ciphertext []byte `json:"sealed"`
}

// NameRecord remembers the name of a key. Update excludes other processes.
type NameRecord interface {
	Load() (string, error)
	Update(change func(name *string)) error
}

// Keys seals and opens boxes, and is safe for concurrent use. Each key has a random name in the keyring, so none can
// ever be overwritten.
type Keys struct {
	keyring Keyring
	service string
	// currentName names the key that new things are sealed with.
	currentName NameRecord
	calls       singleflight.Group
	// ciphers maps the name of each key that has been read to its cipher.AEAD.
	ciphers sync.Map
}

// NewKeys returns the keys that a keyring, which may be nil, holds for a service. It asks the keyring nothing.
func NewKeys(keyring Keyring, service string, currentName NameRecord) *Keys {
	return &Keys{keyring: keyring, service: service, currentName: currentName}
}

// Seal encrypts text under the named key. The box opens only for the same purpose.
func (k *Keys) Seal(ctx context.Context, keyName, purpose, text string) (Box, error) {
	key, err := k.get(ctx, keyName)
	if err != nil {
		return Box{}, err
	}
	return Box{KeyName: keyName, Ciphertext: key.Seal(nil, nil, []byte(text), []byte(purpose))}, nil
}

// Open returns the text in a box.
func (k *Keys) Open(ctx context.Context, box Box, purpose string) (string, error) {
	key, err := k.get(ctx, box.KeyName)
	if err != nil {
		return "", err
	}
	text, err := key.Open(nil, nil, box.Ciphertext, []byte(purpose))
	if err != nil {
		return "", ErrDamaged
	}
	return string(text), nil
}

// Try reports whether there is a keyring, and fails if it is locked. It stores nothing.
func (k *Keys) Try(ctx context.Context) (present bool, err error) {
	name, err := k.currentName.Load()
	if err != nil {
		return true, err
	}
	_, err = k.get(ctx, cmp.Or(name, noKeyYet))
	switch {
	case errors.Is(err, ErrNoKeyring):
		return false, nil
	case errors.Is(err, ErrKeyGone):
		return true, nil
	}
	return true, err
}

// callKeyring runs a call about one key, and gives up on a keyring that waits for a password. The call then goes on,
// and a later one about the same key joins it.
func (k *Keys) callKeyring(ctx context.Context, name string, call func() (string, error)) (string, error) {
	if k.keyring == nil {
		return "", ErrNoKeyring
	}
	done := k.calls.DoChan(name, func() (any, error) { return call() })
	select {
	case result := <-done:
		if result.Err != nil {
			return "", classifyKeyringError(result.Err)
		}
		return result.Val.(string), nil
	case <-time.After(keyringTimeout):
		return "", &LockedError{Cause: fmt.Errorf("no answer in %s", keyringTimeout)}
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// get returns the cipher of a key. It asks the keyring only the first time.
func (k *Keys) get(ctx context.Context, name string) (cipher.AEAD, error) {
	if known, found := k.ciphers.Load(name); found {
		return known.(cipher.AEAD), nil
	}
	secret, err := k.callKeyring(ctx, name, func() (string, error) {
		return k.keyring.Get(k.service, name)
	})
	if err != nil {
		return nil, err
	}
	key, _ := hex.DecodeString(secret) // A damaged key has the wrong length, which NewCipher refuses.
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, ErrKeyGone
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	k.ciphers.Store(name, aead)
	return aead, nil
}

// Current names the key to seal new things with. It makes one if the keyring answers that it has none.
func (k *Keys) Current(ctx context.Context) (string, error) {
	if k.keyring == nil {
		return "", ErrNoKeyring
	}
	var name string
	var keyErr error
	saveErr := k.currentName.Update(func(current *string) {
		name, keyErr = k.keepOrCreate(ctx, *current)
		if keyErr == nil {
			*current = name
		}
	})
	return name, errors.Join(keyErr, saveErr)
}

// keepOrCreate returns name if the keyring has that key, and otherwise the name of a new key.
func (k *Keys) keepOrCreate(ctx context.Context, name string) (string, error) {
	// This asks even if there is no key yet. GNOME Keyring sometimes takes a connection's first call before it knows
	// the caller, which a lookup survives and a store does not.
	if _, err := k.get(ctx, cmp.Or(name, noKeyYet)); !errors.Is(err, ErrKeyGone) {
		return name, err
	}
	newName := "token-key-" + rand.Text()
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // It never fails.
	_, err := k.callKeyring(ctx, newName, func() (string, error) {
		return "", k.keyring.Set(k.service, newName, hex.EncodeToString(key))
	})
	return newName, err
}
