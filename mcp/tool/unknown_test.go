package tool_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

func TestCheckKnownNamesMembersThatHaveNoPlace(t *testing.T) {
	for name, c := range map[string]struct{ property, value, unknown string }{
		"a known member":  {property: `{"$ref": "#/$defs/Cat"}`, value: `{"lives": 1}`},
		"any value":       {property: `{}`, value: `{"a": 1}`},
		"a free object":   {property: `{"type": "object"}`, value: `{"a": {"b": 1}}`},
		"declared others": {property: `{"properties": {}, "additionalProperties": true}`, value: `{"a": 1}`},
		"no parameters":   {property: `{"properties": {}}`, value: `{"a": 1}`, unknown: "p.a"},
		"in a branch": {
			property: `{"items": {"$ref": "#/$defs/Pet"}}`,
			value:    `[{"kind": "cat", "lives": 1}, {"kind": "dog", "lives": 1}]`,
			unknown:  "p.1.lives",
		},
		"many": {
			property: `{"properties": {}}`,
			value:    `{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1}`,
			unknown:  "p.a, p.b, p.c, p.d, p.e and 1 more",
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := tool.CheckKnown(requiring(c.property), `{"p": `+c.value+`}`)
			if c.unknown == "" {
				Equal(t, err, nil)
			} else {
				Fails(t, err, "the schema has no "+c.unknown)
			}
		})
	}
}

func TestCheckStillKnownPassesWhatWasNeverKnown(t *testing.T) {
	const before = `{"properties": {"a": {}, "b": {}}}`
	const now = `{"properties": {"a": {}}}`
	Equal(t, tool.CheckStillKnown(before, now, `{"a": 1, "z": 1}`), nil)
	Equal(t, tool.CheckStillKnown(before, now, `{"z": 1, "b": 1}`).Error(), "the schema has no b")
}
