package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/restriction"
	"patchbay/mcp/tool"
)

// maxDepth is how deeply the JSON of one entry may nest.
const maxDepth = 64

// ValidName reports whether name may name a server. It becomes part of file names.
func ValidName(name string) bool { return name != "" && !strings.ContainsFunc(name, tool.OutsideName) }

// MendName turns any text into a valid server name.
func MendName(name string) string {
	if words := strings.FieldsFunc(name, tool.OutsideName); len(words) > 0 {
		return strings.Join(words, "-")
	}
	return "server"
}

func checkEntry(r *fieldReader, entry *Entry) {
	switch {
	case !ValidName(entry.Name):
		r.refuse("", `has a name outside A-Z, a-z, 0-9, "_" and "-". Rename it to %q.`, MendName(entry.Name))
	case !gjson.Parse(entry.Raw).IsObject():
		r.refuse("", `must be an object. Write {"command": "..."} or {"url": "..."}.`)
	case jsontext.Depth(entry.Raw) > maxDepth:
		r.refuse("", "nests deeper than %d levels. Flatten it.", maxDepth)
	}
}

// readEntry fills entry from its Raw JSON and returns the first fault.
func readEntry(entry *Entry) *fault {
	definition := gjson.Parse(entry.Raw)
	r := newFieldReader(definition)
	checkEntry(r, entry)
	entry.Transport = readTransport(r)
	if entry.Remote() {
		readRemote(r, &entry.Spec)
	} else {
		readLocal(r, &entry.Spec)
	}
	entry.Filter = readFilter(r)
	entry.Roots = r.flag("roots", false)
	entry.StartWithClient = r.flag("startWithClient", false)
	disabled := r.flag("disabled", false)
	enabled := r.flag("enabled", true)
	entry.Disabled = disabled || !enabled
	readTimeouts(r, &entry.Spec)
	entry.Ignored, entry.Warnings = r.unread()
	entry.Warnings = append(entry.Warnings, r.warnings...)
	entry.Warnings = append(entry.Warnings, dialectWarnings(r, entry)...)
	r.refuseRepeated(definition, restrictingKeys()...)
	r.refuseUnreadRestrictions(entry.Ignored)
	entry.FaultInRestriction = r.fault != nil && isRestrictingKey(r.fault.key, r.fields[r.fault.key])
	if entry.FaultInRestriction {
		// One of the warnings may say that the field at fault is ignored.
		entry.Warnings = nil
	}
	return r.fault
}

// readTransport returns the transport that the entry declares, or else the one that its fields imply.
func readTransport(r *fieldReader) Transport {
	inferred := Stdio
	if r.has(addressKey(r.fields)) {
		inferred = HTTP
	}
	if r.has("command") && r.has("url") {
		r.refuse("url", `sets both "command" and "url". Keep "command" for a local server or "url" for a remote one.`)
	}
	var declared Transport
	for _, key := range []string{"type", "transport"} {
		if r.take(key).IsObject() {
			r.refuse(key, `has an object in %q. Move its fields up into the entry.`, key)
		}
		spelling := r.text(key)
		transport, known := parseTransport(spelling)
		if !known {
			r.refuse(key, `has the unknown %s %q. Write "stdio", "http" or "sse".`, key, spelling)
			return inferred
		}
		if transport == "" {
			continue
		}
		if declared != "" && declared != transport {
			r.refuse(key, `sets "type" and "transport" differently. Keep one of them.`)
		}
		declared = transport
	}
	return cmp.Or(declared, inferred)
}

// parseTransport knows other clients' spellings too. An empty spelling declares no transport.
func parseTransport(spelling string) (transport Transport, known bool) {
	switch restriction.Fold(spelling) {
	case "":
		return "", true
	case "stdio", "local":
		return Stdio, true
	case "http", "streamablehttp", "remote":
		return HTTP, true
	case "sse":
		return SSE, true
	default:
		return "", false
	}
}

func readLocal(r *fieldReader, spec *Spec) {
	spec.Command, spec.Args = readCommand(r)
	switch {
	case r.has("url"):
		r.refuse("url", `is of type stdio but sets "url". Write "type": "http", or replace "url" with "command".`)
	case strings.TrimSpace(spec.Command) == "":
		r.refuse("command", `has neither "command" nor "url" (keys match in exact case). `+
			`Add "command" for a local server or "url" for a remote one.`)
	case r.has("auth"):
		r.refuse("auth", `sets "auth", which only remote servers use. Remove it, and pass credentials in "env".`)
	}
	spec.Args = append(spec.Args, r.words("args")...)
	spec.Cwd = r.text("cwd")
	spec.EnvFile = r.text("envFile")
	spec.Env = readEnv(r)
}

// readCommand reads "command", which may be a list that brings arguments of its own.
func readCommand(r *fieldReader) (command string, args []string) {
	if r.take("command").IsObject() {
		r.refuse("command", `has an object in "command". Write the program there, with "args" and "env" beside it.`)
	}
	if !r.take("command").IsArray() {
		return r.text("command"), nil
	}
	words := r.words("command")
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func readEnv(r *fieldReader) []Pair {
	var env []Pair
	for name, value := range r.object("env") {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			r.refuse("env", `has %q in "env", which cannot name a variable. Write "NAME": "value".`, name)
		case value.Type == gjson.JSON:
			r.refuse("env", `sets %q in "env" to a list or an object. Write it as a string.`, name)
		case value.Type != gjson.Null:
			env = append(env, Pair{Name: name, Value: jsontext.Plain(value)})
		}
	}
	return env
}

func readAddress(r *fieldReader, spec *Spec, key string) {
	spec.URL = strings.TrimSpace(r.text(key))
	if spec.URL == "" {
		r.refuse("type", `is of type %s but has no "url". `+
			`Add one, or remove the type to run a "command".`, spec.Transport)
	}
	for name, value := range r.object("headers") {
		if value.Type != gjson.String {
			r.refuse("headers", "has a header %q that is not a string. Put its value in double quotes.", name)
		}
		spec.Headers = append(spec.Headers, Pair{Name: name, Value: value.Str})
	}
}

func readRemote(r *fieldReader, spec *Spec) {
	readAddress(r, spec, addressKey(r.fields))
	if r.take("auth").IsObject() {
		r.refuse("auth", `has an object in "auth". Write "oauth": {"clientId": "...", "clientSecret": "..."}.`)
	}
	auth := r.text("auth")
	spec.NeedsLogin = strings.EqualFold(auth, "oauth")
	if auth != "" && !spec.NeedsLogin {
		r.refuse("auth", `has an unknown "auth". Write "auth": "oauth", or send a token in "headers".`)
	}
	if spec.NeedsLogin && spec.HasAuthorization() {
		r.refuse("auth", `sets "auth": "oauth" beside an Authorization header. `+
			`Keep "auth" to log in, or the header to send your own token.`)
	}
	spec.OAuth = readOAuth(r)
}

func readFilter(r *fieldReader) Filter {
	if r.has("allowedTools") && r.has("disabledTools") {
		r.refuse("disabledTools", `sets both "allowedTools" and "disabledTools". Keep one of them.`)
	}
	var filter Filter
	for _, key := range IncludeKeys() {
		patterns := readPatterns(r, key)
		refuseEmptyList(r, key)
		if filter.Include == nil {
			filter.Include = patterns
		} else if patterns != nil {
			r.refuse(key, `has %q beside another list of allowed tools. Merge them into "allowedTools".`, key)
		}
	}
	// Other clients write an empty list under their own keys by default, and it hides nothing.
	refuseEmptyList(r, "disabledTools")
	for _, key := range ExcludeKeys() {
		filter.Exclude = append(filter.Exclude, readPatterns(r, key)...)
	}
	return filter
}

// readPatterns reads one list of a filter.
func readPatterns(r *fieldReader, key string) []string {
	value := r.take(key)
	patterns := jsontext.Strings(value)
	if value.Type == gjson.Null {
		return patterns
	}
	isListOfStrings := value.IsArray() && len(patterns) == len(value.Array())
	if !isListOfStrings || slices.Contains(patterns, "") {
		r.refuse(key, `needs a list of tool names in %q. Write, for example, ["read_file", "list_*"].`, key)
	}
	return patterns
}

func refuseEmptyList(r *fieldReader, key string) {
	if value := r.take(key); value.IsArray() && len(value.Array()) == 0 {
		r.refuse(key, "has an empty %q. List a tool there, or remove the field to keep every tool.", key)
	}
}
