package recall

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool"
)

// maxDepth bounds the work on hostile JSON. What lies deeper is left out.
const maxDepth = 32

// filter leaves the secrets out of arguments. It removes them, since a mask in their place could be sent.
type filter struct {
	secrets *redact.Redactor
	// marked holds the names of the properties that the schema calls passwords or write-only.
	marked map[string]bool
	// omitted gathers the paths of what has been left out.
	omitted []string
}

// place is where a value stands.
type place struct {
	// name is that of the nearest member.
	name  string
	path  string
	depth int
}

func (p place) member(name string) place {
	return place{name: name, path: strings.TrimPrefix(p.path+"."+name, "."), depth: p.depth + 1}
}

func (p place) element(index int) place {
	return place{name: p.name, path: fmt.Sprintf("%s[%d]", p.path, index), depth: p.depth + 1}
}

func newFilter(secrets *redact.Redactor, schema string) filter {
	reader := markReader{root: gjson.Parse(schema), marked: map[string]bool{}, followed: map[use]bool{}}
	reader.read("", reader.root, 0)
	return filter{secrets: secrets, marked: reader.marked}
}

// markReader finds the properties that a schema calls passwords or write-only.
type markReader struct {
	root     gjson.Result
	marked   map[string]bool
	followed map[use]bool
}

// use is a $ref within a property.
type use struct{ property, reference string }

// read gives a mark in a list's items, in a branch of a union or behind a $ref to the property that has them.
func (r markReader) read(property string, schema gjson.Result, depth int) {
	if schema.Type != gjson.JSON || depth > maxDepth {
		return
	}
	if schema.Get("format").Str == "password" || schema.Get("writeOnly").Bool() {
		r.marked[property] = true
	}
	schema.ForEach(func(keyword, value gjson.Result) bool {
		switch keyword.Str {
		case "properties":
			for name, inner := range jsontext.Members(value) {
				r.read(name, inner, depth+1)
			}
		case "$defs", "definitions":
			r.read("", value, depth+1)
		case "$ref":
			if found := (use{property: property, reference: value.Str}); !r.followed[found] {
				r.followed[found] = true
				r.read(property, tool.Referenced(r.root, value.Str), depth+1)
			}
		default:
			r.read(property, value, depth+1)
		}
		return true
	})
}

// apply takes a JSON object.
func (f filter) apply(arguments string) Call {
	kept := f.object(place{}, gjson.Parse(arguments))
	return Call{Arguments: kept, Omitted: f.omitted}
}

// value returns what may be kept of a value, if anything.
func (f *filter) value(at place, value gjson.Result) (kept string, ok bool) {
	switch {
	case value.IsBool() || value.Type == gjson.Null:
		return value.Raw, true
	case at.depth > maxDepth || f.marked[at.name] || namesCredential(at.name):
		return "", false
	case value.IsObject() && suggestsCredential(at.name):
		// Its members have names of their own, which would hide what they are.
		return "", false
	case value.IsObject():
		return f.object(at, value), true
	case value.IsArray():
		return f.array(at, value)
	default:
		return value.Raw, !f.isSecret(at.name, jsontext.Plain(value))
	}
}

func (f *filter) object(at place, object gjson.Result) string {
	isAboutCredential := labelsCredential(object)
	var members []string
	for name, value := range jsontext.Members(object) {
		if f.isEvident(name) {
			f.omitted = append(f.omitted, at.member("…").path)
			continue
		}
		kept, ok := f.value(at.member(name), value)
		if !ok || isAboutCredential && isAmong(name, "value", "values", "text") {
			f.omitted = append(f.omitted, at.member(name).path)
			continue
		}
		members = append(members, jsontext.Quote(name)+":"+kept)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// array keeps all of a list or none, since its other items would change their places.
func (f *filter) array(at place, array gjson.Result) (kept string, ok bool) {
	var items []string
	previous := ""
	for i, value := range array.Array() {
		item, ok := f.value(at.element(i), value)
		// On a command line, and in a pair such as a header, an item is named by the one before it.
		if !ok || namesCredential(previous) {
			return "", false
		}
		items = append(items, item)
		previous = ""
		if !strings.Contains(value.Str, " ") {
			previous = value.Str
		}
	}
	return "[" + strings.Join(items, ",") + "]", true
}

// isEvident reports whether a text holds a known secret, the mask of one, or what is plainly a credential.
func (f *filter) isEvident(text string) bool {
	return len(f.secrets.MaskedIn(text)) > 0 || len(redact.FindMasks(text)) > 0 || redact.Evident(text)
}

// isSecret lets an id look random, since most calls would be of no use without theirs.
func (f *filter) isSecret(name, text string) bool {
	if f.isEvident(text) {
		return true
	}
	isID := namesID(name)
	return slices.ContainsFunc(redact.Credentials(name, text), func(found redact.Credential) bool {
		return !found.Guessed || !isID
	})
}

// namesCredential reports whether a name alone makes its value a secret.
func namesCredential(name string) bool {
	return slices.ContainsFunc(redact.Credentials(name, "word"), func(found redact.Credential) bool {
		return !found.Guessed
	})
}

// suggestsCredential is true also of a name that only may be a secret's, such as "secrets" or "session".
func suggestsCredential(name string) bool {
	return redact.NamesLogin(name) || redact.Credentials(name, "word") != nil
}

// namesID is true of page_id and pageId, but not of the id of a session or a secret, which may open something.
func namesID(name string) bool {
	singular := strings.TrimSuffix(name, "s")
	for _, ending := range []string{"_id", "-id", "Id", "ID"} {
		if subject, found := strings.CutSuffix(singular, ending); found {
			return !suggestsCredential(subject)
		}
	}
	return isAmong(singular, "id", "uuid", "sha")
}

// labelsCredential is true of an object such as {"name": "Password", "value": "…"}, as forms and headers are given.
func labelsCredential(object gjson.Result) bool {
	for name, value := range jsontext.Members(object) {
		if !isAmong(name, "name", "key", "label", "field", "element", "selector", "header") {
			continue
		}
		if namesCredential(value.Str) || slices.ContainsFunc(strings.Fields(value.Str), namesCredential) {
			return true
		}
	}
	return false
}

func isAmong(name string, list ...string) bool {
	return slices.Contains(list, strings.ToLower(name))
}
