package chat

import (
	"context"

	"patchbay/internal/agent/llm"
	"patchbay/internal/settings"
)

// Models knows which language models can be used. Its methods may block.
type Models interface {
	// Survey lists the providers, with those that can be used first.
	Survey(context.Context) []llm.ProviderState
	List(ctx context.Context, provider string) ([]string, error)
	Check(model string) error
}

// Defaults saves a value in config.toml, or a provider's key as a secret. Saving may block.
type Defaults interface {
	SetOption(section, key, value string) error
	SetSecret(ctx context.Context, name, value string) (settings.Secret, error)
}
