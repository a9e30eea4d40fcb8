package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/changes"
)

func parse(t testing.TB, definitions ...string) []tool.Definition {
	var tools []tool.Definition
	for _, raw := range definitions {
		Equal(t, gjson.Valid(raw), true)
		definition, err := tool.ParseDefinition(gjson.Parse(raw))
		Must(t, err)
		tools = append(tools, definition)
	}
	return tools
}

// summary marks each breaking change with "!".
func summary(found []changes.Change) string {
	var lines []string
	for _, change := range found {
		line := change.String()
		if change.Breaking {
			line = "!" + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func compareUnder(t testing.TB, key, before, after string) []changes.Change {
	const format = `{"name":"t",%q:%s}`
	return changes.Compare(parse(t, fmt.Sprintf(format, key, before)), parse(t, fmt.Sprintf(format, key, after)))
}

func withX(schema string) string { return `{"type":"object","properties":{"x":` + schema + `}}` }

func TestNarrowingBreaksAnInputAndWideningAnOutput(t *testing.T) {
	const (
		cat = `{"properties":{"kind":{"const":"cat"},"lives":{"type":"integer"}}}`
		dog = `{"properties":{"kind":{"enum":["dog"]}}}`
	)
	// Each row has the wide schema, the narrow one, and the words for going from the first to the second.
	tests := [][3]string{
		{`{"type":["string","null"]}`, `{"type":"string"}`, " is now string, not string or null"},
		{`{"type":"string","nullable":true}`, `{"type":"string"}`, " is now string, not string or null"},
		{`true`, `{"type":"string"}`, " is now string, not any"},
		{`{"type":"number"}`, `{"type":"integer"}`, " is now integer, not number"},
		{`{"enum":["a","b"]}`, `{"const":"a"}`, ` can no longer be "b"`},
		{`{"oneOf":[{"const":1},{"const":2}]}`, `{"enum":[1.0]}`, " can no longer be 2"},
		{`{"type":"string","pattern":"^a"}`, `{"enum":["ab"]}`, ` is now limited to "ab"`},
		{`{"type":"boolean"}`, `{"const":true}`, " is now limited to true"},
		{`{"type":"number","maximum":9}`, `{"type":"number","maximum":5}`, " now has maximum 5, not 9"},
		{
			`{"type":"number","minimum":0}`, `{"type":"number","minimum":0,"exclusiveMinimum":true}`,
			" now has exclusiveMinimum 0, not minimum 0",
		},
		{`{"type":"string"}`, `{"allOf":[{"type":"string"},{"minLength":1}]}`, " now has minLength 1"},
		{`{"type":"string"}`, `{"type":"string","format":"uri"}`, ` now has format "uri"`},
		{`{"type":"number","multipleOf":2}`, `{"type":"number","multipleOf":4}`, " now has multipleOf 4, not 2"},
		{`{"type":"array"}`, `{"type":"array","items":{"type":"string"}}`, "[] is now string, not any"},
		{`{"type":"array"}`, `{"type":"array","prefixItems":[{"type":"null"}]}`, "[0] is now null, not any"},
		{`{"type":"object"}`, `{"type":"object","additionalProperties":{"type":"null"}}`, ".* is now null, not any"},
		{`{"properties":{"a":{}}}`, `{"properties":{"a":{}},"required":["a"]}`, ".a is now required"},
		{
			`{"type":"object","anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"type":"object","required":["a"]}`,
			" can no longer be an object with b",
		},
		{`{"anyOf":[` + cat + "," + dog + `]}`, dog, ` can no longer be the object whose kind is "cat"`},
		{
			`{"anyOf":[` + cat + "," + dog + `]}`,
			`{"anyOf":[` + dog + "," + strings.Replace(cat, `"integer"`, `"integer","maximum":9`, 1) + `]}`,
			".lives now has maximum 9",
		},
	}
	for _, test := range tests {
		wide := withX(test[0])
		narrow := withX(test[1])
		want := test[2]
		t.Run(want, func(t *testing.T) {
			Equal(t, summary(compareUnder(t, "inputSchema", wide, narrow)), "!t: input.x"+want)
			Equal(t, summary(compareUnder(t, "outputSchema", wide, narrow)), "t: output.x"+want)
			Equal(t, changes.CountBreaking(compareUnder(t, "inputSchema", narrow, wide)), 0)
			Equal(t, changes.CountBreaking(compareUnder(t, "outputSchema", narrow, wide)), 1)
		})
	}
}

func TestAnotherSpellingBreaksNothing(t *testing.T) {
	tests := [][2]string{
		{withX(`{"type":["string","null"]}`), withX(`{"anyOf":[{"type":"null"},{"type":"string"}]}`)},
		{withX(`{"type":"integer","minimum":1}`), withX(`{"type":"integer","exclusiveMinimum":0}`)},
		{withX(`{"type":"integer"}`), withX(`{"type":"integer","maximum":9007199254740991}`)},
		{withX(`{"type":"boolean"}`), withX(`{"enum":[true,false]}`)},
		{withX(`{"type":"array","items":[{"const":1}]}`), withX(`{"type":"array","prefixItems":[{"const":1}]}`)},
		{withX(`{"const":1}`), `{"properties":{"x":{"$ref":"#/$defs/a~1b%20c"}},"$defs":{"a/b c":{"const":1}}}`},
		{withX(`{"const":1}`), `{"properties":{"x":{"$ref":"#one"}},"$defs":{"a":{"$anchor":"one","const":1}}}`},
		{withX(`{"const":1}`), withX(`{"anyOf":[{"const":1},{"$ref":"#/properties/x"}]}`)},
		{withX(`{"type":"string"}`), withX(`{"anyOf":[{"type":"string"},{"type":"string"}]}`)},
		{`{}`, `{"type":"object"}`},
	}
	for _, test := range tests {
		const want = "t: input is written differently, and allows the same"
		Equal(t, summary(compareUnder(t, "inputSchema", test[0], test[1])), want)
		Equal(t, summary(compareUnder(t, "inputSchema", test[1], test[0])), want)
	}
}

func TestChangesToAWholeTool(t *testing.T) {
	// Each row has a key of the tool, its old value, its new value, and the changes.
	tests := [][4]string{
		{"inputSchema", withX(`{}`), `{}`, "!t: input.x was removed"},
		{"inputSchema", `{"type":"dict","properties":{"x":{}}}`, `{"type":"dict"}`, "!t: input.x was removed"},
		{"inputSchema", `{}`, withX(`{}`), "t: input.x was added"},
		{"inputSchema", `{}`, `{"required":["a.b"]}`, `!t: input["a.b"] was added, and is required`},
		{"inputSchema", `{}`, `{"additionalProperties":false}`, "!t: input can no longer have other properties"},
		{"inputSchema", withX(`{"default":1}`), withX(`{"default":2}`), "t: input.x now has default 2, not 1"},
		{"inputSchema", `{"required":["a","b"],"type":"object"}`, `{"type":"object","required":["b","a"]}`, ""},
		{"outputSchema", withX(`{}`), `{"type":"object"}`, "!t: output.x was removed"},
		{"outputSchema", `{"type":"object"}`, `{"type":"object","required":["x"]}`, "t: output.x was added"},
		{"outputSchema", `{}`, `null`, "!t no longer has an output schema"},
		{"annotations", `{"readOnlyHint":true}`, `{}`, "!t is no longer read-only"},
		{"annotations", `{}`, `{"readOnlyHint":true}`, "t is now read-only"},
		{"annotations", `{}`, `{"openWorldHint":false}`, "t now has openWorldHint false"},
		{"description", `"a"`, `"b"`, "t has another description"},
		{"execution", `{}`, `{"taskSupport":"required"}`, "!t must now be called as a task"},
		{"_meta", `{}`, `{"ui":{"visibility":["app"]}}`, "!t is no longer offered to models"},
		{"_meta", `{"build":1}`, `{"build":2}`, ""},
	}
	for _, test := range tests {
		Equal(t, summary(compareUnder(t, test[0], test[1], test[2])), test[3])
	}
	renamed := changes.Compare(parse(t, `{"name":"z"}`), parse(t, `{"name":"a"}`))
	Equal(t, summary(renamed), "!z was removed; a was added")
}

func TestAChangeBehindReferencesIsFound(t *testing.T) {
	const tree = `{"properties":{"root":{"$ref":"#/$defs/node"}},"$defs":{"node":{"properties":{
		"children":{"type":"array","items":{"$ref":"#/$defs/node"}},"id":{"type":"number"}}}}}`
	const negated = `{"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"type":"number"}}}`
	for schema, want := range map[string]string{
		tree:    "!t: input.root.id is now string, not number",
		negated: "!t: input has a change in what its not refers to",
	} {
		changed := strings.Replace(schema, "number", "string", 1)
		Equal(t, summary(compareUnder(t, "inputSchema", schema, changed)), want)
	}
}

func TestSchemasThatMultiplyStayBounded(t *testing.T) {
	var definitions []string
	for i := range 60 {
		const format = `"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`
		definitions = append(definitions, fmt.Sprintf(format, i, i+1))
	}
	doubling := `{"$ref":"#/$defs/d0","$defs":{` + strings.Join(definitions, ",") + `,"d60":{"type":"number"}}}`
	found := compareUnder(t, "inputSchema", doubling, strings.Replace(doubling, "number", "string", 1))
	Equal(t, changes.CountBreaking(found), 200)

	unions := `{"allOf":[` + strings.Repeat(`{"anyOf":[{"required":["a"]},{"required":["b"]}]},`, 40) + `{}]}`
	Contains(t, summary(compareUnder(t, "inputSchema", `{}`, unions)), "!t: input has changed, and is too intricate")
}

func BenchmarkCompare(b *testing.B) {
	for _, count := range []int{20, 10_000} {
		var before, after []tool.Definition
		for i := range count {
			const format = `{"name":"t%d","inputSchema":{"properties":{"a":{"type":"string"},"b":{"type":%q}}}}`
			before = append(before, parse(b, fmt.Sprintf(format, i, "number"))...)
			after = append(after, parse(b, fmt.Sprintf(format, i, "integer"))...)
		}
		b.Run(fmt.Sprint(count, " changed tools"), func(b *testing.B) {
			for b.Loop() {
				Equal(b, len(changes.Compare(before, after)), count)
			}
		})
	}
}
