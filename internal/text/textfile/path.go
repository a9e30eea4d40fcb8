package textfile

import (
	"os"
	"path/filepath"
	"slices"
)

const maxLinkHops = 40

// Resolve follows the links in path, even one whose target does not exist yet.
// The part that does not exist stays as it is.
func Resolve(path string) string {
	hops := maxLinkHops
	return resolve(path, &hops)
}

// ResolveAll is Resolve for several paths.
func ResolveAll(paths ...string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = Resolve(path)
	}
	return resolved
}

// resolve counts the links that it follows down from hops, so that a loop of links ends.
func resolve(path string, hops *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, hops)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *hops == 0 {
		return path
	}
	*hops--
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(target, hops)
}

// Within reports whether path is dir or lies below it, by their names alone. Nothing is within "".
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(relative)
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
