package tool

import (
	"slices"
	"strings"

	"patchbay/internal/text/jsontext"
)

// maxSkeletonValues bounds a skeleton, since a few definitions that refer to each other can describe a vast value.
const maxSkeletonValues = 2000

// Skeleton returns arguments to start from, as compact JSON. It has the required properties at every depth, or all
// of the top ones if none is required. Each value is its default, its first example or choice, or else empty.
func Skeleton(schema string) string {
	shape := ShapeOf(schema)
	isRequired := func(property *Shape) bool { return property.Required }
	if shape.Kind == ObjectKind && !slices.ContainsFunc(shape.Properties(), isRequired) {
		for _, property := range shape.Properties() {
			property.Required = !property.Conditional
		}
	}
	// The default or the example of a whole schema need not be an object.
	return new(skeletonWriter).outline(shape)
}

// Skeleton returns a value of the shape to start from, as JSON.
func (s *Shape) Skeleton() string { return new(skeletonWriter).value(s) }

type skeletonWriter struct {
	// around holds the objects and arrays that are being written.
	around []*Shape
	values int
}

func (w *skeletonWriter) value(shape *Shape) string {
	w.values++
	if shape.Default != "" && shape.Default != "null" {
		return jsontext.Compact(shape.Default)
	}
	if examples := jsontext.Elements(shape.keyword("examples")); len(examples) > 0 {
		return jsontext.Compact(examples[0].Raw)
	}
	return w.outline(shape)
}

func (w *skeletonWriter) outline(shape *Shape) string {
	switch {
	case shape.Kind == ChoiceKind && shape.IsTrueOrFalse():
		return "false"
	case shape.Kind == ChoiceKind:
		return jsontext.Compact(shape.Choices[0].Value)
	case shape.Nullable && (shape.Kind == AnyKind || w.mustStop(shape)):
		return "null"
	case shape.Kind == UnionKind:
		// Labelling finds the tag, which a branch needs even if it is not required.
		shape.BranchLabels()
		return w.outline(shape.Branches[0])
	case shape.Kind == ObjectKind:
		return w.object(shape)
	case shape.Kind == ArrayKind:
		return w.array(shape)
	case shape.Is("integer"), shape.Is("number"):
		return firstNumber(shape)
	}
	return `""`
}

func (w *skeletonWriter) mustStop(shape *Shape) bool {
	return w.values > maxSkeletonValues || slices.ContainsFunc(w.around, shape.Repeats)
}

func (w *skeletonWriter) leave() { w.around = w.around[:len(w.around)-1] }

func (w *skeletonWriter) object(shape *Shape) string {
	if w.mustStop(shape) {
		return "{}"
	}
	w.around = append(w.around, shape)
	defer w.leave()
	var object jsontext.Object
	for _, property := range shape.Properties() {
		if property.Required || property.Name == shape.tag {
			object.Set(property.Name, w.value(property))
		}
	}
	return object.String()
}

func (w *skeletonWriter) array(shape *Shape) string {
	if w.mustStop(shape) {
		return "[]"
	}
	w.around = append(w.around, shape)
	defer w.leave()
	var elements []string
	for i := range shape.FirstElements() {
		if element := shape.Element(i); !w.mustStop(element) {
			elements = append(elements, w.value(element))
		}
	}
	return "[" + strings.Join(elements, ",") + "]"
}

// firstNumber is 0, or a number that the schema's bounds allow if they rule 0 out.
func firstNumber(shape *Shape) string {
	if least := shape.keyword("minimum"); least.Num > 0 {
		return least.Raw
	}
	if most := shape.keyword("maximum"); most.Num < 0 {
		return most.Raw
	}
	if above := shape.keyword("exclusiveMinimum"); above.Raw == "0" {
		return "1"
	}
	return "0"
}
