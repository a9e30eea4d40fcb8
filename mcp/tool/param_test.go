package tool_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

func TestAParamMergesThePartsOfItsSchema(t *testing.T) {
	for name, c := range map[string]struct {
		property, typeName string
		choices            int
	}{
		"no type":         {property: `{}`, typeName: "any"},
		"a reference":     {property: `{"$ref": "#/$defs/a~1b"}`, typeName: "integer"},
		"a loop":          {property: `{"type": "string", "$ref": "#/properties/p"}`, typeName: "string"},
		"a list":          {property: `{"type": "array", "items": {"type": "string"}}`, typeName: "string[]"},
		"choices or null": {property: `{"anyOf": [{"enum": [1, 2]}, {"type": "null"}]}`, typeName: "null", choices: 2},
		"choices or more": {property: `{"anyOf": [{"enum": ["a"]}, {"type": "string"}]}`, typeName: "string"},
	} {
		t.Run(name, func(t *testing.T) {
			params := tool.Params(`{"$defs": {"a/b": {"type": "integer"}}, "properties": {"p": ` + c.property + `}}`)
			Equal(t, params[0].TypeName(), c.typeName)
			Equal(t, len(params[0].Choices), c.choices)
		})
	}
}

func TestAnAlternativeMakesNothingRequired(t *testing.T) {
	params := tool.Params(`{
		"properties": {"a": {}, "b": {}},
		"allOf": [{"required": ["a"]}],
		"anyOf": [{"required": ["b"]}]
	}`)
	Equal(t, params, []tool.Param{{Name: "a", Required: true}, {Name: "b"}})
}

const typedSchema = `{"type": "object", "properties": {
	"text": {"type": "string"},
	"count": {"type": "integer"},
	"on": {"type": "boolean"},
	"ids": {"type": "array", "items": {"type": "number"}}
}}`

func TestPairsAreTypedByTheSchema(t *testing.T) {
	for pairs, want := range map[string]string{
		"text=007":               `{"text":"007"}`,
		`text="a"`:               `{"text":"\"a\""}`,
		"count=9007199254740993": `{"count":9007199254740993}`,
		"on=TRUE":                `{"on":true}`,
		"ids=1.50 ids=[2,3]":     `{"ids":[1.50,2,3]}`,
		"unknown=1 other=a":      `{"unknown":1,"other":"a"}`,
	} {
		t.Run(pairs, func(t *testing.T) {
			got, err := tool.ArgumentsFromPairs(typedSchema, strings.Fields(pairs))
			Must(t, err)
			Equal(t, got, want)
		})
	}
}

func TestBadPairsSayWhatIsExpected(t *testing.T) {
	for pairs, want := range map[string]string{
		"text":          "is not key=value",
		"text=a text=b": "text is given twice",
		"count=1.5":     "count must be a whole number",
		"on=yes":        "on must be true or false",
		"ids=a":         "ids must be a JSON array",
	} {
		_, err := tool.ArgumentsFromPairs(typedSchema, strings.Fields(pairs))
		Fails(t, err, want)
	}
}

func TestTheValidatorsMessagesNameTheValueAtFault(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"text": 1}`:       "text: got number, want string",
		`{"ids": [1, "a"]}`: "ids.1: got string, want number",
	} {
		err := tool.Validate(typedSchema, arguments)
		Fails(t, err, want)
		Equal(t, err.Error(), want)
	}
}

// addressSchema takes a code that is a string in one country, and a number in the others.
const addressSchema = `{"type": "object", "$defs": {"name": {"$anchor": "name", "type": "string"}},
	"properties": {
		"country": {"type": "string"},
		"street": {"$ref": "#name"},
		"at": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "number"}]},
		"any": {"type": "array"}
	},
	"if": {"properties": {"country": {"const": "us"}}},
	"then": {"properties": {"code": {"type": "string"}, "state": {"type": "string"}}},
	"else": {"properties": {"code": {"type": "integer"}, "state": false}}}`

func TestPairsFollowAnchorsConditionsAndTuples(t *testing.T) {
	for pairs, want := range map[string]string{
		"street=5":              `{"street":"5"}`,
		"country=us state=1":    `{"country":"us","state":"1"}`,
		"country=us code=12345": `{"country":"us","code":"12345"}`,
		"country=at code=1010":  `{"country":"at","code":1010}`,
		"at=1 at=2":             `{"at":["1",2]}`,
		"any=1 any=a":           `{"any":[1,"a"]}`,
	} {
		t.Run(pairs, func(t *testing.T) {
			got, err := tool.ArgumentsFromPairs(addressSchema, strings.Fields(pairs))
			Must(t, err)
			Equal(t, got, want)
		})
	}
}

func TestAPairIsTypedByTheBranchThatTheOthersChoose(t *testing.T) {
	const schema = `{"oneOf": [
		{"properties": {"by": {"const": "name"}, "key": {"type": "string"}}},
		{"properties": {"by": {"const": "row"}, "key": {"type": "integer"}}}]}`
	for by, want := range map[string]string{"name": `{"by":"name","key":"7"}`, "row": `{"by":"row","key":7}`} {
		got, err := tool.ArgumentsFromPairs(schema, []string{"by=" + by, "key=7"})
		Must(t, err)
		Equal(t, got, want)
	}
}

func TestARefusalSaysWhatIsRuledOut(t *testing.T) {
	const schema = `{"not": {"required": ["a", "b"]},
		"properties": {"user name": {"not": {"const": "root"}}, "never": false, "nor": {"not": {}}}}`
	for arguments, want := range map[string]string{
		`{"a": 1, "b": 2}`:      `the arguments must not fit {"required":["a","b"]}`,
		`{"user name": "root"}`: `user name must not fit {"const":"root"}`,
		`{"never": 1}`:          "never must be left out",
		`{"nor": 1}`:            "nor must be left out",
		"{\n\"a\": 1,\n}":       "not JSON: line 3: ",
	} {
		Fails(t, tool.Validate(schema, arguments), want)
	}
}
