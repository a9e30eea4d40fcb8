package jsontext_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"":        `""`,
		"<a&b>":   `"<a&b>"`,
		"<é>":     `"<é>"`,
		`a"b`:     `"a\"b"`,
		`a\b`:     `"a\\b"`,
		"a\n\x1b": `"a\n\u001b"`,
	} {
		Equal(t, jsontext.Quote(text), want)
	}
}

func TestDepthCountsOnlyRealBrackets(t *testing.T) {
	for raw, want := range map[string]int{
		`1`:             0,
		`[[],[]]`:       2,
		`{"a":[{}]}`:    3,
		`["[[", "\"["]`: 1,
		`["\\", [1]]`:   2,
	} {
		Equal(t, jsontext.Depth(raw), want)
	}
}

func TestEmbed(t *testing.T) {
	for text, want := range map[string]string{
		"":            "",
		`{"a": 1.50}`: `{"a": 1.50}`,
		`{"a":`:       `"{\"a\":"`,
	} {
		Equal(t, string(jsontext.Embed(text)), want)
	}
}

func TestAValueOfAnotherKindHasNoParts(t *testing.T) {
	object := gjson.Parse(`{"a":"first","a":"last"}`)
	array := gjson.Parse(`["a",1,null,"b"]`)
	Equal(t, jsontext.Fields(object)["a"].Str, "last")
	Equal(t, len(jsontext.Fields(array)), 0)
	Equal(t, jsontext.Strings(array), []string{"a", "b"})
	Equal(t, jsontext.Elements(object), nil)
	Equal(t, jsontext.Strings(gjson.Parse(`"a"`)), nil)
}

func TestLayoutKeepsOrderAndDigits(t *testing.T) {
	var object jsontext.Object
	object.Set("z", "1.50")
	object.Set("A", jsontext.List([]string{"a b", "c"}))
	indented := jsontext.Indent(object.String())
	Equal(t, indented, "{\n  \"z\": 1.50,\n  \"A\": [\"a b\", \"c\"]\n}")
	Equal(t, jsontext.Compact(indented), `{"z":1.50,"A":["a b","c"]}`)
}

func TestIndentLeavesDeepNestingAlone(t *testing.T) {
	const depth = jsontext.MaxDepth + 1
	deep := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
	Equal(t, jsontext.Indent(deep), deep)
}

func TestDeeperThanAgreesWithDepth(t *testing.T) {
	for _, raw := range []string{`1`, `[[],[],[]]`, `[{"a":[]}]`, `["[[[\"[[", "\\", [[]]]`, `["[[\`} {
		for limit := range 5 {
			Equal(t, jsontext.DeeperThan(raw, limit), jsontext.Depth(raw) > limit)
		}
	}
}
