package tool

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// conditionalSchemas lists the schemas within one that apply to its value only in some cases, unions aside. A list of
// the names that another property makes required is given as a schema that requires them.
func conditionalSchemas(keywords map[string]gjson.Result) []gjson.Result {
	var schemas []gjson.Result
	for _, outcome := range [...]string{"then", "else"} {
		if schema := keywords[outcome]; schema.IsObject() && keywords["if"].Exists() {
			schemas = append(schemas, schema)
		}
	}
	for _, keyword := range [...]string{"dependentSchemas", "dependentRequired", "dependencies"} {
		for _, dependent := range jsontext.Members(keywords[keyword]) {
			if dependent.IsArray() {
				dependent = gjson.Parse(`{"required":` + dependent.Raw + `}`)
			}
			schemas = append(schemas, dependent)
		}
	}
	return schemas
}

// allowsNothing is true of the schema false, and of {"not": {}}, which Zod writes for a value that is left out.
func allowsNothing(schema gjson.Result) bool {
	negated := schema.Get("not")
	return schema.Type == gjson.False || negated.Type == gjson.True || jsontext.Compact(negated.Raw) == "{}"
}

// anyOf returns a schema that allows what any of schemas does. With none, it allows anything.
func anyOf(schemas []gjson.Result) gjson.Result {
	if len(schemas) == 1 {
		return schemas[0]
	}
	var distinct []string
	for _, schema := range schemas {
		if !slices.Contains(distinct, schema.Raw) {
			distinct = append(distinct, schema.Raw)
		}
	}
	return gjson.Parse(`{"anyOf":[` + strings.Join(distinct, ",") + `]}`)
}

// namedSchemas gathers what several schemas say of each property, in the order in which the names first appear.
type namedSchemas struct {
	names   []string
	schemas map[string][]gjson.Result
}

// add takes a name, with any number of schemas for it.
func (n *namedSchemas) add(name string, schemas ...gjson.Result) {
	if n.schemas == nil {
		n.schemas = map[string][]gjson.Result{}
	}
	if !n.has(name) {
		n.names = append(n.names, name)
	}
	n.schemas[name] = append(n.schemas[name], schemas...)
}

func (n *namedSchemas) has(name string) bool {
	_, isKnown := n.schemas[name]
	return isKnown
}

// addPossible takes the properties that a schema describes or requires, but for those that it forbids.
func (n *namedSchemas) addPossible(keywords map[string]gjson.Result) {
	for name, schema := range jsontext.Members(keywords["properties"]) {
		if !allowsNothing(schema) {
			n.add(name, schema)
		}
	}
	for _, name := range jsontext.Strings(keywords["required"]) {
		n.add(name)
	}
}
