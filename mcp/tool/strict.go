package tool

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The compiler needs an address for a schema.
const (
	schemaFolder   = "mem:///"
	schemaLocation = schemaFolder + "schema.json"
)

// CheckValidSchema says why a schema is not valid JSON Schema. It allows the patterns that only Go cannot read.
func CheckValidSchema(schema string) error {
	if _, err := compileWith(schema, compileOrAllow); err != nil {
		return explainInvalid(err)
	}
	return nil
}

// explainInvalid speaks of the schema, where the compiler would speak of its own loaders and addresses.
func explainInvalid(err error) error {
	if missing, ok := errors.AsType[*jsonschema.JSONPointerNotFoundError](err); ok {
		return fmt.Errorf("$ref %q leads nowhere", strings.TrimPrefix(missing.URL, schemaLocation))
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		address := strings.TrimPrefix(outside.URL, schemaFolder)
		return fmt.Errorf("a $ref or $schema names %q, which clients do not fetch", address)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return errors.New(strings.Join(sortedFaults(failure), "; "))
		}
	}
	return errors.New(strings.ReplaceAll(summarize(err), schemaLocation, ""))
}

// sortedFaults gives the same list in every run, though the validator walks maps.
func sortedFaults(failure *jsonschema.ValidationError) []string {
	messages := faults(failure)
	slices.Sort(messages)
	return slices.Compact(messages)
}

// Mismatches lists each way in which a JSON value does not fit a schema. It fails if the schema is not valid.
func Mismatches(schema, value string) ([]string, error) {
	compiled, err := compileWith(schema, compileOrAllow)
	if err != nil {
		return nil, explainInvalid(err)
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(value))
	if err != nil {
		return []string{err.Error()}, nil
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](compiled.Validate(instance))
	if !failed {
		return nil, nil
	}
	return sortedFaults(failure), nil
}

// compileWith compiles a schema with an engine for its patterns. A nil engine is Go's.
func compileWith(schema string, engine jsonschema.RegexpEngine) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(engine)
	// The default loader would follow a server's $ref into local files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaLocation, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaLocation)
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
