package widget_test

import (
	"fmt"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/jsontext"
	"patchbay/model/keys"
	"patchbay/model/widget"
	"patchbay/ui"
)

const (
	petProperty = `{"oneOf": [
		{"properties": {"kind": {"const": "dog"}}, "required": ["kind"]},
		{"properties": {"kind": {"const": "cat", "title": "Kind"}, "lives": {"type": "integer", "maximum": 9}},
			"required": ["kind"]}]}`
	listProperty = `{"type": "array", "items": {"type": "integer"}}`
	mapProperty  = `{"type": "object", "additionalProperties": {"type": "integer"}}`
	// postProperty needs a zip, which is a string, if it is sent by post. Otherwise it may have a port.
	postProperty = `{"properties": {"by": {"enum": ["post", "wire"]}},
		"if": {"properties": {"by": {"const": "post"}}},
		"then": {"required": ["zip"], "properties": {"zip": {"type": "string"}, "port": false}},
		"else": {"properties": {"port": {"type": "integer", "default": 80}}}}`
)

// formFor returns the form of a schema with one optional property, p.
func formFor(property string) *widget.Arguments {
	return new(widget.NewArguments(`{"type": "object", "properties": {"p": ` + property + `}}`))
}

// press takes keys that are separated by spaces, and returns what the form then shows.
func press(form *widget.Arguments, names string) string {
	size := ui.Size{Width: 50, Height: 20}
	bindings := keys.NewMap()
	form.Fit(size)
	for name := range strings.FieldsSeq(names) {
		if shortcut, ok := bindings.Match(panel.Key(name), form.Keys(), true); ok {
			form.Act(shortcut.Action)
		} else {
			form.Type(panel.Key(name))
		}
		form.Fit(size)
	}
	return strings.Join(texts(form.View()), "\n")
}

func TestTheFormSendsWhatItShows(t *testing.T) {
	const nested = `{"properties": {"n": {"type": "integer", "default": 1}}}`
	const large = "9007199254740993"
	for name, c := range map[string]struct{ property, keys, shown, sent string }{
		"a placeholder":       {property: `{"type": "string"}`, shown: "‹string›", sent: `{}`},
		"an empty text":       {property: `{"type": "string"}`, keys: "ctrl+t", shown: `""`, sent: `{"p":""}`},
		"an erased blank":     {property: `{"type": "string"}`, keys: "ctrl+t backspace", sent: `{}`},
		"null":                {property: `{"type": ["integer", "null"]}`, keys: "ctrl+t", sent: `{"p":null}`},
		"a large integer":     {property: `{"type": "integer", "default": ` + large + `}`, sent: `{"p":` + large + `}`},
		"an untouched object": {property: nested, shown: "‹object", sent: `{}`},
		"an added object":     {property: nested, keys: "ctrl+n 2", shown: "12", sent: `{"p":{"n":12}}`},
		"a removed object":    {property: nested, keys: "ctrl+n ctrl+d", sent: `{}`},
		"a list":              {property: listProperty, keys: "1 ctrl+n 2 ctrl+n 3 up ctrl+d", sent: `{"p":[1,3]}`},
		"an emptied list":     {property: listProperty, keys: "1 ctrl+d", shown: "[]", sent: `{"p":[]}`},
		"a map":               {property: mapProperty, keys: "a tab 1", sent: `{"p":{"a":1}}`},
		"a branch":            {property: petProperty, keys: "c", shown: "lives", sent: `{"p":{"kind":"cat"}}`},
		"digits as a string":  {property: `{"type": ["integer", "string"]}`, keys: "s tab 7", sent: `{"p":"7"}`},
		"a loop":              {property: `{"$ref": "#"}`, keys: "ctrl+n ctrl+n", sent: `{"p":{"p":{}}}`},
		"an anchor": {
			property: `{"$ref": "#a", "$defs": {"b": {"$anchor": "a", "type": "string"}}}`,
			keys:     "7",
			sent:     `{"p":"7"}`,
		},
		"a field that a condition brings in": {
			property: postProperty,
			keys:     "ctrl+n p tab 7",
			shown:    "string · conditional",
			sent:     `{"p":{"by":"post","zip":"7"}}`,
		},
		"a field that another makes required": {
			property: `{"properties": {"a": {"type": "string"}}, "dependentRequired": {"a": ["b"]}}`,
			keys:     "x tab 7",
			sent:     `{"p":{"a":"x","b":7}}`,
		},
		"one of two fields that are only named": {
			property: `{"properties": {"a": {}}, "anyOf": [{"required": ["b"]}, {"required": ["c"]}]}`,
			keys:     "ctrl+n tab tab 7",
			sent:     `{"p":{"c":7}}`,
		},
		"a branch that allows nothing": {
			property: `{"anyOf": [{"not": {}}, {"type": "string"}]}`,
			keys:     "7",
			sent:     `{"p":"7"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			form := formFor(c.property)
			shown := press(form, c.keys)
			Contains(t, shown, c.shown)
			Equal(t, press(form, "ctrl+r ctrl+r"), shown)
			sent, valid := form.Submit()
			Equal(t, sent, c.sent)
			Equal(t, valid, true)

			recalled := formFor(c.property)
			recalled.Set(sent)
			Contains(t, press(recalled, ""), "› p")
			again, _ := recalled.Submit()
			Equal(t, again, sent)
		})
	}
}

func TestAFaultMovesTheFocusToItsField(t *testing.T) {
	for fault, c := range map[string]struct{ property, keys, focused string }{
		"p.lives: maximum":           {property: petProperty, keys: "c up 1 0 tab", focused: "› │ lives"},
		"p.0 must be a whole number": {property: listProperty, keys: "x ctrl+n 1", focused: "› │ [0]"},
		"p.a is given twice":         {property: mapProperty, keys: "a tab 1 ctrl+n a tab 2", focused: "› │ key"},
		"missing property 'zip'":     {property: postProperty, keys: "ctrl+n p", focused: "› │ zip"},
		"p.port must be left out":    {property: postProperty, keys: "ctrl+n p tab 7 tab 1 tab", focused: "› │ port"},
		"switch to JSON": {
			property: `{"properties": {"a": {"properties": {"b": {}}}},
				"if": true, "then": {"properties": {"a": {"required": ["c"]}}}}`,
			keys:    "ctrl+n ctrl+n",
			focused: "› │ a",
		},
	} {
		form := formFor(c.property)
		press(form, c.keys)
		_, valid := form.Submit()
		Equal(t, valid, false)
		Contains(t, press(form, ""), fault, c.focused)
	}
}

func TestWrongTextSurvivesTheJSONViewAndADraft(t *testing.T) {
	form := formFor(listProperty)
	Contains(t, press(form, "ctrl+r"), `"p": [0]`, "integer[]")
	Contains(t, press(form, "ctrl+r x y ctrl+r"), `"p": ["xy"]`)
	press(form, "ctrl+r")
	draft := form.Draft()
	press(form, "z")
	for _, property := range []string{listProperty, `{"items": {"type": "number"}}`} {
		restored := formFor(property)
		restored.Restore(draft)
		shown := press(restored, "")
		Contains(t, shown, "[0]", "xy")
		Lacks(t, shown, "xyz")
	}
}

func TestUntouchedDefaultsFollowAChangedSchema(t *testing.T) {
	old := widget.NewArguments(`{"properties": {"typed": {"default": 1}, "erased": {"default": 1},
		"changed": {"default": 1}, "gone": {"default": 1}}}`)
	press(&old, "0 tab backspace")
	now := widget.NewArguments(`{"properties": {"typed": {"default": 2}, "erased": {"default": 2},
		"changed": {"default": 2}, "added": {"default": 2}}}`)
	now.Restore(old.Draft())
	Contains(t, press(&now, ""), "› typed")
	sent, _ := now.Submit()
	Equal(t, sent, `{"typed":10,"changed":2,"added":2}`)
}

func BenchmarkFormOf500NestedFields(b *testing.B) {
	objectOf := func(count int, property string) string {
		var properties jsontext.Object
		var names []string
		for i := range count {
			names = append(names, fmt.Sprint("field_", i))
			properties.Set(names[i], property)
		}
		return `{"type": "object", "properties": ` + properties.String() + `, "required": ` + jsontext.List(names) + `}`
	}
	schema := objectOf(10, objectOf(5, objectOf(10, `{"type": "string", "description": "What this field is for."}`)))
	size := ui.Size{Width: 80, Height: 50}
	form := widget.NewArguments(schema)
	for name, step := range map[string]func(){
		"open": func() { form = widget.NewArguments(schema) },
		"move": func() { form.Act(keys.NextField) },
		"type": func() {
			form.Type(panel.Key("a"))
			form.Type(panel.Key("backspace"))
		},
	} {
		b.Run(name, func(b *testing.B) {
			form = widget.NewArguments(schema)
			for b.Loop() {
				step()
				form.Fit(size)
				form.Keys()
				form.View()
			}
		})
	}
}

func TestALineBreakCanBeTypedInAText(t *testing.T) {
	for property, want := range map[string]string{
		`{"type": "string"}`:  `{"p":"1\n2\n"}`,
		`{"type": "integer"}`: `{"p":12}`,
	} {
		form := formFor(property)
		press(form, "1 ctrl+j 2 ctrl+j")
		object, _ := form.Submit()
		Equal(t, object, want)
	}
}
