package tool

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// maxNamedMembers bounds the members that one error names.
const maxNamedMembers = 5

// CheckKnown fails if arguments have a member, at any depth, that the schema neither names nor provides for. The
// schema need not forbid such a member, but most servers ignore it without a word.
func CheckKnown(schema, arguments string) error {
	return unknownError(unknownMembers(schema, arguments))
}

// CheckStillKnown is CheckKnown for only those members that an earlier schema knew.
func CheckStillKnown(earlier, schema, arguments string) error {
	if earlier == schema {
		return nil
	}
	neverKnown := unknownMembers(earlier, arguments)
	wasUnknown := func(path string) bool { return slices.Contains(neverKnown, path) }
	return unknownError(slices.DeleteFunc(unknownMembers(schema, arguments), wasUnknown))
}

func unknownError(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	named := strings.Join(paths[:min(len(paths), maxNamedMembers)], ", ")
	if len(paths) > maxNamedMembers {
		return fmt.Errorf("the schema has no %s and %d more", named, len(paths)-maxNamedMembers)
	}
	return fmt.Errorf("the schema has no %s", named)
}

func unknownMembers(schema, arguments string) []string {
	if CheckObject(arguments) != nil || jsontext.Depth(arguments) > jsontext.MaxDepth {
		return nil
	}
	return ShapeOf(schema).unknownWithin(gjson.Parse(arguments), "")
}

// unknownWithin lists the paths of a value's unknown members, each after prefix.
func (s *Shape) unknownWithin(value gjson.Result, prefix string) []string {
	var paths []string
	switch {
	case s.Kind == UnionKind:
		if nearest := s.BranchesFor(value); len(nearest) > 0 {
			return s.Branches[nearest[0]].unknownWithin(value, prefix)
		}
	case s.Kind == ArrayKind && value.IsArray():
		for i, element := range value.Array() {
			paths = append(paths, s.Element(i).unknownWithin(element, prefix+strconv.Itoa(i)+".")...)
		}
	case s.Kind == ObjectKind && value.IsObject():
		for name, member := range jsontext.Members(value) {
			if shape := s.member(name); shape != nil {
				paths = append(paths, shape.unknownWithin(member, prefix+name+".")...)
			} else {
				paths = append(paths, prefix+name)
			}
		}
	}
	return paths
}

// member returns the shape of an object's member, or nil if the object has no place for it.
func (s *Shape) member(name string) *Shape {
	if property := s.Property(name); property != nil {
		return property
	}
	// Libraries describe a function that has no parameters by an empty list of properties.
	declaresOthers := s.keyword("additionalProperties").Exists() || s.keyword("patternProperties").Exists()
	if s.keyword("properties").Exists() && !declaresOthers {
		return nil
	}
	return s.Entry()
}
