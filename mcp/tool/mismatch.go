package tool

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// MismatchError says how arguments fail their schema.
type MismatchError struct {
	// Path leads to the first value that is wrong or missing, through names and positions.
	Path    []string
	message string
}

func (e *MismatchError) Error() string { return e.message }

// BranchFinder returns the shape that the value at a path is meant to have, or nil if that is not known.
type BranchFinder func(path []string) *Shape

// nearestBranches finds the branch of each union from the arguments themselves.
func nearestBranches(schema, arguments string) BranchFinder {
	var root *Shape
	return func(path []string) *Shape {
		if root == nil {
			root = ShapeOf(schema)
		}
		return root.meantAt(gjson.Parse(arguments), path)
	}
}

func (s *Shape) meantAt(value gjson.Result, path []string) *Shape {
	switch {
	case s == nil:
		return nil
	case s.Kind == UnionKind:
		nearest := s.BranchesFor(value)
		if len(nearest) != 1 {
			return nil
		}
		return s.Branches[nearest[0]].meantAt(value, path)
	case len(path) == 0:
		return s
	case s.Kind == ArrayKind:
		position, err := strconv.Atoi(path[0])
		if err != nil {
			return nil
		}
		return s.Element(position).meantAt(value.Get(path[0]), path[1:])
	}
	member := s.Property(path[0])
	if member == nil {
		member = s.Entry()
	}
	return member.meantAt(jsontext.Fields(value)[path[0]], path[1:])
}

// cause is one root cause of a failure.
type cause struct {
	path []string
	kind jsonschema.ErrorKind
	// schemaURL is the address of the schema that refuses the value.
	schemaURL string
	// isAlternative means that to mend this cause would do in place of those before it.
	isAlternative bool
}

// describe words a cause. Of "not" and of false, the validator says only that they failed.
func (c cause) describe(schema string) string {
	subject := cmp.Or(strings.Join(c.path, "."), "the arguments")
	switch c.kind.(type) {
	case *kind.FalseSchema:
		return subject + " must be left out"
	case *kind.Not:
		refusing := Referenced(gjson.Parse(schema), strings.TrimPrefix(c.schemaURL, schemaLocation))
		if allowsNothing(refusing) {
			return subject + " must be left out"
		}
		if negated := refusing.Get("not"); negated.Exists() {
			return subject + " must not fit " + jsontext.Compact(negated.Raw)
		}
	}
	return faults(&jsonschema.ValidationError{InstanceLocation: c.path, ErrorKind: c.kind})[0]
}

func newMismatchError(schema string, failure *jsonschema.ValidationError, find BranchFinder) *MismatchError {
	causes := find.causes(failure, 0)
	var message strings.Builder
	said := map[string]bool{}
	for i, c := range causes {
		text := c.describe(schema)
		if said[text] {
			continue
		}
		said[text] = true
		if c.isAlternative {
			message.WriteString("; or ")
		} else if i > 0 {
			message.WriteString("; ")
		}
		message.WriteString(text)
	}
	path := causes[0].path
	if required, ok := causes[0].kind.(*kind.Required); ok {
		path = slices.Concat(path, required.Missing[:1])
	}
	return &MismatchError{Path: path, message: message.String()}
}

// causes lists the root causes of a failure, and of a union only those in the branch that was meant. The failure
// lies within as many unions of the same value as unionsTaken says.
func (find BranchFinder) causes(failure *jsonschema.ValidationError, unionsTaken int) []cause {
	path := failure.InstanceLocation
	if len(failure.Causes) == 0 {
		return []cause{{path: path, kind: failure.ErrorKind, schemaURL: failure.SchemaURL}}
	}
	isUnion := false
	inner := failure.Causes
	switch failure.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		isUnion = true
		meant := find(path)
		if meant != nil && unionsTaken < len(meant.route) && meant.route[unionsTaken] < len(inner) {
			inner = inner[meant.route[unionsTaken]:][:1]
		}
		unionsTaken++
	}
	groups := make([][]cause, len(inner))
	for i, failed := range inner {
		if len(failed.InstanceLocation) == len(path) {
			groups[i] = find.causes(failed, unionsTaken)
		} else {
			groups[i] = find.causes(failed, 0)
		}
	}
	if isUnion && len(groups) > 1 {
		return mergeBranches(path, groups)
	}
	// The validator goes through an object's members in no fixed order.
	slices.SortStableFunc(groups, func(a, b []cause) int { return slices.Compare(a[0].path, b[0].path) })
	return slices.Concat(groups...)
}

// mergeBranches explains a union of which no branch was clearly meant.
func mergeBranches(path []string, branches [][]cause) []cause {
	wrongType := &kind.Type{}
	var rest [][]cause
	for _, causes := range branches {
		mismatch, isType := causes[0].kind.(*kind.Type)
		if !isType || len(causes[0].path) != len(path) {
			rest = append(rest, causes)
			continue
		}
		wrongType.Got = mismatch.Got
		wrongType.Want = append(wrongType.Want, mismatch.Want...)
	}
	if len(rest) == 0 {
		slices.Sort(wrongType.Want)
		wrongType.Want = slices.Compact(wrongType.Want)
		return []cause{{path: path, kind: wrongType}}
	}
	if len(rest) == 1 {
		return rest[0]
	}
	for _, candidate := range rest[0] {
		if allowed := allowedInAll(rest, candidate.path); allowed != nil {
			return []cause{{path: candidate.path, kind: allowed}}
		}
	}
	for _, causes := range rest[1:] {
		causes[0].isAlternative = true
	}
	return slices.Concat(rest...)
}

// allowedInAll gathers the values that the branches allow at a path. It is nil unless each refuses the value there.
func allowedInAll(branches [][]cause, path []string) *kind.Enum {
	allowed := &kind.Enum{}
	for _, causes := range branches {
		before := len(allowed.Want)
		for _, c := range causes {
			if !slices.Equal(c.path, path) {
				continue
			}
			switch refusal := c.kind.(type) {
			case *kind.Const:
				allowed.Want = append(allowed.Want, refusal.Want)
			case *kind.Enum:
				allowed.Want = append(allowed.Want, refusal.Want...)
			}
		}
		if len(allowed.Want) == before {
			return nil
		}
	}
	return allowed
}
