package files

import (
	"path"
	"slices"
	"strings"
)

// normalName returns a name as Windows would open it, which ignores case and final dots and spaces.
func normalName(name string) string { return strings.ToLower(strings.TrimRight(name, ". ")) }

// isDotenv reports whether a path is named like a file of variables, and not like a sample of one.
func isDotenv(name string) bool {
	base := normalName(path.Base(name))
	if slices.Contains([]string{".example", ".sample", ".template"}, path.Ext(base)) {
		return false
	}
	return strings.HasSuffix(base, ".env") || strings.HasPrefix(base, ".env.") || base == ".envrc"
}
