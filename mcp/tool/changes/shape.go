package changes

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// jsonType is a type of JSON value. An integer is a number with a constraint.
type jsonType string

const (
	objectType  jsonType = "object"
	arrayType   jsonType = "array"
	stringType  jsonType = "string"
	numberType  jsonType = "number"
	booleanType jsonType = "boolean"
	nullType    jsonType = "null"
)

const integerName = "integer"

func allTypes() []jsonType {
	return []jsonType{objectType, arrayType, stringType, numberType, booleanType, nullType}
}

func isTypeName(name string) bool {
	return name == integerName || slices.Contains(allTypes(), jsonType(name))
}

func typeOf(value gjson.Result) jsonType {
	switch {
	case value.IsObject():
		return objectType
	case value.IsArray():
		return arrayType
	case value.IsBool():
		return booleanType
	case value.Type == gjson.String:
		return stringType
	case value.Type == gjson.Number:
		return numberType
	default:
		return nullType
	}
}

// choices is all that a schema allows: some single values, and some shapes.
type choices struct {
	// values holds those of enum and const, by their spelling.
	values map[string]gjson.Result
	shapes []shape
	// notes holds the keywords that only inform, such as the description.
	notes map[string]string
}

// shape is the values of one type that meet some constraints.
type shape struct {
	of        jsonType
	isInteger bool
	// lower and upper limit a number, or the size of any other value.
	lower, upper limit
	rules        map[rule]bool
	parts        branch
}

func (c *choices) add(d *document, parts branch) {
	if c.values == nil {
		c.values = map[string]gjson.Result{}
		c.notes = map[string]string{}
	}
	for _, name := range []string{"title", "description", "default", "deprecated"} {
		if values := parts.all(name); len(values) > 0 && c.notes[name] == "" {
			c.notes[name] = spell(values[0])
		}
	}
	values, isEnum := parts.enum()
	for _, of := range allTypes() {
		allowed, isInteger := parts.allows(of)
		if !allowed {
			continue
		}
		s := shape{of: of, isInteger: isInteger, parts: parts, rules: d.rulesOf(parts, of)}
		s.lower, s.upper = s.limits()
		if isEnum {
			c.addValues(s, values)
		} else {
			c.shapes = append(c.shapes, s)
		}
	}
}

func (c *choices) addValues(s shape, values map[string]gjson.Result) {
	for spelling, value := range values {
		if s.mayHold(value) {
			c.values[spelling] = value
		}
	}
}

// all lists the values that the parts give to a keyword.
func (b branch) all(keyword string) conjunction {
	var values conjunction
	for _, part := range b {
		if value, ok := part[keyword]; ok {
			values = append(values, value)
		}
	}
	return values
}

// enum returns the values that every enum and const of the parts allows, if they have any of those.
func (b branch) enum() (values map[string]gjson.Result, isEnum bool) {
	var lists [][]gjson.Result
	for _, list := range b.all("enum") {
		lists = append(lists, jsontext.Elements(list))
	}
	for _, value := range b.all("const") {
		lists = append(lists, []gjson.Result{value})
	}
	for i, list := range lists {
		common := map[string]gjson.Result{}
		for _, value := range list {
			spelling := spell(value)
			if i == 0 || values[spelling].Exists() {
				common[spelling] = value
			}
		}
		values = common
	}
	return values, len(lists) > 0
}

func (b branch) allows(of jsonType) (allowed, onlyIntegers bool) {
	declared := b.all("type")
	if len(declared) == 0 && len(b.all("properties")) > 0 {
		// Whoever lists properties and leaves out the type means an object.
		return of == objectType, false
	}
	for _, types := range declared {
		names := append(jsontext.Strings(types), types.Str)
		switch {
		case slices.Contains(names, string(of)):
		case !slices.ContainsFunc(names, isTypeName):
			// A made-up type, such as "dict", must not hide the changes below it.
		case of == numberType && slices.Contains(names, integerName):
			onlyIntegers = true
		default:
			return false, false
		}
	}
	return true, onlyIntegers
}

// mayHold checks the type and the limits of a value, but not the rules.
func (s shape) mayHold(value gjson.Result) bool {
	if typeOf(value) != s.of || s.isInteger && !isWhole(value.Num) {
		return false
	}
	size := measure(value)
	return s.lower.allows(-size) && s.upper.allows(size)
}

func isWhole(number float64) bool { return number == math.Trunc(number) }

// holds reports whether the choices are sure to allow a value.
func (c choices) holds(spelling string, value gjson.Result) bool {
	if c.values[spelling].Exists() {
		return true
	}
	return slices.ContainsFunc(c.shapes, func(s shape) bool {
		hasMembers := len(s.parts.all("properties"))+len(s.parts.all("required"))+len(s.parts.all("items")) > 0
		return s.mayHold(value) && s.meetsRules(value) && (value.Type != gjson.JSON || !hasMembers)
	})
}

func (c choices) shapesOf(of jsonType) []shape {
	return slices.DeleteFunc(slices.Clone(c.shapes), func(s shape) bool { return s.of != of })
}

// valuesOf lists the spellings of the single values of a type, sorted.
func (c choices) valuesOf(of jsonType) []string {
	spellings := slices.Sorted(maps.Keys(c.values))
	return slices.DeleteFunc(spellings, func(spelling string) bool { return typeOf(c.values[spelling]) != of })
}

// holdsEvery reports whether the single values are all that there are of a type.
func (c choices) holdsEvery(of jsonType) bool {
	const booleans = 2
	count := len(c.valuesOf(of))
	return of == nullType && count == 1 || of == booleanType && count == booleans
}

func (c choices) has(of jsonType) bool { return len(c.shapesOf(of)) > 0 || len(c.valuesOf(of)) > 0 }

func (c choices) typeName() string {
	var names []string
	for _, of := range allTypes() {
		shapes := c.shapesOf(of)
		onlyIntegers := len(shapes) > 0 && !slices.ContainsFunc(shapes, func(s shape) bool { return !s.isInteger })
		if onlyIntegers {
			names = append(names, integerName)
		} else if c.has(of) {
			names = append(names, string(of))
		}
	}
	switch len(names) {
	case 0:
		return "nothing"
	case len(allTypes()):
		return "any"
	default:
		return strings.Join(names, " or ")
	}
}
