package tool

import (
	"slices"
	"strings"

	"patchbay/internal/text/jsontext"
)

// TypeName describes the shape's type in a word or two.
func (s *Shape) TypeName() string {
	switch {
	case s.Kind == UnionKind:
		var names []string
		for _, branch := range s.Branches {
			if name := branch.Param.TypeName(); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return strings.Join(names, " or ")
	case s.Kind == ChoiceKind && len(s.Types) == 0:
		return "choice"
	case s.Kind == ArrayKind && !s.IsTuple() && len(s.Element(0).Types) == 1:
		return s.Element(0).Types[0] + "[]"
	case s.Kind == ArrayKind && !s.IsTuple() && s.Element(0).Kind == UnionKind:
		return "array of " + s.Element(0).TypeName()
	}
	return s.Param.TypeName()
}

// Limits lists what the schema demands of the value besides its type, in the schema's own words.
func (s *Shape) Limits() []string {
	var limits []string
	for _, name := range [...]string{
		"format", "pattern", "minLength", "maxLength", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum",
		"multipleOf", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
	} {
		if value := s.keyword(name); value.Exists() {
			limits = append(limits, name+" "+jsontext.Plain(value))
		}
	}
	return limits
}
