package changes

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// maxExactInteger is the largest integer that JavaScript tells from its neighbours.
const maxExactInteger = 1<<53 - 1

// position says what the keys of a JSON object are.
type position int

const (
	inData position = iota
	inSchema
	// inNames is an object such as "properties", whose keys are names and whose values are schemas.
	inNames
)

// speller writes JSON in one way, whatever the order of its keys and of the lists that stand for sets.
type speller struct {
	// clean rewrites each string, unless it is nil.
	clean func(string) string
}

// spell returns the one spelling of a value, or "" if it does not exist.
func spell(value gjson.Result) string { return speller{}.write(value, inData) }

func spellSchema(schema gjson.Result) string { return speller{}.write(schema, inSchema) }

func (s speller) write(value gjson.Result, at position) string {
	switch {
	case value.IsObject():
		return s.writeObject(value, at)
	case value.IsArray():
		return "[" + strings.Join(s.writeEach(value, at), ",") + "]"
	case value.Type == gjson.String:
		return jsontext.Quote(s.text(value.Str))
	case value.Type == gjson.Number:
		return spellNumber(value)
	default:
		return value.Raw
	}
}

func (s speller) text(text string) string {
	if s.clean == nil {
		return text
	}
	return s.clean(text)
}

func (s speller) writeEach(array gjson.Result, at position) []string {
	var elements []string
	for _, element := range array.Array() {
		elements = append(elements, s.write(element, at))
	}
	return elements
}

func (s speller) writeObject(object gjson.Result, at position) string {
	members := map[string]string{}
	for key, value := range jsontext.Members(object) {
		members[s.text(key)] = s.writeMember(key, value, at)
	}
	return sortedObject(members)
}

func (s speller) writeMember(key string, value gjson.Result, at position) string {
	switch at {
	case inData:
		return s.write(value, inData)
	case inNames:
		return s.write(value, inSchema)
	case inSchema:
	}
	switch key {
	case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
		return s.write(value, inNames)
	case "const", "default", "examples":
		return s.write(value, inData)
	case "required", "enum", "type":
		return s.writeSet(value)
	default:
		return s.write(value, inSchema)
	}
}

// writeSet sorts a list whose order means nothing. Servers often make those from sets, in another order at each start.
func (s speller) writeSet(value gjson.Result) string {
	if !value.IsArray() {
		return s.write(value, inData)
	}
	elements := s.writeEach(value, inData)
	slices.Sort(elements)
	return "[" + strings.Join(elements, ",") + "]"
}

// sortedObject joins members whose values are JSON already.
func sortedObject(members map[string]string) string {
	var object jsontext.Object
	for _, key := range slices.Sorted(maps.Keys(members)) {
		object.Set(key, members[key])
	}
	return object.String()
}

// spellNumber writes 1.0 as 1. A number that a float may not hold keeps its digits.
func spellNumber(number gjson.Result) string {
	if math.Abs(number.Num) > maxExactInteger {
		return number.Raw
	}
	return formatNumber(number.Num)
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
