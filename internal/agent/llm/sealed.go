package llm

import (
	"maps"
	"slices"

	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/redact"
)

// sealedStandIn takes the place of a sealed value that is not worth opening the keyring for. It passes for a key and
// for an address, and no host has that name.
const sealedStandIn = "https://sealed.invalid"

// resolveToCall is resolve for a provider that is about to be called. It opens the keyring if the provider needs a
// sealed secret.
func resolveToCall(current settings.Settings, secrets *redact.Redactor, providerName, id string) (*resolved, error) {
	opened := envvars.Map{}
	for _, name := range sealedVariables(current, providerName) {
		value, _, err := current.Env.Resolve(name)
		if err != nil {
			return nil, err
		}
		opened.Set(name, value)
	}
	return resolve(withVariables(current, opened), secrets, providerName, id)
}

// resolveToDescribe is resolve for a provider that is only being described. It never opens the keyring.
func resolveToDescribe(current settings.Settings, providerName, id string) (*resolved, error) {
	standIns := envvars.Map{}
	for _, name := range sealedVariables(current, providerName) {
		standIns.Set(name, sealedStandIn)
	}
	return resolve(withVariables(current, standIns), &redact.Redactor{}, providerName, id)
}

// withVariables adds variables to a copy of the settings, so that no other reader sees them.
func withVariables(current settings.Settings, added envvars.Map) settings.Settings {
	if len(added) > 0 {
		maps.Copy(added, current.Env.Vars)
		current.Env.Vars = added
	}
	return current
}

// sealedVariables lists the sealed secrets that a provider would use.
func sealedVariables(current settings.Settings, providerName string) []string {
	env := current.Env
	p := providerCalled(providerName, current.Models.Providers[providerName])
	plain := append([]string{p.hostVariable}, p.baseVariables...)
	if current.Models.StoredKeys[providerName].Key == "" {
		plain = append(plain, p.keyVariable, p.headersVariable)
		key, source := variable(env, p.keyVariable)
		if key == "" && !env.IsSealed(source) {
			plain = append(plain, tokenVariableFor(p.keyVariable))
		}
	}
	var names []string
	for _, name := range plain {
		_, source := variable(env, name)
		names = append(names, source)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !env.IsSealed(name) })
}
