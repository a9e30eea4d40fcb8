package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// unsaved holds the refreshed logins that the disk would not take. The refresh tokens in their files are spent.
type unsaved struct {
	mu     sync.Mutex
	logins map[string]unsavedLogin // by the vault's file
}

type unsavedLogin struct {
	vault vault
	login held
	stamp [2]int64 // any later write, or a logout, outdates it
}

func (u *unsaved) put(v vault, login held) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.logins == nil {
		u.logins = map[string]unsavedLogin{}
	}
	u.logins[v.plain] = unsavedLogin{v, login, v.stamp()}
}

func (u *unsaved) get(v vault) (held, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	kept, found := u.logins[v.plain]
	return kept.login, found && kept.stamp == v.stamp()
}

// flush tries each save again.
func (u *unsaved) flush(ctx context.Context) {
	u.mu.Lock()
	all := slices.Collect(maps.Values(u.logins))
	u.mu.Unlock()
	for _, kept := range all {
		if unlock, err := kept.vault.lock(ctx); err == nil {
			if login, found := u.get(kept.vault); found {
				_ = kept.vault.save(ctx, login) // its first failure was logged
			}
			unlock()
		}
	}
}
