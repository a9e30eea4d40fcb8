package conform

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// maxRefChain bounds a run of references to references, which may loop.
const maxRefChain = 32

// compiles reports whether a client is sure to be able to build a validator from an output schema. The TypeScript
// SDK does so for every tool as it lists them, and gives up the list at the first that fails. This follows the rules
// of its validator, Ajv, which are not those of Go's; and compiling thousands of schemas would take seconds.
// It also returns the keyword at fault.
func compiles(root gjson.Result) (string, bool) {
	check := schemaCheck{root: root}
	ok := check.schema(root)
	return check.refused, ok
}

type schemaCheck struct {
	root gjson.Result
	// followed holds the references that have been checked, or are being checked.
	followed map[string]bool
	// refused is the innermost keyword that failed.
	refused string
}

func (c *schemaCheck) schema(value gjson.Result) bool {
	if !value.IsObject() {
		return value.IsBool()
	}
	for key, member := range jsontext.Members(value) {
		if !c.keyword(value, key, member) {
			c.refused = cmp.Or(c.refused, key)
			return false
		}
	}
	return true
}

// keyword checks one member of a schema. An unknown keyword may have any value.
func (c *schemaCheck) keyword(schema gjson.Result, key string, value gjson.Result) bool {
	switch key {
	case "type":
		return isType(value)
	case "properties", "$defs", "definitions", "dependentSchemas":
		return everyMember(value, func(_ string, member gjson.Result) bool { return c.schema(member) })
	case "patternProperties":
		return everyMember(value, func(pattern string, member gjson.Result) bool {
			return isPortablePattern(pattern) && c.schema(member)
		})
	case "dependencies", "dependentRequired":
		return everyMember(value, func(_ string, member gjson.Result) bool {
			return isStrings(member) || c.schema(member)
		})
	case "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems",
		"propertyNames", "contains", "not", "if", "then", "else":
		return c.schema(value)
	case "items":
		return c.schema(value) || isArrayOf(value, c.schema)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return isArrayOf(value, c.schema)
	case "required":
		return isStrings(value)
	case "enum":
		return value.IsArray() && !isNothing(value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		return isNumber(value)
	case "uniqueItems":
		return value.IsBool()
	case "format", "$schema":
		return isString(value)
	case "$anchor", "$dynamicAnchor":
		return tool.ValidName(value.Str) && unicode.IsLetter(rune(value.Str[0]))
	case "pattern":
		return isString(value) && isPortablePattern(value.Str)
	case "nullable":
		return agreesWithType(value, schema.Get("type"))
	case "$ref":
		return c.reference(value.Str)
	case "$id":
		// An $id below the root changes what references mean.
		_, err := url.Parse(value.Str)
		return isString(value) && err == nil && schema.Raw == c.root.Raw
	case "id", "$async", "formatMinimum", "formatMaximum", "formatExclusiveMinimum", "formatExclusiveMaximum":
		// Ajv has meanings of its own for these.
		return false
	}
	return true
}

// reference is true only of a pointer to a sound schema in the same document.
func (c *schemaCheck) reference(ref string) bool {
	if c.followed[ref] {
		return true
	}
	if c.followed == nil {
		c.followed = map[string]bool{}
	}
	c.followed[ref] = true
	target := c.resolve(ref)
	next := target
	for range maxRefChain {
		onward := next.Get("$ref")
		if !onward.Exists() {
			return c.schema(target)
		}
		next = c.resolve(onward.Str)
	}
	return false
}

// resolve follows only what Ajv is sure to: a JSON pointer whose escapes are sound.
func (c *schemaCheck) resolve(ref string) gjson.Result {
	_, err := url.PathUnescape(ref)
	isPointer := ref == "#" || strings.HasPrefix(ref, "#/")
	if err != nil || !isPointer {
		return gjson.Result{}
	}
	return tool.Referenced(c.root, ref)
}

// isType is true of the name of a type, or a list of at least one.
func isType(value gjson.Result) bool {
	if value.IsArray() {
		return !isNothing(value) && isArrayOf(value, isTypeName)
	}
	return isTypeName(value)
}

func isTypeName(value gjson.Result) bool {
	return isOneOf("object", "array", "string", "number", "integer", "boolean", "null")(value)
}

// agreesWithType checks OpenAPI's "nullable", which Ajv takes only beside a type that does not contradict it.
func agreesWithType(nullable, kind gjson.Result) bool {
	if nullable.Type == gjson.False {
		return kind.Exists() && !slices.ContainsFunc(kind.Array(), isOneOf("null"))
	}
	return nullable.Type == gjson.True && kind.Exists()
}

func everyMember(value gjson.Result, valid func(key string, member gjson.Result) bool) bool {
	for key, member := range jsontext.Members(value) {
		if !valid(key, member) {
			return false
		}
	}
	return value.IsObject()
}
