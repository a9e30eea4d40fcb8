package workspace

import (
	"context"

	"patchbay/internal/settings"
)

// SetSecret stores a secret. In a live run, the servers whose entries name it restart. It may block for seconds.
func (e *Edits) SetSecret(ctx context.Context, name, value string) (settings.Secret, error) {
	defer e.w.Reload()
	return e.w.Home.SetSecret(ctx, name, value)
}
