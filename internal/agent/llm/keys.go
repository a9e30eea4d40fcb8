package llm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchbay/internal/settings"
	"patchbay/internal/text/expand"
	"patchbay/internal/text/redact"
)

// dcodePrefix starts a variable that dcode prefers to the one of the plain name.
const dcodePrefix = "DEEPAGENTS_CODE_"

// minRealKeyLength tells a key from the stand-in that a local server is given, such as "lm-studio".
const minRealKeyLength = 16

// KeyVariables returns the sorted names of all variables that may hold a model's key.
func KeyVariables(current settings.Settings) []string {
	var plain []string
	for name, configured := range current.Models.Providers {
		given := strings.TrimPrefix(configured.KeyVariable, dcodePrefix)
		plain = append(plain, cmp.Or(given, customaryKeyVariable(name)))
	}
	names := slices.Concat(knownKeyVariables(), inBothSpellings(plain))
	slices.Sort(names)
	return slices.Compact(names)
}

// knownKeyVariables lists those of knownProviders. Each step of a run asks for them, so they too are listed once.
var knownKeyVariables = sync.OnceValue(func() []string {
	var plain []string
	for _, known := range knownProviders() {
		plain = append(plain, known.keyVariable, known.tokenVariable, known.headersVariable)
		plain = append(plain, known.otherKeys...)
	}
	return inBothSpellings(plain)
})

// inBothSpellings returns each name that is not empty, with dcode's prefix and without, in order.
func inBothSpellings(plain []string) []string {
	var names []string
	for _, name := range plain {
		if name != "" {
			names = append(names, name, dcodePrefix+name)
		}
	}
	slices.Sort(names)
	return names
}

func customaryKeyVariable(providerName string) string {
	return strings.ToUpper(strings.ReplaceAll(providerName, "-", "_")) + "_API_KEY"
}

// variable reads a variable as dcode does: the name with dcode's prefix wins if it is set, even to nothing.
// It also returns the name that counted.
func variable(env settings.Env, name string) (value, source string) {
	if name == "" {
		return "", ""
	}
	if env.Has(dcodePrefix + name) {
		name = dcodePrefix + name
	}
	return strings.TrimSpace(env.Get(name)), name
}

// MaskKeys tells the redactor of every model's key.
func MaskKeys(current settings.Settings, secrets *redact.Redactor) {
	for _, name := range KeyVariables(current) {
		maskKey(secrets, name, current.Env.Get(name))
	}
	for name, stored := range current.Models.StoredKeys {
		maskKey(secrets, customaryKeyVariable(name), stored.Key)
	}
	for name, configured := range current.Models.Providers {
		maskParams(secrets, name, configured.Params.Shared)
		for _, params := range configured.Params.ByModel {
			maskParams(secrets, name, params)
		}
	}
}

// maskParams masks the credentials that are written in a table of params.
func maskParams(secrets *redact.Redactor, providerName string, params settings.Values) {
	given := argumentsOf(params)
	maskKey(secrets, customaryKeyVariable(providerName), given.take(keyArgument).Str)
	for name, value := range given.takeHeaders() {
		secrets.Add(name, value)
	}
	for name, value := range given.takeTexts(queryArgument) {
		secrets.Add(name, value)
	}
}

// maskKey masks a real key whatever its variable is called, since api_key_env may give any name.
func maskKey(secrets *redact.Redactor, name, key string) {
	secrets.Add(name, key)
	if len(key) >= minRealKeyLength {
		secrets.AddSecret(name, key)
	}
}

// tokenVariableFor returns the variable whose bearer token may stand in for the key in keyVariable, or "".
// It goes by the variable and not by the provider, since api_key_env may point any provider at any variable.
func tokenVariableFor(keyVariable string) string {
	for _, known := range knownProviders() {
		if known.keyVariable == keyVariable {
			return known.tokenVariable
		}
	}
	return ""
}

func missingKeyError(keyVariable string, env settings.Env) error {
	// What does not look like a variable's name may be the key itself, and is not shown.
	if !expand.IsName(keyVariable) || keyVariable != strings.ToUpper(keyVariable) {
		return errors.New("its api_key_env names no variable that is set. " +
			"It takes a variable's name; store the key itself with `patchbay secret set NAME`")
	}
	if _, set := env.Lookup(keyVariable); set && strings.HasPrefix(keyVariable, dcodePrefix) {
		plain := strings.TrimPrefix(keyVariable, dcodePrefix)
		return fmt.Errorf("%s is empty, which hides %s. Put the key in it, or unset it", keyVariable, plain)
	}
	// The record of secrets may be unreadable, and then the key may be in it.
	if _, _, err := env.WithoutKeyring().Resolve(keyVariable); err != nil {
		return err
	}
	return errors.Join(&MissingKeyError{Variable: keyVariable}, env.Err)
}

// MissingKeyError means that a provider lacks only a key in a variable.
type MissingKeyError struct{ Variable string }

func (e *MissingKeyError) Error() string {
	return e.Variable + " is not set. Export it, or run `patchbay secret set " + e.Variable + "`"
}
