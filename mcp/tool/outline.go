package tool

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"patchbay/internal/text/jsontext"
)

// Outline is what a schema says of one value, and of those that lie within it.
type Outline struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Required bool   `json:"required"`
	// Conditional is as in a Shape.
	Conditional bool            `json:"conditional,omitempty"`
	Nullable    bool            `json:"nullable,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	// Values leaves out true and false, which the type implies.
	Values []json.RawMessage `json:"values,omitempty"`
	Limits []string          `json:"limits,omitempty"`
	// Fields are those of an object, or of an array's elements. OneOf holds the branches of a union.
	Fields []Outline `json:"fields,omitempty"`
	OneOf  []Outline `json:"oneOf,omitempty"`
	// Recursive and Truncated say why what lies within is not listed.
	Recursive bool `json:"recursive,omitempty"`
	Truncated bool `json:"truncated,omitempty"`
}

// OutlineLimits bounds an outline, since a few definitions that refer to each other can describe a vast one.
type OutlineLimits struct {
	// Depth counts objects, arrays and unions.
	Depth int
	// Nested is about how many values are listed below the parameters themselves, which are all listed.
	Nested int
}

// Outlines lists the parameters of a schema's shape. A schema that is a union is one parameter, with the branches.
func (s *Shape) Outlines(limits OutlineLimits) []Outline {
	walk := outlineWalk{limits: limits}
	root := walk.describe(s)
	if len(root.OneOf) > 0 {
		return []Outline{root}
	}
	return root.Fields
}

// Summary is the outline of a value without what lies within it.
func (s *Shape) Summary() Outline {
	return Outline{
		Name:        s.Name,
		Type:        s.TypeName(),
		Required:    s.Required,
		Conditional: s.Conditional,
		Nullable:    s.Nullable,
		Description: s.Help(),
		Default:     jsontext.Embed(jsontext.Compact(s.Default)),
		Values:      s.listedValues(),
		Limits:      s.Limits(),
	}
}

func (s *Shape) listedValues() []json.RawMessage {
	if s.IsTrueOrFalse() {
		return nil
	}
	var values []json.RawMessage
	for _, choice := range s.Choices {
		values = append(values, json.RawMessage(jsontext.Compact(choice.Value)))
	}
	return values
}

// TypeName is the type, with null if the value may be that.
func (o Outline) TypeName() string {
	if o.Nullable && o.Type != anyTypeName {
		return o.Type + " or null"
	}
	return o.Type
}

// Facts lists what stands beside the name: the type, and then what else is demanded. The values are not among them.
func (o Outline) Facts() []string {
	facts := []string{o.TypeName()}
	if o.Required {
		facts = append(facts, "required")
	}
	if o.Conditional {
		facts = append(facts, "conditional")
	}
	if len(o.Default) > 0 && string(o.Default) != "null" {
		facts = append(facts, "default "+string(o.Default))
	}
	return append(facts, o.Limits...)
}

// IsBare reports whether the type is all that there is to say of the value.
func (o Outline) IsBare() bool {
	holdsMore := len(o.Values)+len(o.Fields)+len(o.OneOf) > 0 || o.Recursive || o.Truncated
	return !holdsMore && o.Description == "" && len(o.Facts()) == 1
}

type outlineWalk struct {
	limits OutlineLimits
	// around holds the shapes that are being described.
	around []*Shape
	nested int
}

func (w *outlineWalk) describe(shape *Shape) Outline {
	if len(w.around) > 1 {
		w.nested++
	}
	outline := shape.Summary()
	w.fill(&outline, shape)
	return outline
}

// fill adds what a shape contains.
func (w *outlineWalk) fill(outline *Outline, shape *Shape) {
	if shape.Kind != ObjectKind && shape.Kind != ArrayKind && shape.Kind != UnionKind {
		return
	}
	outline.Recursive = slices.ContainsFunc(w.around, shape.Repeats)
	outline.Truncated = !outline.Recursive && (w.nested > w.limits.Nested || len(w.around) == w.limits.Depth)
	if outline.Recursive || outline.Truncated {
		return
	}
	w.around = append(w.around, shape)
	defer func() { w.around = w.around[:len(w.around)-1] }()
	switch {
	case shape.Kind == UnionKind:
		outline.OneOf = w.branches(shape)
	case shape.Kind == ObjectKind:
		outline.Fields = w.properties(shape)
	case shape.IsTuple():
		outline.Fields = w.positions(shape)
	default:
		element := shape.Element(0)
		outline.Description = cmp.Or(outline.Description, element.Help())
		outline.Values = element.listedValues()
		for _, limit := range element.Limits() {
			outline.Limits = append(outline.Limits, "each with "+limit)
		}
		w.fill(outline, element)
	}
}

func (w *outlineWalk) properties(object *Shape) []Outline {
	var outlines []Outline
	for _, property := range object.Properties() {
		outlines = append(outlines, w.describe(property))
	}
	if entry := object.Entry(); entry != nil && entry.Kind != AnyKind {
		others := w.describe(entry)
		others.Name = "*"
		outlines = append(outlines, others)
	}
	return outlines
}

func (w *outlineWalk) positions(tuple *Shape) []Outline {
	var outlines []Outline
	for position := range tuple.FirstElements() {
		element := w.describe(tuple.Element(position))
		element.Name = "[" + strconv.Itoa(position) + "]"
		outlines = append(outlines, element)
	}
	return outlines
}

func (w *outlineWalk) branches(union *Shape) []Outline {
	// A branch shares its union's definition, and is no repeat of it.
	w.around[len(w.around)-1] = &Shape{}
	var outlines []Outline
	for i, label := range union.BranchLabels() {
		branch := w.describe(union.Branches[i])
		branch.Name = label
		branch.Required = false
		branch.Default = nil
		if branch.Description == union.Help() {
			branch.Description = ""
		} else if union.Branches[i].Title == label {
			branch.Description = union.Branches[i].Description
		}
		outlines = append(outlines, branch)
	}
	// The union's type says all that there is to say of bare types.
	if !slices.ContainsFunc(outlines, func(branch Outline) bool { return !branch.IsBare() }) {
		return nil
	}
	return outlines
}
