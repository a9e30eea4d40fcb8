package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/text/expand"
)

// Missing lists the references that have neither a value nor a default, in the order in which they expand. It does
// not open the keyring.
func (s Spec) Missing(env settings.Env) []Reference {
	launch := Launch{Spec: s}
	isSet := func(name string) (string, bool) { return "", env.Has(name) }
	var missing []Reference
	for _, f := range launch.expandableFields() {
		if f.verbatim {
			continue
		}
		lookup := func(name string) (string, bool) { return launch.lookup(f, name, isSet) }
		for _, name := range expand.Unset(*f.value, lookup) {
			missing = append(missing, Reference{Variable: name, Field: f.label, ForLogin: f.forLogin})
		}
	}
	return missing
}

// MissingVariables is Missing with each variable's name once.
func (s Spec) MissingVariables(env settings.Env) []string {
	var names []string
	for _, reference := range s.Missing(env) {
		if !slices.Contains(names, reference.Variable) {
			names = append(names, reference.Variable)
		}
	}
	return names
}

// explainUnset gives the next step for a variable that is not set. That comes early, since a row shows only the start.
func (s Spec) explainUnset(unset *expand.UnsetError, field string, env settings.Env) error {
	const format = "%w. Run `patchbay secret set %[2]s`, export it, or write ${%[2]s:-default} in %[3]s"
	err := fmt.Errorf(format, unset, unset.Name, field)
	others := slices.DeleteFunc(s.MissingVariables(env), func(name string) bool { return name == unset.Name })
	if len(others) == 0 {
		return err
	}
	return fmt.Errorf("%w.\nIt also needs %s", err, strings.Join(others, ", "))
}

// HostOf returns the host of an address that may hold references. It returns "" if the host depends on a secret, or
// on a variable that is not set.
func HostOf(address string, env settings.Env) string {
	const unknown = "0unknown0"
	expanded, err := expand.String(address, func(name string) (string, bool) {
		value, set := env.Lookup(name)
		if !set || slices.Contains(env.SecretNames(), name) {
			return unknown, true
		}
		return value, true
	})
	if err != nil {
		return ""
	}
	parsed, err := url.Parse(expanded)
	if err != nil || strings.Contains(parsed.Host, unknown) {
		return ""
	}
	return parsed.Host
}
