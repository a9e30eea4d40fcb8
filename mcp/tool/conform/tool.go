package conform

import (
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// Tool mends a tool's definition, and gives it the name that clients know it by.
func (r Revision) Tool(raw, name string) Item {
	definition := open(gjson.Parse(raw))
	input, flaw := r.inputSchema(definition.get("inputSchema"))
	if input == nil {
		return withheld(flaw)
	}
	if !definition.get("inputSchema").IsObject() {
		definition.note(Flaw{
			Member:   "inputSchema",
			Problem:  "is missing",
			Mend:     `A tool with no arguments takes {"type": "object", "properties": {}}.`,
			handling: "gives one that takes any object",
		})
	}
	definition.adopt("inputSchema", input)
	rename(definition, "name", name)
	mendDescription(definition)
	r.mendOutputSchema(definition)
	definition.within("annotations", mendHints)
	// The Hub sees a task through to its result, so to a client every tool is an ordinary one.
	definition.drop("execution")
	return definition.item()
}

// inputSchema mends a tool's input schema, or says why it cannot. A mend may let more arguments through, never
// fewer: the server still checks them.
func (r Revision) inputSchema(value gjson.Result) (*object, Flaw) {
	notAnObject := notAnObjectSchema("inputSchema")
	schema := open(value)
	if !value.IsObject() {
		if !isNothing(value) && value.Type != gjson.True {
			return nil, notAnObject
		}
		schema.set("type", `"object"`)
		return schema, Flaw{}
	}
	if kind := schema.get("type"); kind.Str != "object" {
		if kind.Type != gjson.Null && !slices.Contains(jsontext.Strings(kind), "object") {
			return nil, notAnObject
		}
		// Arguments are always an object, so this refuses none.
		schema.set("type", `"object"`)
		schema.note(Flaw{Member: "type", Problem: `is not "object"`, Mend: notAnObject.Mend, handling: "sets it"})
	}
	if properties := schema.get("properties"); !properties.IsObject() && !isNothing(properties) {
		return nil, Flaw{
			Member:  "inputSchema.properties",
			Problem: "is not an object",
			Mend:    "Make it an object with a schema under each name.",
		}
	}
	schema.optional("$schema", isString)
	schema.within("properties", r.mendProperties)
	mendRequired(schema)
	return schema, Flaw{}
}

// mendProperties spells true and false as objects for the revisions that ask for those.
func (r Revision) mendProperties(properties *object) {
	for i, property := range properties.members {
		value := gjson.Parse(property.raw)
		isAllowedBool := value.IsBool() && r >= withAnySchemas
		if value.IsObject() || isAllowedBool {
			continue
		}
		schema := "{}"
		if value.Type == gjson.False {
			schema = `{"not":{}}`
		}
		properties.members[i].raw = schema
		properties.changed = true
		flaw := Flaw{Member: "*", Problem: "holds true or false", Mend: `Write {} for true, and {"not": {}} for false.`}
		if !value.IsBool() {
			flaw.Problem = "holds what is not a schema"
			flaw.Mend = `Give each property an object, such as {"type": "string"}.`
			flaw.handling = "lets that property take any value"
		}
		properties.note(flaw)
	}
}

func mendRequired(schema *object) {
	required := schema.get("required")
	if required.IsArray() && !isStrings(required) {
		schema.set("required", jsontext.List(jsontext.Strings(required)))
		schema.note(Flaw{
			Member:   "required",
			Problem:  "holds what is not a name",
			Mend:     "List only the names of properties there.",
			handling: "drops that",
		})
		return
	}
	schema.optional("required", isArray)
}

// mendOutputSchema drops what it cannot pass on as it is. That loses only a check, while a schema that
// was guessed at could make a client refuse good results.
func (r Revision) mendOutputSchema(definition *object) {
	value := definition.optional("outputSchema", isObject)
	if !value.Exists() {
		return
	}
	if keyword, ok := compiles(value); !ok {
		definition.drop("outputSchema")
		definition.note(Flaw{
			Member:   "outputSchema",
			Problem:  "may not compile in a client",
			Detail:   keyword,
			Mend:     "Write that keyword so that Ajv takes it, or the TypeScript SDK gives up the whole list.",
			Lawful:   true,
			handling: "drops it",
		})
		return
	}
	if r >= withAnySchemas {
		return
	}
	schema := open(value)
	if schema.get("type").Str != "object" {
		definition.drop("outputSchema")
		flaw := notAnObjectSchema("outputSchema")
		flaw.handling = "drops it for clients before " + string(withAnySchemas)
		definition.note(flaw)
		return
	}
	schema.within("properties", r.mendProperties)
	definition.adopt("outputSchema", schema)
}

func mendHints(annotations *object) {
	for _, hint := range [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
		annotations.optional(hint, isBool)
	}
	// Clients run a read-only tool unasked, and the hint that was dropped may have said otherwise.
	if len(gatewayFaults(annotations.flaws)) > 0 && annotations.get("readOnlyHint").Type == gjson.True {
		annotations.drop("readOnlyHint")
		annotations.note(Flaw{
			Member:   "readOnlyHint",
			Problem:  "is in doubt",
			Mend:     "Make every hint true or false.",
			Lawful:   true,
			handling: "drops it",
		})
	}
	annotations.optional("title", isString)
}
