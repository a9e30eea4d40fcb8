package tool_test

import (
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

func TestWhatAReferencePointsTo(t *testing.T) {
	const schema = `{"$defs":{"a.b":1,"a/b":2,"~1":3,"a b":4,"5%":5},` +
		`"anyOf":[6,{"$anchor":"new"},{"$id":"#old"}]}`
	for reference, want := range map[string]string{
		"#":                     schema,
		"#/$defs/a.b":           "1",
		"#/$defs/a~1b":          "2",
		"#/$defs/~01":           "3",
		"#/%24defs/a%20b":       "4",
		"#/$defs/5%":            "5",
		"#/anyOf/0":             "6",
		"#/$defs/*":             "",
		"#anchor":               "",
		"#new":                  `{"$anchor":"new"}`,
		"#old":                  `{"$id":"#old"}`,
		"other.json#/$defs/a.b": "",
		"":                      "",
	} {
		t.Run(reference, func(t *testing.T) { Equal(t, tool.Referenced(gjson.Parse(schema), reference).Raw, want) })
	}
}
