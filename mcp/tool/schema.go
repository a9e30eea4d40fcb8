package tool

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// maxSchemaSteps bounds the walk through $ref and unions, which may loop.
const maxSchemaSteps = 64

// schemaPart is a schema, or one of those that it is composed of.
type schemaPart struct {
	keywords map[string]gjson.Result
	// isAlternative means that the part lies within an anyOf or a oneOf, so a value need not fit it.
	isAlternative bool
	// reference is the $ref that led to the part, if one did.
	reference string
}

// schemaWalk collects the parts of one schema.
type schemaWalk struct {
	// root is the schema that references start from.
	root gjson.Result
	// hasConditions brings in the schemas that apply only in some cases, as alternatives.
	hasConditions bool
	parts         []schemaPart
}

// partsOf lists a schema that lies within root, and then the parts that it is composed of.
func partsOf(root, schema gjson.Result) []schemaPart {
	walk := schemaWalk{root: root}
	walk.visit(schema, "", false)
	return walk.parts
}

func (w *schemaWalk) visit(schema gjson.Result, reference string, isAlternative bool) {
	if len(w.parts) == maxSchemaSteps {
		return
	}
	keywords := jsontext.Fields(schema)
	w.parts = append(w.parts, schemaPart{keywords: keywords, isAlternative: isAlternative, reference: reference})
	next := keywords["$ref"].Str
	if strings.HasPrefix(next, "#") {
		w.visit(Referenced(w.root, next), next, isAlternative)
	}
	for _, branch := range jsontext.Elements(keywords["allOf"]) {
		w.visit(branch, "", isAlternative)
	}
	for _, union := range [...]string{"anyOf", "oneOf"} {
		for _, branch := range jsontext.Elements(keywords[union]) {
			w.visit(branch, "", true)
		}
	}
	if !w.hasConditions {
		return
	}
	for _, conditional := range conditionalSchemas(keywords) {
		w.visit(conditional, "", true)
	}
}

// Properties yields the properties of a schema and of every part that it is composed of. A name may recur.
func Properties(root gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for _, part := range partsOf(root, root) {
			for name, property := range jsontext.Members(part.keywords["properties"]) {
				if !yield(name, property) {
					return
				}
			}
		}
	}
}

// tupleOf lists the schemas of an array's first elements. Before JSON Schema 2020-12, they were a list under "items".
func tupleOf(prefixItems, items gjson.Result) []gjson.Result {
	if prefixItems.IsArray() {
		return prefixItems.Array()
	}
	return jsontext.Elements(items)
}
