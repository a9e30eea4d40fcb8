package tool

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// ArgumentsFromPairs builds a call's arguments from key=value words, typed by schema.
// The key of an array may be repeated.
func ArgumentsFromPairs(schema string, pairs []string) (string, error) {
	params := Params(schema)
	var keys []string
	values := map[string]string{}
	// asStrings holds the other reading of each value that may be a string, and was read as something else.
	asStrings := map[string]string{}
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return "", fmt.Errorf("%q is not key=value", pair)
		}
		param := paramNamed(params, key)
		earlier, repeated := values[key]
		if param.Is("array") {
			param.Items = param.itemAt(len(gjson.Parse(earlier).Array()))
		}
		value, err := param.Encode(text)
		if err != nil {
			return "", err
		}
		switch {
		case !repeated:
			keys = append(keys, key)
		case param.Is("array"):
			value = joinArrays(earlier, value)
		default:
			return "", fmt.Errorf("%s is given twice", key)
		}
		values[key] = value
		if quoted := jsontext.Quote(text); param.allows("string") && value != quoted {
			asStrings[key] = quoted
		}
	}
	return fittingReading(schema, keys, values, asStrings), nil
}

// fittingReading writes the arguments. If the schema refuses them and takes them with some values as strings, those
// are strings: whether 12345 is a number may depend on the other arguments.
func fittingReading(schema string, keys []string, values, asStrings map[string]string) string {
	write := func() string {
		var arguments jsontext.Object
		for _, key := range keys {
			arguments.Set(key, values[key])
		}
		return arguments.String()
	}
	first := write()
	if len(asStrings) == 0 {
		return first
	}
	for {
		arguments := write()
		mismatch, isRefused := errors.AsType[*MismatchError](Validate(schema, arguments))
		if !isRefused {
			return arguments
		}
		if len(mismatch.Path) != 1 || asStrings[mismatch.Path[0]] == "" {
			return first
		}
		key := mismatch.Path[0]
		values[key] = asStrings[key]
		delete(asStrings, key)
	}
}

// itemAt describes the element at a position of an array. If the schema does not, any value will do.
func (p Param) itemAt(position int) *Param {
	if position < len(p.firstItems) {
		return &p.firstItems[position]
	}
	return cmp.Or(p.Items, &Param{})
}

// paramNamed gives a name that the schema does not have a param that takes any value.
func paramNamed(params []Param, name string) Param {
	for _, param := range params {
		if param.Name == name {
			return param
		}
	}
	return Param{Name: name}
}

func joinArrays(arrays ...string) string {
	var elements []string
	for _, array := range arrays {
		for _, element := range gjson.Parse(array).Array() {
			elements = append(elements, element.Raw)
		}
	}
	return "[" + strings.Join(elements, ",") + "]"
}
