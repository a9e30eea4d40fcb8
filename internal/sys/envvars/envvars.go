// Package envvars holds a set of environment variables.
package envvars

import (
	"runtime"
	"strings"
)

// Map holds environment variables by name. On Windows, the case of a name does not matter.
type Map map[string]string

// Parse reads NAME=value pairs.
func Parse(environ []string) Map {
	vars := make(Map, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		vars.Set(name, value)
	}
	return vars
}

// FoldName returns the key under which a variable is kept.
func FoldName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Lookup reports a variable's value and whether it is set.
func (v Map) Lookup(name string) (string, bool) {
	value, set := v[FoldName(name)]
	return value, set
}

// Get returns a variable's value, or "" if it is not set.
func (v Map) Get(name string) string { return v[FoldName(name)] }

// Set gives a variable a value.
func (v Map) Set(name, value string) { v[FoldName(name)] = value }

// Environ lists the variables as NAME=value pairs, in no particular order.
func (v Map) Environ() []string {
	pairs := make([]string, 0, len(v))
	for name, value := range v {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}
