package views

import (
	"fmt"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/ui"
)

func paramsOf(schema string) string {
	var page ui.Page
	schemaParams(&page, schema)
	var rows []string
	for _, line := range page.All(80) {
		rows = append(rows, line.String())
	}
	return strings.TrimPrefix(strings.Join(rows, "\n"), "Parameters\n")
}

func TestParametersShowWhatIsNestedInThem(t *testing.T) {
	cases := []struct{ name, property, want string }{
		{name: "an enum", property: `{"type":"string","enum":["x","y"]}`, want: "max_n  string\n  one of x | y"},
		{name: "a boolean", property: `{"type":"boolean"}`, want: "max_n  boolean"},
		{name: "a generated title", property: `{"type":"integer","title":"Max N"}`, want: "max_n  integer"},
		{name: "a written title", property: `{"type":"integer","title":"Rows"}`, want: "max_n  integer\n  Rows"},
		{name: "a limit", property: `{"type":"integer","minimum":1}`, want: "max_n  integer  minimum 1"},
		{name: "null", property: `{"type":["integer","null"]}`, want: "max_n  integer or null"},
		{
			name:     "objects in an array",
			property: `{"type":"array","items":{"type":"object","required":["k"],"properties":{"k":{"enum":[1,2]}}}}`,
			want:     "max_n  object[]\n  k  choice  required\n    one of 1 | 2",
		},
		{
			name:     "a union",
			property: `{"anyOf":[{"type":"string"},{"title":"Cat","properties":{"lives":{"type":"integer"}}}]}`,
			want:     "max_n  string or object\n  as Cat\n    lives  integer",
		},
		{name: "a schema within itself", property: `{"$ref":"#"}`, want: "max_n  object\n  as above"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { Equal(t, paramsOf(`{"properties":{"max_n":`+c.property+`}}`), c.want) })
	}
}

func TestASchemaThatMultipliesItselfGivesAShortPage(t *testing.T) {
	var definitions []string
	for level := range 30 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, level+1)
		const definition = `"d%d":{"properties":{"a":%[2]s,"b":%[2]s,"c":{"anyOf":[%[2]s,{"items":%[2]s}]}}}`
		definitions = append(definitions, fmt.Sprintf(definition, level, next))
	}
	shown := paramsOf(`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(definitions, ",") + `}}`)
	Contains(t, shown, "the input schema has the rest")
	Equal(t, strings.Count(shown, "\n") < 2*maxNestedParams, true)
}
