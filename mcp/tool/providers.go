package tool

import (
	"slices"

	"github.com/tidwall/gjson"
)

// RootCombiners lists the keywords that model providers refuse at the root of a tool's schema.
func RootCombiners() []string { return []string{"anyOf", "oneOf", "allOf", "enum", "not", "$ref"} }

// LacksItems reports whether a schema is of an array with no "items", which OpenAI and Gemini refuse.
func LacksItems(schema gjson.Result) bool {
	return IncludesType(schema.Get("type"), "array") && !schema.Get("items").Exists()
}

// IncludesType reports whether the value of a "type" keyword, which is a name or a list of them, includes name.
func IncludesType(types gjson.Result, name string) bool {
	return slices.ContainsFunc(types.Array(), func(each gjson.Result) bool { return each.Str == name })
}
