package kit

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/zalando/go-keyring"
)

// Keyring is a keyring in memory that can be locked.
type Keyring struct {
	Locked atomic.Bool
	// Reads counts the calls of Get.
	Reads atomic.Int64
	// Silent, if it is set, makes every Get wait.
	Silent chan struct{}

	secrets sync.Map
}

// Get implements seal.Keyring.
func (k *Keyring) Get(_, user string) (string, error) {
	k.Reads.Add(1)
	if k.Silent != nil {
		<-k.Silent
	}
	secret, found := k.secrets.Load(user)
	switch {
	case k.Locked.Load():
		return "", errors.New("failed to unlock")
	case !found:
		return "", keyring.ErrNotFound
	}
	return secret.(string), nil
}

// Set implements seal.Keyring.
func (k *Keyring) Set(_, user, secret string) error {
	k.secrets.Store(user, secret)
	return nil
}
