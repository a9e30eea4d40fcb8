package seal

import (
	"slices"
	"testing"

	"github.com/zalando/go-keyring"
)

// emptyKeyring has no key, and notes what it is asked.
type emptyKeyring struct{ calls []string }

func (k *emptyKeyring) Get(_, _ string) (string, error) {
	k.calls = append(k.calls, "get")
	return "", keyring.ErrNotFound
}

func (k *emptyKeyring) Set(_, _, _ string) error {
	k.calls = append(k.calls, "set")
	return nil
}

type nameInMemory struct{ name string }

func (r *nameInMemory) Load() (string, error) { return r.name, nil }

func (r *nameInMemory) Update(change func(*string)) error {
	change(&r.name)
	return nil
}

func TestAStoreIsNeverTheFirstCallToTheKeyring(t *testing.T) {
	ring := &emptyKeyring{}
	name, err := NewKeys(ring, "service", &nameInMemory{}).Current(t.Context())
	if name == "" || err != nil || !slices.Equal(ring.calls, []string{"get", "set"}) {
		t.Errorf("got the key %q and the error %v, after %v", name, err, ring.calls)
	}
}
