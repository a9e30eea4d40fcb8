package files

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/agent/tools"
	"patchbay/internal/textfile"
)

// Guard is what limits the file tools. Its paths are absolute.
type Guard struct {
	Rules []Rule
	// Hidden is never read or written, and Frozen is never written.
	Hidden, Frozen string
	// Configs decide what runs, and Secrets hold credentials. Both are protected.
	Configs, Secrets []string
	// Home is the person's. In a root that contains it, every read is protected.
	Home string
	// Sandboxed means that the files are the agent's own, so none is protected.
	Sandboxed bool

	root string
}

// resolved follows the guard's own links, and folds its case.
func (g Guard) resolved(root, mount string) Guard {
	g.root, g.Rules = root, slices.Clone(g.Rules)
	for i, rule := range g.Rules {
		g.Rules[i] = rule.placed(root, mount, g.Home)
	}
	resolve := func(paths ...string) (all []string) {
		for _, path := range paths {
			if path != "" {
				path = strings.ToLower(textfile.Resolve(path))
			}
			all = append(all, path)
		}
		return all
	}
	g.Configs = resolve(append(slices.Clip(g.Configs), filepath.Join(root, ".git"), filepath.Join(root, ".deepagents"))...)
	g.Secrets = resolve(append(slices.Clip(g.Secrets), filepath.Join(root, ".env"))...)
	places := resolve(g.Hidden, g.Frozen, g.Home)
	g.Hidden, g.Frozen, g.Home = places[0], places[1], places[2]
	return g
}

func within(dir, path string) bool { return dir != "" && textfile.Within(dir, path) }

// check rules on a file by the name that was asked for and by the one that it really has. The stricter wins.
func (g Guard) check(at place, operation Operation) (effect tools.Effect) {
	for _, name := range at.names {
		switch g.mode(name, operation) {
		case Deny:
			effect.Denied = fmt.Sprintf("a permission denies the %s of %s", operation, name)
		case Interrupt:
			effect.Interrupt = fmt.Sprintf("a permission asks about the %s of %s", operation, name)
		}
	}
	if at.real == "" || g.Sandboxed {
		return effect
	}
	real := strings.ToLower(at.real)
	contains := func(dirs []string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, real) })
	}
	switch {
	case within(g.Hidden, real):
		effect.Denied = "patchbay's own home is out of reach"
	case operation == Write && within(g.Frozen, real):
		effect.Denied = "the agent's own folder cannot be changed"
	case contains(g.Secrets) || slices.ContainsFunc(at.names, isDotenv):
		effect.Protected = at.names[0] + " may hold secrets"
	case operation == Write && (contains(g.Configs) || slices.ContainsFunc(at.names, decidesWhatRuns)):
		effect.Protected = at.names[0] + " decides what runs"
	}
	return effect
}

// checkRequest is check for the path that a call names.
func (g Guard) checkRequest(root string, at place, operation Operation) tools.Effect {
	effect := g.check(at, operation)
	if operation == Read && at.real != "" && !g.Sandboxed && within(strings.ToLower(root), g.Home) {
		effect.Protected = cmp.Or(effect.Protected, "the project contains your home")
	}
	return effect
}

// plain is a name as Windows would open it, which ignores final dots and spaces.
func plain(name string) string { return strings.ToLower(strings.TrimRight(name, ". ")) }

func isDotenv(name string) bool {
	base := plain(path.Base(name))
	sample := slices.Contains([]string{".example", ".sample", ".template"}, path.Ext(base))
	return !sample && (strings.HasSuffix(base, ".env") || strings.HasPrefix(base, ".env.") || base == ".envrc")
}

func decidesWhatRuns(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains([]string{".git", ".deepagents", ".mcp.json"}, plain(part))
	})
}
