package tool_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

func TestAPatternThatGoCannotReadRefusesNothingAndSparesTheRest(t *testing.T) {
	const (
		noDot  = `{"type":"string","pattern":"^(?!\\.)"}`
		dotted = `{"type":"string","pattern":"^(?=\\.)"}`
	)
	for _, test := range []struct {
		name, schema, arguments string
		isValid                 bool
	}{
		{name: "a fit", schema: noDot, arguments: `{"v":"a"}`, isValid: true},
		{name: "another type", schema: noDot, arguments: `{"v":1}`},
		{name: "left out", schema: noDot, arguments: `{}`},
		{name: "oneOf", schema: `{"oneOf":[` + noDot + `,` + dotted + `]}`, arguments: `{"v":"a"}`, isValid: true},
		{name: "not", schema: `{"not":` + dotted + `}`, arguments: `{"v":"a"}`, isValid: true},
		{name: "if", schema: `{"if":` + dotted + `,"then":false}`, arguments: `{"v":"a"}`, isValid: true},
		{name: "keys", schema: `{"patternProperties":{"^(?=x)":false}}`, arguments: `{"v":{"a":1}}`, isValid: true},
		{
			name:      "maxContains",
			schema:    `{"contains":` + dotted + `,"maxContains":1}`,
			arguments: `{"v":[".","a"]}`,
			isValid:   true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			schema := `{"type":"object","required":["v"],"properties":{"v":` + test.schema + `}}`
			Equal(t, tool.Validate(schema, test.arguments) == nil, test.isValid)
		})
	}
}
