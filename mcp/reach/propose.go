package reach

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/expand"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Propose guesses the grants that an entry needs. They take effect only if the person accepts them.
//
// It proposes to read the paths that the entry names, but never keys or the home at large. It proposes to write only
// what the entry's "sandbox" asks for. Paths are real, so that a link cannot disguise one.
func Propose(entry config.Entry, home settings.Home) confine.Grants {
	if entry.Remote() {
		return confine.Grants{}
	}
	p := newProposer(entry, home)
	wishes := gjson.Get(entry.Raw, "sandbox")
	writes := p.wishedWrites(wishes)
	isWritten := func(path string) bool { return textfile.WithinAny(writes, path) }
	return confine.Grants{
		Read:  outermost(slices.DeleteFunc(p.reads(), isWritten)),
		Write: writes,
		Hosts: validHosts(append(p.registryHosts(), wishedHosts(wishes)...)),
	}
}

// Registries returns the hosts from which an entry's package runner downloads. It is empty for any other program.
func Registries(entry config.Entry, home settings.Home) []string {
	return validHosts(newProposer(entry, home).registryHosts())
}

// proposer reads one entry.
type proposer struct {
	places
	spec config.Spec
	// dir is the server's working directory.
	dir string
}

func newProposer(entry config.Entry, home settings.Home) proposer {
	p := proposer{places: locate(home, entry.Place.Project), spec: entry.Spec, dir: entry.Place.Dir}
	if cwd := p.expand(entry.Cwd); cwd != "" {
		p.dir = entry.Place.Abs(cwd)
	}
	return p
}

// expand fills in patchbay's own variables, and defaults. The person's are not read before a server is allowed, so it
// returns "" for a value that needs one.
func (p proposer) expand(value string) string {
	expanded, err := expand.String(value, func(name string) (string, bool) {
		if name == "HOME" {
			return p.home.UserDir, true
		}
		return p.spec.Place.Lookup(name)
	})
	if err != nil {
		return ""
	}
	return settings.ExpandTilde(expanded, p.home.UserDir)
}

// absolute returns "" for no path, and for one on a Windows volume, where even to look may reach a file server.
func (p proposer) absolute(path string) string {
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if filepath.VolumeName(path) != "" {
		return ""
	}
	return path
}

// words returns the command and its arguments, with a shell's script split up.
func (p proposer) words() []string {
	words := []string{p.expand(p.spec.Command)}
	for _, arg := range p.spec.Args {
		if startsOthers(words[0]) {
			words = append(words, shellWords(p.expand(arg))...)
		} else {
			words = append(words, p.expand(arg))
		}
	}
	return words
}

// program returns the real path of a command on the person's PATH, or "".
func (p proposer) program(command string) string {
	if p.absolute(command) == "" {
		return ""
	}
	return realPath(lookUp(command, p.dir, p.home.Shell.Get("PATH")))
}

func (p proposer) reads() []string {
	words := p.words()
	values := words[1:]
	for _, variable := range p.spec.Env {
		if variable.Name != "PATH" {
			values = append(values, p.expand(variable.Value))
		}
	}
	paths := []string{realPath(p.dir), p.checkoutOf(p.program(words[0]))}
	for _, value := range values {
		for _, path := range p.pathsIn(value) {
			paths = append(paths, path, p.checkoutOf(path))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		isReadAlready := textfile.Within(p.project, path) || confine.IsSystem(path)
		return path == "" || isReadAlready || p.isPrivate(path) || confine.IsKernels(path)
	})
}

// pathsIn finds the files and folders that a value names: as a whole, after an option's "=", or in a list.
func (p proposer) pathsIn(value string) []string {
	pieces := []string{value}
	if !config.IsURL(value) {
		separates := func(r rune) bool { return strings.ContainsRune("=,:", r) }
		pieces = append(pieces, strings.FieldsFunc(value, separates)...)
	}
	var paths []string
	for _, piece := range pieces {
		path := p.absolute(settings.ExpandTilde(piece, p.home.UserDir))
		if textfile.IsFile(path) || textfile.IsFolder(path) {
			paths = append(paths, realPath(path))
		}
	}
	return paths
}

// checkoutOf returns the package that a script belongs to, whose other files it will load. It is "" if there is none.
func (p proposer) checkoutOf(path string) string {
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".py"}
	isScript := slices.Contains(extensions, filepath.Ext(path)) || strings.HasPrefix(readHead(path), "#!")
	if !isScript {
		return ""
	}
	if above, isInstalled := cutAtFolder(path, "node_modules"); isInstalled {
		// Runtime opens this for a command, but not for an argument.
		if path == p.program(p.expand(p.spec.Command)) {
			return ""
		}
		return filepath.Join(above, "node_modules")
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir) && !p.isPrivate(dir); dir = filepath.Dir(dir) {
		// The root of nvm has a package.json too, and holds no server's source.
		if exists(dir, "nvm.sh") {
			break
		}
		if exists(dir, "package.json") || exists(dir, "pyproject.toml") {
			return dir
		}
	}
	return ""
}

// registryHosts returns the registry of a package runner: the entry's own, or else the person's, or else the usual one.
func (p proposer) registryHosts() []string {
	words := p.words()
	at := 0
	if startsOthers(words[0]) {
		at = max(0, slices.IndexFunc(words, func(word string) bool { return ecosystemOf(word) != noEcosystem }))
	}
	kind := ecosystemOf(words[at])
	if !fetchesPackages(words[at:]) {
		return nil
	}
	found := p.registries(kind, p.program(words[at]))
	own := envvars.Map{}
	for _, variable := range p.spec.Env {
		own.Set(variable.Name, p.expand(variable.Value))
	}
	found.readVariables(kind, own)
	found.readVariables(kind, registryOptions(words[at:]))
	return found.hosts(kind)
}

// fetchesPackages tells "npx x" and "pnpm dlx x" from "npm start".
func fetchesPackages(words []string) bool {
	switch filepath.Base(words[0]) {
	case "npx", "pnpx", "bunx", "uvx", "uv":
		return true
	case "npm", "pnpm", "bun":
		return len(words) > 1 && slices.Contains([]string{"exec", "x", "dlx"}, words[1])
	}
	return false
}

// registryOptions returns the options that name a registry, as the variables that mean the same.
func registryOptions(words []string) envvars.Map {
	vars := envvars.Map{}
	for i, word := range words {
		option, value, hasValue := strings.Cut(word, "=")
		if !hasValue && i+1 < len(words) {
			value = words[i+1]
		}
		switch option {
		case "--registry":
			vars.Set(npmRegistry, value)
		case "--default-index", "--index-url":
			vars.Set(uvDefaultIndex, value)
		case "--index", "--extra-index-url":
			vars.Set(uvMoreIndexes, vars.Get(uvMoreIndexes)+" "+value)
		}
	}
	return vars
}

// wishedWrites reads VS Code's "sandbox" key.
func (p proposer) wishedWrites(wishes gjson.Result) []string {
	var paths []string
	for _, wish := range wishes.Get("filesystem.allowWrite").Array() {
		path := p.absolute(p.expand(strings.TrimSuffix(wish.Str, "/**")))
		// Only what exists can be granted.
		if exists(path) && !textfile.Within(p.ownDir, realPath(path)) {
			paths = append(paths, realPath(path))
		}
	}
	return outermost(paths)
}

func wishedHosts(wishes gjson.Result) []string {
	var hosts []string
	for _, wish := range wishes.Get("network.allowedDomains").Array() {
		hosts = append(hosts, wish.Str)
	}
	return hosts
}

// validHosts sorts the hosts that could be granted, and drops the rest.
func validHosts(hosts []string) []string {
	var valid []string
	for _, text := range hosts {
		if host, err := egress.ParseHost(text); err == nil {
			valid = append(valid, host.String())
		}
	}
	slices.Sort(valid)
	return slices.Compact(valid)
}
