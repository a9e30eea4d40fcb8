package config

import (
	"fmt"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
)

// HasInputs reports whether the server uses a variable or an envFile.
func (s Spec) HasInputs() bool { return s.EnvFile != "" || s.References() != nil }

// DigestInputs returns a digest that changes when a variable or the envFile that the server uses does.
func (s Spec) DigestInputs(env settings.Env) string {
	var inputs []string
	for _, reference := range s.References() {
		value, set := env.Lookup(reference.Variable)
		inputs = append(inputs, fmt.Sprint(set, value), env.SealedVersion(reference.Variable))
	}
	if s.EnvFile != "" {
		text, _ := textfile.Read(s.EnvFilePath(env)) // If it cannot be read, the server says so when it starts.
		inputs = append(inputs, text)
	}
	return jsontext.Digest(jsontext.List(inputs))
}
