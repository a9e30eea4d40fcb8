// Package jsontext works on JSON as text, so that key order, key case and every
// digit survive. All of it expects valid JSON.
package jsontext

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// maxValidDepth is encoding/json's limit. gjson has none, and would overflow the stack.
const maxValidDepth = 10_000

// Valid reports whether text is one JSON value.
func Valid(text string) bool {
	tooDeep := len(text) > maxValidDepth && DeeperThan(text, maxValidDepth)
	return !tooDeep && gjson.Valid(text)
}

// Members yields an object's members in order, and nothing for any other value.
func Members(value gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		if value.IsObject() {
			value.ForEach(func(key, member gjson.Result) bool { return yield(key.Str, member) })
		}
	}
}

// Fields indexes an object's members. The last of two equal keys wins, as in
// JavaScript and Python; gjson's own lookups take the first.
func Fields(value gjson.Result) map[string]gjson.Result {
	return maps.Collect(Members(value))
}

// Elements lists an array's elements, and nothing for any other value.
func Elements(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}

// Strings lists the strings in an array.
func Strings(value gjson.Result) []string {
	var all []string
	for _, element := range Elements(value) {
		if element.Type == gjson.String {
			all = append(all, element.Str)
		}
	}
	return all
}

// Plain returns a string's own text, and any other value's JSON.
func Plain(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// Quote returns s as a JSON string, with nothing escaped for HTML's sake.
func Quote(s string) string {
	mayNeedEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	if !strings.ContainsFunc(s, mayNeedEscape) {
		return `"` + s + `"`
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}

// List returns a JSON array of strings on one line.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Object builds a JSON object member by member.
type Object struct{ members []string }

// Set appends a member whose value is already JSON.
func (o *Object) Set(key, raw string) { o.members = append(o.members, Quote(key)+":"+raw) }

// String returns the object as JSON.
func (o *Object) String() string { return "{" + strings.Join(o.members, ",") + "}" }

// MaxDepth is the nesting past which Indent and Canonical take a value as it is.
const MaxDepth = 128

// Indent lays raw out for reading.
func Indent(raw string) string {
	// Indentation grows with the square of the depth.
	if Depth(raw) > MaxDepth {
		return raw
	}
	indented := pretty.Pretty([]byte(raw))
	return strings.TrimSuffix(string(indented), "\n")
}

// Compact drops the spaces between tokens.
func Compact(raw string) string { return string(pretty.Ugly([]byte(raw))) }

// Depth measures how deeply raw nests its arrays and objects.
func Depth(raw string) int {
	var depth, deepest int
	for i := 0; i < len(raw); i++ {
		switch raw[i] {
		case '\\':
			i++
		case '"':
			// A bracket in a string is only text.
			i = closingQuote(raw, i+1)
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// closingQuote returns where the string that is open at start ends, or the length of raw if it never does.
func closingQuote(raw string, start int) int {
	for i := start; i < len(raw); i++ {
		switch raw[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return len(raw)
}

// DeeperThan reports whether Depth(raw) is above a limit. Most values have too few brackets for that, and to count
// those is many times quicker.
func DeeperThan(raw string, limit int) bool {
	return strings.Count(raw, "{")+strings.Count(raw, "[") > limit && Depth(raw) > limit
}

// Embed makes text fit to be a value inside other JSON. JSON stays as it is, "" stays empty, and any other text
// becomes a string.
func Embed(text string) json.RawMessage {
	if text != "" && !json.Valid([]byte(text)) {
		text = Quote(text)
	}
	return json.RawMessage(text)
}
