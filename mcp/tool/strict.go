package tool

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// CheckValidSchema says why a schema is not valid JSON Schema. It allows the patterns that only Go cannot read.
func CheckValidSchema(schema string) error {
	if _, err := compileAnyPattern(schema); err != nil {
		return errors.New(summarize(err))
	}
	return nil
}

// Mismatches lists each way in which a JSON value does not fit a schema. It fails if the schema is not valid.
func Mismatches(schema, value string) ([]string, error) {
	compiled, err := compileAnyPattern(schema)
	if err != nil {
		return nil, errors.New(summarize(err))
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(value))
	if err != nil {
		return []string{err.Error()}, nil
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](compiled.Validate(instance))
	if !failed {
		return nil, nil
	}
	messages := faults(failure)
	slices.Sort(messages)
	return slices.Compact(messages), nil
}

func compileAnyPattern(schema string) (*jsonschema.Schema, error) {
	const location = "mem:///schema.json"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(compileOrAllow)
	// The default loader would follow a server's $ref into local files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// compileOrAllow refuses only a pattern that no engine takes. JSON Schema's patterns are JavaScript's, which have
// lookarounds and escapes that Go's lack.
func compileOrAllow(pattern string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err == nil {
		return compiled, nil
	}
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		universal := []syntax.ErrorCode{
			syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingRepeatArgument,
		}
		if slices.Contains(universal, fault.Code) {
			return nil, err
		}
	}
	return unreadPattern(pattern), nil
}

// unreadPattern is a pattern that Go cannot read, and so lets any text pass.
type unreadPattern string

func (p unreadPattern) String() string        { return string(p) }
func (unreadPattern) MatchString(string) bool { return true }
