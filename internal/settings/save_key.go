package settings

import "context"

// SaveKey stores a provider's key in .env.
func (h Home) SaveKey(variable, key string) error {
	_, err := h.SetSecretInEnvFile(context.Background(), variable, key)
	return err
}
