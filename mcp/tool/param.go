package tool

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// anyTypeName stands for the type of a value that may have any.
const anyTypeName = "any"

// Param is one property of a schema, reduced to what a person needs to fill it in.
type Param struct {
	Name string
	// Title is empty if the schema's title only repeats a name.
	Title       string
	Description string
	Required    bool
	// Types holds JSON Schema's names of types. If it is empty, any value will do.
	Types   []string
	Choices []Choice
	// Default is JSON.
	Default string
	// Items describes the elements of an array.
	Items *Param

	// firstItems describes those of a tuple.
	firstItems []Param
}

// Choice is one allowed value.
type Choice struct {
	// Value is JSON.
	Value string
	Label string
}

// Params lists a schema's properties in the server's order, and then those that only a union or a condition names.
func Params(schema string) []Param {
	root := gjson.Parse(schema)
	var listed, possible namedSchemas
	required := map[string]bool{}
	walk := schemaWalk{root: root, hasConditions: true}
	walk.visit(root, "", false)
	for _, part := range walk.parts {
		if part.isAlternative {
			possible.addPossible(part.keywords)
			continue
		}
		for _, name := range jsontext.Strings(part.keywords["required"]) {
			required[name] = true
		}
		for name, property := range jsontext.Members(part.keywords["properties"]) {
			listed.add(name, property)
		}
	}
	for _, name := range possible.names {
		listed.add(name, anyOf(possible.schemas[name]))
	}
	var params []Param
	for _, name := range listed.names {
		param := describeProperty(root, listed.schemas[name][0], name)
		param.Required = required[name]
		params = append(params, param)
	}
	return params
}

// describeProperty goes only one level into an array, since a schema may refer to itself.
func describeProperty(root, property gjson.Result, name string) Param {
	parts := partsOf(root, property)
	param := describe(name, parts)
	for _, part := range parts {
		if items := part.keywords["items"]; items.IsObject() {
			itemParts := partsOf(root, items)
			param.Items = new(describe(name, itemParts))
		}
		for _, item := range tupleOf(part.keywords["prefixItems"], part.keywords["items"]) {
			param.firstItems = append(param.firstItems, describe(name, partsOf(root, item)))
		}
	}
	return param
}

// describe merges the parts of one value's schema. Where they differ, the first has the say.
func describe(name string, parts []schemaPart) Param {
	param := Param{Name: name}
	takesOtherValues := false
	for _, part := range parts {
		if !part.isAlternative {
			param.Title = cmp.Or(param.Title, writtenTitle(part.keywords, name, part.reference))
		}
		param.Description = cmp.Or(param.Description, part.keywords["description"].Str)
		param.Default = cmp.Or(param.Default, part.keywords["default"].Raw)
		choices := choicesOf(part.keywords)
		param.Choices = append(param.Choices, choices...)
		for _, kind := range part.keywords["type"].Array() {
			if part.isAlternative && choices == nil && kind.Str != "null" {
				takesOtherValues = true
			}
			if !slices.Contains(param.Types, kind.Str) {
				param.Types = append(param.Types, kind.Str)
			}
		}
	}
	if takesOtherValues {
		param.Choices = nil
	}
	return param
}

// writtenTitle returns a schema's title, unless a library made it from the name of the property or of the definition,
// as Pydantic makes "Max Results" from max_results.
func writtenTitle(keywords map[string]gjson.Result, name, reference string) string {
	title := keywords["title"].Str
	if title == "" || bareWord(title) == bareWord(name) || bareWord(title) == bareWord(path.Base(reference)) {
		return ""
	}
	return title
}

// bareWord keeps only the letters and digits of text, in lower case.
func bareWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Help returns what the server's author wrote about the param: its title and its description, a line each.
func (p Param) Help() string { return strings.TrimSpace(p.Title + "\n" + p.Description) }

// ChoiceLabels names the param's choices.
func (p Param) ChoiceLabels() []string {
	labels := make([]string, len(p.Choices))
	for i, choice := range p.Choices {
		labels[i] = cmp.Or(choice.Label, choice.Value)
	}
	return labels
}

// Text returns the value as a person types it. The empty string keeps its quotes, so that it shows.
func (c Choice) Text() string { return cmp.Or(jsontext.Plain(gjson.Parse(c.Value)), c.Value) }

func choicesOf(keywords map[string]gjson.Result) []Choice {
	if only := keywords["const"]; only.Exists() {
		label := cmp.Or(keywords["title"].Str, jsontext.Plain(only))
		return []Choice{{Value: only.Raw, Label: label}}
	}
	var choices []Choice
	labels := jsontext.Strings(keywords["enumNames"])
	for i, value := range jsontext.Elements(keywords["enum"]) {
		label := jsontext.Plain(value)
		if i < len(labels) {
			label = labels[i]
		}
		choices = append(choices, Choice{Value: value.Raw, Label: label})
	}
	return choices
}

// Is reports whether kind is the param's one type, null aside.
func (p Param) Is(kind string) bool {
	isAnother := func(other string) bool { return other != kind && other != "null" }
	return slices.Contains(p.Types, kind) && !slices.ContainsFunc(p.Types, isAnother)
}

// TypeName describes the param's type in a word or two.
func (p Param) TypeName() string {
	if p.Is("array") && p.Items != nil && len(p.Items.Types) == 1 {
		return p.Items.Types[0] + "[]"
	}
	return cmp.Or(strings.Join(p.Types, " or "), anyTypeName)
}

// Encode turns what a person typed into JSON of the param's type. Digits are kept as typed.
func (p Param) Encode(text string) (string, error) {
	for _, choice := range p.Choices {
		if jsontext.Plain(gjson.Parse(choice.Value)) == text {
			return choice.Value, nil
		}
	}
	if p.Is("string") {
		return jsontext.Quote(text), nil
	}
	trimmed := strings.TrimSpace(text)
	if p.Is("boolean") {
		trimmed = strings.ToLower(trimmed)
	}
	if jsontext.Valid(trimmed) && p.accepts(gjson.Parse(trimmed)) {
		return trimmed, nil
	}
	if p.allows("string") {
		return jsontext.Quote(text), nil
	}
	// One element stands for a list of one.
	if p.Is("array") && p.Items != nil && !strings.HasPrefix(trimmed, "[") {
		if item, err := p.Items.Encode(text); err == nil {
			return "[" + item + "]", nil
		}
	}
	return "", fmt.Errorf("%s must be %s", p.Name, p.expectation())
}

func (p Param) allows(kind string) bool { return len(p.Types) == 0 || slices.Contains(p.Types, kind) }

// accepts reports whether typed text that happens to be JSON may be sent as that JSON.
func (p Param) accepts(value gjson.Result) bool {
	switch {
	case value.Type == gjson.String:
		// The quotes are part of the text.
		return false
	case value.IsBool():
		return p.allows("boolean")
	case value.IsArray():
		return p.allows("array")
	case value.IsObject():
		return p.allows("object")
	case value.Type == gjson.Number && strings.Contains(value.Raw, "."):
		return p.allows("number")
	case value.Type == gjson.Number:
		return p.allows("number") || p.allows("integer")
	default:
		return p.allows("null")
	}
}

func (p Param) expectation() string {
	switch {
	case p.Is("boolean"):
		return "true or false"
	case p.Is("integer"):
		return "a whole number"
	case p.Is("number"):
		return "a number, such as 1.5"
	case p.Is("array"):
		return `a JSON array, such as ["a", "b"]`
	case p.Is("object"):
		return `a JSON object, such as {"a": 1}`
	}
	return "JSON of type " + p.TypeName()
}
