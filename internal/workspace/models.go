package workspace

import (
	"context"

	"patchbay/internal/agent/llm"
)

// Providers says of each model provider, by name, why it cannot be used, or nil.
func (w *Workspace) Providers() map[string]error {
	return llm.Providers(w.Policy().Settings, w.Secrets)
}

// Models asks a provider for its models.
func (w *Workspace) Models(ctx context.Context, provider string) ([]string, error) {
	return llm.List(ctx, w.Policy().Settings, w.Secrets, provider)
}
