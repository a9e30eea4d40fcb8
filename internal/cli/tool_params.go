package cli

import (
	"cmp"
	"encoding/json"
	"slices"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
	"patchbay/ui"
)

const (
	// maxNestedParams and maxParamDepth bound a tree, since a few definitions that refer to each other can describe
	// a vast one.
	maxNestedParams = 2000
	maxParamDepth   = 16
)

// paramReport is one parameter, with those that lie within it.
type paramReport struct {
	Name        string            `json:"name"`
	Type        string            `json:"type"`
	Required    bool              `json:"required"`
	Nullable    bool              `json:"nullable,omitempty"`
	Description string            `json:"description,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Values      []json.RawMessage `json:"values,omitempty"`
	Limits      []string          `json:"limits,omitempty"`
	// Fields are those of an object, or of an array's elements. OneOf holds the branches of a union.
	Fields []paramReport `json:"fields,omitempty"`
	OneOf  []paramReport `json:"oneOf,omitempty"`
	// Recursive and Truncated say why what lies within is not listed.
	Recursive bool `json:"recursive,omitempty"`
	Truncated bool `json:"truncated,omitempty"`
}

// facts lists what stands beside the parameter's name.
func (p paramReport) facts() []string {
	facts := []string{p.Type}
	if p.Nullable {
		facts[0] += " or null"
	}
	if p.Required {
		facts = append(facts, "required")
	}
	if len(p.Default) > 0 {
		facts = append(facts, "default "+ui.Brief(string(p.Default)))
	}
	facts = append(facts, p.Limits...)
	if p.Recursive {
		facts = append(facts, "recursive")
	}
	if p.Truncated {
		facts = append(facts, "the rest is in the schema, which --json prints")
	}
	return facts
}

// describeParams lists a schema's properties. A schema that is a union is one parameter, which has the branches.
func describeParams(schema string) []paramReport {
	root := new(paramWalk).describe(tool.ShapeOf(schema))
	if len(root.OneOf) > 0 {
		return []paramReport{root}
	}
	return root.Fields
}

type paramWalk struct {
	// around holds the shapes that are being described.
	around []*tool.Shape
	count  int
}

func (w *paramWalk) describe(shape *tool.Shape) paramReport {
	w.count++
	report := paramReport{
		Name:        shape.Name,
		Type:        shape.TypeName(),
		Required:    shape.Required,
		Nullable:    shape.Nullable,
		Description: shape.Help(),
		Default:     jsontext.Embed(jsontext.Compact(shape.Default)),
		Limits:      shape.Limits(),
	}
	w.fill(&report, shape)
	return report
}

// fill adds what a shape allows or contains.
func (w *paramWalk) fill(report *paramReport, shape *tool.Shape) {
	if shape.Kind == tool.AnyKind || shape.Kind == tool.ScalarKind || shape.Kind == tool.ChoiceKind {
		report.Values = listedValues(shape)
		return
	}
	report.Recursive = slices.ContainsFunc(w.around, shape.Repeats)
	report.Truncated = !report.Recursive && (w.count > maxNestedParams || len(w.around) == maxParamDepth)
	if report.Recursive || report.Truncated {
		return
	}
	w.around = append(w.around, shape)
	defer func() { w.around = w.around[:len(w.around)-1] }()
	switch {
	case shape.Kind == tool.UnionKind:
		report.OneOf = w.branches(shape)
	case shape.Kind == tool.ObjectKind:
		report.Fields = w.properties(shape)
	case shape.IsTuple():
		for position := range shape.FirstElements() {
			report.Fields = append(report.Fields, w.describe(shape.Element(position)))
		}
	default:
		element := shape.Element(0)
		report.Description = cmp.Or(report.Description, element.Help())
		for _, limit := range element.Limits() {
			report.Limits = append(report.Limits, "each with "+limit)
		}
		w.fill(report, element)
	}
}

func (w *paramWalk) properties(shape *tool.Shape) []paramReport {
	var reports []paramReport
	for _, property := range shape.Properties() {
		reports = append(reports, w.describe(property))
	}
	if entry := shape.Entry(); entry != nil && entry.Kind != tool.AnyKind {
		others := w.describe(entry)
		others.Name = "*"
		reports = append(reports, others)
	}
	return reports
}

func (w *paramWalk) branches(union *tool.Shape) []paramReport {
	// A branch shares its union's definition, and is no repeat of it.
	w.around[len(w.around)-1] = &tool.Shape{}
	var reports []paramReport
	for i, label := range union.BranchLabels() {
		branch := w.describe(union.Branches[i])
		branch.Name = label
		branch.Required = false
		branch.Default = nil
		if branch.Description == union.Help() {
			branch.Description = ""
		}
		reports = append(reports, branch)
	}
	isBare := func(branch paramReport) bool {
		return branch.Description == "" && len(branch.facts()) == 1 && len(branch.Values)+len(branch.Fields) == 0
	}
	// The union's type says all that there is to say of bare types.
	if !slices.ContainsFunc(reports, func(branch paramReport) bool { return !isBare(branch) }) {
		return nil
	}
	return reports
}

// listedValues leaves out true and false, which the type implies.
func listedValues(shape *tool.Shape) []json.RawMessage {
	if shape.IsTrueOrFalse() {
		return nil
	}
	var values []json.RawMessage
	for _, choice := range shape.Choices {
		values = append(values, jsontext.Embed(jsontext.Compact(choice.Value)))
	}
	return values
}
