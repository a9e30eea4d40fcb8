package llm

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// withObjectRoot gives a tool's schema the plain object root that every provider demands. The properties of a union
// at the root are merged, and the union itself moves to the description, where the model still reads it.
func withObjectRoot(definition Tool) (Tool, error) {
	root := gjson.Parse(definition.Schema)
	fields := jsontext.Fields(root)
	if fields["type"].Exists() && !tool.IncludesType(fields["type"], "object") {
		return definition, errors.New("its arguments are not an object")
	}
	combiners := tool.RootCombiners()
	combined := slices.ContainsFunc(combiners, func(key string) bool { return fields[key].Exists() })
	if !combined && isPlainObject(fields) {
		return definition, nil
	}
	var schema, moved jsontext.Object
	schema.Set("type", jsontext.Quote("object"))
	schema.Set("properties", mergedProperties(root))
	for key, value := range jsontext.Members(root) {
		alreadySet := key == "type" || key == "properties"
		malformed := key == "required" && !value.IsArray()
		if slices.Contains(combiners, key) {
			moved.Set(key, value.Raw)
		} else if !alreadySet && !malformed {
			schema.Set(key, value.Raw)
		}
	}
	definition.Schema = schema.String()
	if combined {
		note := "The arguments must also satisfy this JSON Schema: " + moved.String()
		definition.Description = strings.TrimSpace(definition.Description + "\n\n" + note)
	}
	return definition, nil
}

func isPlainObject(fields map[string]gjson.Result) bool {
	requiredIsValid := !fields["required"].Exists() || fields["required"].IsArray()
	return fields["type"].Str == "object" && fields["properties"].IsObject() && requiredIsValid
}

// mergedProperties gathers the properties of all branches. One on which the branches differ becomes an anyOf.
func mergedProperties(root gjson.Result) string {
	var names []string
	variants := map[string][]string{}
	for name, property := range tool.Properties(root) {
		if variants[name] == nil {
			names = append(names, name)
		}
		if !slices.Contains(variants[name], property.Raw) {
			variants[name] = append(variants[name], property.Raw)
		}
	}
	var properties jsontext.Object
	for _, name := range names {
		if len(variants[name]) == 1 {
			properties.Set(name, variants[name][0])
			continue
		}
		var union jsontext.Object
		union.Set("anyOf", schemaList(variants[name]))
		properties.Set(name, union.String())
	}
	return properties.String()
}

// schemaList puts schemas in a JSON array, and leaves the text of each as it is.
func schemaList(schemas []string) string { return "[" + strings.Join(schemas, ",") + "]" }

// withItems gives every array an "items", which OpenAI and Gemini demand.
func withItems(schema string) string {
	root := gjson.Parse(schema)
	if !strings.Contains(root.Raw, `"array"`) {
		return root.Raw
	}
	return schemaEdit{addItems: true}.apply(root)
}

// withoutBounds leaves it to the tool's server to check the form and the size of values.
// It also repairs the schema, since llama.cpp refuses a faulty one in the same words.
func withoutBounds(schema string) string {
	edit := schemaEdit{drop: []string{"pattern", "minLength", "maxLength", "minItems", "maxItems"}, repair: true}
	return edit.apply(gjson.Parse(schema))
}

// schemaEdit is a change to a schema and to every schema within it.
type schemaEdit struct {
	// drop lists keywords to remove. A property that has one of these names stays.
	drop []string
	// addItems gives an array that has no "items" one that allows anything.
	addItems bool
	// repair puts {} in place of a schema that is no object, and leaves out values that a keyword cannot have.
	repair bool
}

// apply returns the changed copy of a schema, or of a list of schemas.
func (e schemaEdit) apply(schema gjson.Result) string {
	if schema.IsArray() {
		var edited []string
		for _, element := range schema.Array() {
			edited = append(edited, e.apply(element))
		}
		return schemaList(edited)
	}
	if !schema.IsObject() && e.repair {
		return "{}"
	}
	if !schema.IsObject() {
		return schema.Raw
	}
	var edited jsontext.Object
	for key, value := range jsontext.Members(schema) {
		if e.repair && !suitsKeyword(key, value) {
			continue
		}
		switch key {
		case "properties", "$defs", "definitions", "patternProperties":
			edited.Set(key, e.applyToMembers(value))
		case "items", "prefixItems", "anyOf", "oneOf", "allOf":
			edited.Set(key, e.apply(value))
		case "additionalProperties":
			// This is the one place where every provider takes true or false.
			if value.IsBool() {
				edited.Set(key, value.Raw)
			} else {
				edited.Set(key, e.apply(value))
			}
		case "required":
			edited.Set(key, e.applyToNames(value))
		default:
			if !slices.Contains(e.drop, key) {
				edited.Set(key, value.Raw)
			}
		}
	}
	if e.addItems && tool.LacksItems(schema) {
		edited.Set("items", "{}")
	}
	return edited.String()
}

// applyToMembers changes an object whose keys are names and whose values are schemas.
func (e schemaEdit) applyToMembers(named gjson.Result) string {
	var edited jsontext.Object
	for name, schema := range jsontext.Members(named) {
		if e.repair && schema.IsArray() {
			edited.Set(name, "{}")
			continue
		}
		edited.Set(name, e.apply(schema))
	}
	return edited.String()
}

// applyToNames changes a list of the names of properties.
func (e schemaEdit) applyToNames(names gjson.Result) string {
	if !e.repair {
		return names.Raw
	}
	var kept []string
	for _, name := range names.Array() {
		if name.Type == gjson.String {
			kept = append(kept, name.Raw)
		}
	}
	return schemaList(kept)
}

// suitsKeyword reports whether a value has the type that JSON Schema gives to a keyword that local servers decode.
func suitsKeyword(keyword string, value gjson.Result) bool {
	isNoText := func(each gjson.Result) bool { return each.Type != gjson.String }
	switch keyword {
	case "required", "enum", "anyOf", "oneOf", "allOf":
		return value.IsArray()
	case "description":
		return value.Type == gjson.String
	case "type":
		return value.Type != gjson.Null && !slices.ContainsFunc(value.Array(), isNoText)
	}
	return true
}
