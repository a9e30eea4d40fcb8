package reach

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/textfile"
)

// ecosystem is where a package runner gets its packages.
type ecosystem int

const (
	noEcosystem ecosystem = iota
	npm
	pypi
)

// These variables name registries.
const (
	npmRegistry    = "npm_config_registry"
	uvDefaultIndex = "UV_DEFAULT_INDEX"
	uvMoreIndexes  = "UV_INDEX"
)

func ecosystemOf(command string) ecosystem {
	switch filepath.Base(command) {
	case "npx", "npm", "pnpm", "pnpx", "bunx", "bun":
		return npm
	case "uvx", "uv":
		return pypi
	}
	return noEcosystem
}

// registries holds the addresses of registries, under the variables by which a runner learns of them.
type registries map[string][]string

// registryVariable returns the one spelling of a variable that names a registry, or "" for any other.
func (e ecosystem) registryVariable(name string) string {
	lower := strings.ToLower(name)
	isScoped := strings.HasPrefix(lower, "npm_config_@") && strings.HasSuffix(lower, ":registry")
	switch {
	case e == npm && (lower == npmRegistry || isScoped):
		return lower
	case e == pypi && (name == uvDefaultIndex || name == "UV_INDEX_URL"):
		return uvDefaultIndex
	case e == pypi && (name == uvMoreIndexes || name == "UV_EXTRA_INDEX_URL"):
		return uvMoreIndexes
	}
	return ""
}

// registries returns what the person has configured for a runner. Its real path is program.
func (p places) registries(kind ecosystem, program string) registries {
	found := registries{}
	switch kind {
	case noEcosystem:
		return found
	case npm:
		found.readNpmrc("/etc/npmrc")
		if lib, isInstalled := cutAtFolder(program, "node_modules"); isInstalled && !textfile.Within(p.project, lib) {
			found.readNpmrc(filepath.Join(filepath.Dir(lib), "etc", "npmrc"))
		}
		found.readNpmrc(filepath.Join(p.userDir, ".npmrc"))
	case pypi:
		found.readUVSettings("/etc/uv/uv.toml")
		found.readUVSettings(filepath.Join(p.configDir(), "uv", "uv.toml"))
	}
	found.readVariables(kind, p.home.Shell)
	return found
}

func (r registries) readVariables(kind ecosystem, vars envvars.Map) {
	// In this order, the spelling that a runner prefers comes last.
	names := slices.Sorted(maps.Keys(vars))
	if kind == pypi {
		slices.Reverse(names)
	}
	for _, name := range names {
		if variable := kind.registryVariable(name); variable != "" {
			r.put(variable, strings.Fields(vars[name])...)
		}
	}
}

func (r registries) readNpmrc(path string) {
	text, _ := textfile.Read(path) // Most people have no such file.
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		if variable := npm.registryVariable("npm_config_" + strings.TrimSpace(key)); variable != "" {
			r.put(variable, shellWords(strings.TrimSpace(value))...)
		}
	}
}

func (r registries) readUVSettings(path string) {
	var file struct {
		IndexURL string   `toml:"index-url"`
		Extra    []string `toml:"extra-index-url"`
		Index    []struct {
			URL               string
			Default, Explicit bool
		}
	}
	text, err := textfile.Read(path)
	if err != nil || toml.Unmarshal([]byte(text), &file) != nil {
		return
	}
	r.put(uvDefaultIndex, file.IndexURL)
	var more []string
	for _, index := range file.Index {
		if index.Default {
			r.put(uvDefaultIndex, index.URL)
		} else if !index.Explicit {
			more = append(more, index.URL)
		}
	}
	r.put(uvMoreIndexes, append(more, file.Extra...)...)
}

// put replaces a variable's addresses, if any of the new ones is usable. It drops their credentials, which are the
// person's and not the server's.
func (r registries) put(variable string, addresses ...string) {
	var usable []string
	for _, address := range addresses {
		// An index of uv's may be written as NAME=ADDRESS.
		if name, rest, isNamed := strings.Cut(address, "="); isNamed && !strings.Contains(name, "/") {
			address = rest
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
			continue
		}
		plain := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}
		usable = append(usable, plain.String())
	}
	if usable != nil {
		r[variable] = usable
	}
}

// variables returns the settings as variables, without those that env has in any spelling.
func (r registries) variables(env envvars.Map) envvars.Map {
	vars := envvars.Map{}
	for variable, addresses := range r {
		vars[variable] = strings.Join(addresses, " ")
	}
	for name := range env {
		delete(vars, cmp.Or(npm.registryVariable(name), pypi.registryVariable(name)))
	}
	return vars
}

// hosts returns the hosts that a runner would ask for packages.
func (r registries) hosts(kind ecosystem) []string {
	var hosts []string
	if kind == npm && r[npmRegistry] == nil {
		hosts = append(hosts, "registry.npmjs.org")
	}
	if kind == pypi && r[uvDefaultIndex] == nil {
		hosts = append(hosts, "pypi.org")
	}
	for _, addresses := range r {
		for _, address := range addresses {
			hosts = append(hosts, hostOf(address))
		}
	}
	if slices.Contains(hosts, "pypi.org") {
		hosts = append(hosts, "files.pythonhosted.org")
	}
	return hosts
}

// hostOf returns the host of an address, with its port if that is given.
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}
