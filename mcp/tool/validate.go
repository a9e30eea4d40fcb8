package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// placeEnd ends the "at '/path': " that the validator puts before each of its messages.
// These are the only words of the validator's that patchbay relies on.
const placeEnd = "': "

// CheckObject says why text is not a JSON object.
func CheckObject(text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(strings.TrimSpace(text), "\n") {
		line := 1 + strings.Count(text[:max(0, syntax.Offset-1)], "\n")
		return fmt.Errorf("the arguments are not JSON: line %d: %w", line, err)
	}
	if err != nil {
		return fmt.Errorf("the arguments are not JSON: %w", err)
	}
	if !gjson.Parse(text).IsObject() {
		return errors.New(`the arguments must be one JSON object, such as {"path": "."}`)
	}
	return nil
}

// Validate checks arguments against schema. A schema that does not compile checks nothing.
// Of a union it speaks only of the branch that the value comes nearest to.
func Validate(schema, arguments string) error {
	return ValidateBranches(schema, arguments, nearestBranches(schema, arguments))
}

// ValidateBranches is Validate for a caller that knows which branch of each union was chosen.
func ValidateBranches(schema, arguments string, find BranchFinder) error {
	if err := CheckObject(arguments); err != nil {
		return err
	}
	compiled, err := compileWith(schema, lenientEngineFor(schema))
	if err != nil {
		return nil
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	if err != nil {
		return err
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](compiled.Validate(instance))
	if !failed {
		return nil
	}
	return newMismatchError(schema, failure, find)
}

// CheckSchema says why a schema could not check a call's arguments.
func CheckSchema(schema string) error {
	if _, err := compileWith(schema, nil); err != nil {
		return errors.New(summarize(err))
	}
	if gjson.Get(schema, "type").Str != "object" {
		return errors.New(`it must have "type": "object"`)
	}
	return nil
}

// summarize puts an error from the compiler on one line.
func summarize(err error) string {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return faults(failure)[0]
		}
	}
	words := strings.Fields(err.Error())
	return strings.Join(words, " ")
}

// lenientEngineFor lets any text pass a pattern that Go cannot read, so that the rest of the schema is still checked.
// It returns nil, for Go's engine, if the schema has a keyword under which a pattern that passes can refuse a value.
func lenientEngineFor(schema string) jsonschema.RegexpEngine {
	for _, keyword := range []string{`"oneOf"`, `"not"`, `"if"`, `"patternProperties"`, `"maxContains"`} {
		if strings.Contains(schema, keyword) {
			return nil
		}
	}
	return compileOrAllow
}

// faults lists the root causes of a failure, each with the path of the value at fault.
func faults(failure *jsonschema.ValidationError) []string {
	if len(failure.Causes) == 0 {
		_, message, _ := strings.Cut(failure.Error(), placeEnd)
		if path := strings.Join(failure.InstanceLocation, "."); path != "" {
			message = path + ": " + message
		}
		return []string{message}
	}
	var all []string
	for _, cause := range failure.Causes {
		all = append(all, faults(cause)...)
	}
	return all
}
