package trust

import (
	"maps"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

func TestPinsAreIndexedAlikeInAnyLayout(t *testing.T) {
	for _, stored := range []string{
		``, `{}`, `{"a":"x"}`, `{"a\"\u003c":"\\","b":"\",\"c\":\""}`, `{"a":"x","a":"y"}`,
		`{"a": "x"}`, `{"a":"x","b":{"c":"y"}}`, `{"a":null}`,
	} {
		want := map[string]string{}
		for name, pin := range jsontext.Members(gjson.Parse(stored)) {
			want[name] = pin.Raw
		}
		if got := quotedPins(gjson.Parse(stored), 0); !maps.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", stored, got, want)
		}
	}
}

func TestAQuotedPinSpellsOnlyItsOwnText(t *testing.T) {
	texts := []string{``, `a`, `ab`, `"`, `\`, `\"`, `\\`, `a"`, `\n`, `{"a":"b"}`, `{"a":"c"}`}
	for _, text := range texts {
		for _, pinned := range texts {
			if got := plainlySpells(jsontext.Quote(pinned), text); got != (pinned == text) {
				t.Errorf("the pin of %q against %q gives %t", pinned, text, got)
			}
		}
		if plainlySpells("", text) || plainlySpells(`"\n"`, text) {
			t.Errorf("%q matches no pin, or a line break", text)
		}
	}
}
