package cli

import (
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/text/shellwords"
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// singleQuotes are the characters that end a quoted word in some shell. PowerShell takes the curly ones too.
const singleQuotes = "'‘’‚‛"

// exampleArguments returns a skeleton, or no arguments if the schema accepts that and refuses the skeleton.
func exampleArguments(schema string) string {
	skeleton := tool.Skeleton(schema)
	if tool.Validate(schema, skeleton) != nil && tool.Validate(schema, "{}") == nil {
		return "{}"
	}
	return skeleton
}

// exampleWords returns what follows SERVER in a call. It fails for a name that a shell or patchbay would read as
// something else.
func exampleWords(secrets *redact.Redactor, definition tool.Definition, arguments string) (words []string, ok bool) {
	name := secrets.String(definition.Name)
	// The words after a -- would be run as a server's command.
	if name == "--" || !survivesQuoting(name) {
		return nil, false
	}
	arguments = secrets.String(arguments)
	if pairs, ok := asPairs(definition.Schema, arguments); ok {
		return append([]string{name}, pairs...), true
	}
	return []string{name, escapeForQuoting(arguments)}, true
}

// asPairs writes arguments as key=value words. It fails unless `mcp call` would read those as the same arguments.
func asPairs(schema, arguments string) (pairs []string, ok bool) {
	for key, value := range jsontext.Members(gjson.Parse(arguments)) {
		pair := key + "=" + jsontext.Plain(value)
		if value.Type == gjson.Null {
			pair = key + "=null"
		}
		if strings.HasPrefix(pair, "-") || startsLikeJSON(pair) || !survivesQuoting(pair) {
			return nil, false
		}
		pairs = append(pairs, pair)
	}
	read, err := tool.ArgumentsFromPairs(schema, pairs)
	return pairs, err == nil && jsontext.Canonical(read) == jsontext.Canonical(arguments)
}

// survivesQuoting reports whether a word can be printed in POSIX quotes, and then means the same in the person's
// shell. In fish a backslash escapes within quotes too, and PowerShell has its own way to write a quote.
func survivesQuoting(word string) bool {
	if runtime.GOOS == "windows" && strings.ContainsAny(word, singleQuotes) {
		return false
	}
	return sanitize.Line(word) == word && !strings.Contains(word, `\`)
}

// escapeForQuoting respells JSON with no quote and no double backslash, so that every shell reads it alike.
func escapeForQuoting(arguments string) string {
	escapes := strings.NewReplacer(
		`\\`, `\u005c`, "'", `\u0027`, "‘", `\u2018`, "’", `\u2019`, "‚", `\u201a`, "‛", `\u201b`)
	return sanitize.JSON(escapes.Replace(arguments))
}

// exampleCommand repeats the flags without which the server would not be found, or would not start.
func exampleCommand(server *workspace.Server, flags globalFlags, words []string) string {
	const program = "patchbay"
	start := []string{program}
	if flags.agentDir != "" {
		start = append(start, "--agent", flags.agentDir)
	}
	if server.Rule == trust.Flag {
		start = append(start, "--trust-project-mcp")
	}
	return shellwords.Join(start) + strings.TrimPrefix(server.Entry.CommandLine("call", words...), program)
}
