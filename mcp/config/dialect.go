package config

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// addressKeys are the keys of a remote server's address: Gemini CLI's, which it prefers to "url", then patchbay's own,
// and then those of Windsurf, Goose and Cherry Studio.
func addressKeys() []string { return []string{"httpUrl", "url", "serverUrl", "uri", "baseUrl"} }

// addressKey returns the key that holds the entry's address. Beside a command, only "url" counts as one.
func addressKey(fields map[string]gjson.Result) string {
	if fields["command"].Type != gjson.Null || fields["url"].Type != gjson.Null {
		return "url"
	}
	for _, key := range addressKeys() {
		if fields[key].Type != gjson.Null {
			return key
		}
	}
	return "url"
}

// adviceFor says what to do about another client's key that changes how a server runs. It returns "" for other keys.
// Such keys are not obeyed in a file, since dcode ignores them and an approval may date from a review that did too.
func adviceFor(key string) string {
	switch key {
	case "environment", "envs":
		return `write "env"`
	case "env_vars", "env_keys":
		return `write "env": {"NAME": "${NAME}"}`
	case "env_file":
		return `write "envFile"`
	case "arguments":
		return `write "args"`
	case "workingDirectory", "working_directory", "workingDir":
		return `write "cwd"`
	case "http_headers", "requestInit", "requestOptions":
		return `write "headers"`
	case "env_http_headers", "headersHelper", "http_headers_helper":
		return `write "headers": {"Name": "${VARIABLE}"}`
	case "bearer_token_env_var", "bearer_token", "authorization_token", "apiKey":
		return `write "headers": {"Authorization": "Bearer ${VARIABLE}"}`
	case "scopes", "oauth_resource", "authProviderType", "targetAudience", "targetServiceAccount":
		return `set the login up in "oauth"`
	case "sandboxEnabled", "sandbox":
		return "it confines nothing by itself, and only suggests grants for `patchbay mcp confine`"
	case "httpUrl", "serverUrl":
		return `only one address counts, which is "url"`
	case "env", "envFile":
		return `a remote server takes "headers"`
	case "headers":
		return `a local server takes "env"`
	default:
		return ""
	}
}

// dialectWarnings warns of what another client would act on, and patchbay does not.
func dialectWarnings(r *fieldReader, entry *Entry) []string {
	var warnings []string
	for _, key := range entry.Ignored {
		advice := adviceFor(key)
		if advice != "" && !isEmpty(r.fields[key]) {
			warnings = append(warnings, fmt.Sprintf("%q is ignored: %s", key, advice))
		}
	}
	spec := entry.Spec
	for _, f := range spec.expandableFields() {
		// A program may have a shell read its arguments.
		isForShell := f.isArg && slices.ContainsFunc(spec.Args, isScriptOption)
		if !isForShell && hasForeignReference(*f.value) {
			warnings = append(warnings, f.label+" seems to name a variable, and is passed as it is: write ${NAME}")
		}
	}
	return warnings
}

func isEmpty(value gjson.Result) bool {
	return slices.Contains([]string{"null", "false", `""`, "{}", "[]"}, value.Raw)
}

// hasForeignReference looks for OpenCode's {env:NAME} and {file:path}, and for a word that is all $NAME or %NAME%.
func hasForeignReference(value string) bool {
	// Most values are ruled out here, before the pattern is compiled.
	if !mayHaveForeignReference(value) {
		return false
	}
	pattern := regexp.MustCompile(`(^|[^$])\{(env|file):|(^|[ =])(\$[A-Z_][A-Z0-9_]+|%[A-Z_]{3,}%)($|[/\\])`)
	return pattern.MatchString(value)
}

func mayHaveForeignReference(value string) bool {
	for i, c := range value {
		startsOwnReference := c == '$' && i+1 < len(value) && value[i+1] == '{'
		isOtherBrace := c == '{' && (i == 0 || value[i-1] != '$')
		if c == '%' || isOtherBrace || c == '$' && !startsOwnReference {
			return true
		}
	}
	return false
}
