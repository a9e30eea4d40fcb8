package expand

import (
	"errors"
	"slices"
)

// Unset lists every variable in s that has neither a value nor a default, where String stops at the first.
func Unset(s string, lookup Lookup) []string {
	var names []string
	passOverListed := func(name string) (string, bool) {
		if slices.Contains(names, name) {
			return "", true
		}
		return lookup(name)
	}
	for {
		_, err := String(s, passOverListed)
		unset, ok := errors.AsType[*UnsetError](err)
		if !ok {
			return names
		}
		names = append(names, unset.Name)
	}
}
