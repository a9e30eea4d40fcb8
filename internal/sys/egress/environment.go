package egress

import (
	"slices"
	"strconv"
	"strings"

	"patchbay/internal/sys/network"
)

const (
	// proxyPort is always free in a new namespace. It is above those that Linux hands out, and no usual server's.
	proxyPort = 61080

	// proxyNames are set to the proxy's address. Those of npm and Yarn outrank their config files.
	proxyNames = `
		HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy
		npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY`
	// fixedSettings make Node use those, and exempt no host. npm ignores an empty value, so it gets a void name.
	fixedSettings = `NODE_USE_ENV_PROXY=1 NO_PROXY= no_proxy= npm_config_noproxy=none.invalid`
	// rivalNames would outrank the others in some programs.
	rivalNames = `npm_config_http_proxy npm_config_no_proxy grpc_proxy no_grpc_proxy PIP_PROXY CARGO_HTTP_PROXY`
)

func proxyURL() string { return "http://127.0.0.1:" + strconv.Itoa(proxyPort) }

// IsProxyVariable reports whether a variable is one that a process with granted hosts cannot choose for itself.
func IsProxyVariable(name string) bool {
	return slices.ContainsFunc(strings.Fields(proxyNames+" "+fixedSettings+" "+rivalNames), func(setting string) bool {
		known, _, _ := strings.Cut(setting, "=")
		return strings.EqualFold(known, name)
	})
}

// proxyEnviron points a list of NAME=value pairs at the proxy.
func proxyEnviron(environ []string, own network.Config) []string {
	environ = slices.DeleteFunc(withoutLogins(environ, own), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return IsProxyVariable(name)
	})
	for name := range strings.FieldsSeq(proxyNames) {
		environ = append(environ, name+"="+proxyURL())
	}
	return append(environ, strings.Fields(fixedSettings)...)
}

// withoutLogins puts our proxy in the place of the person's, where an entry has copied one with a login into an
// argument or another variable.
func withoutLogins(texts []string, own network.Config) []string {
	texts = slices.Clone(texts)
	for _, variable := range []network.Variable{own.HTTPProxy, own.HTTPSProxy, own.AllProxy} {
		if !strings.Contains(variable.Value, "@") {
			continue
		}
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(text, variable.Value, proxyURL())
		}
	}
	return texts
}
