package tool

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// maxUnionSteps bounds the branches of one value, since unions within unions multiply.
const maxUnionSteps = 1024

// isUnion leaves out an anyOf that only sets conditions, such as that one of two properties is given.
func (p shapePart) isUnion() bool {
	for _, branch := range p.branches {
		for keyword := range jsontext.Members(branch) {
			switch keyword {
			case "type", "properties", "items", "const", "enum", "$ref", "allOf", "anyOf", "oneOf":
				return true
			}
		}
	}
	return false
}

// branchesOf resolves each branch of the union in one of the shape's parts, together with the other parts.
func (s *Shape) branchesOf(at int, steps *int) []*Shape {
	shared := slices.Clone(s.parts)
	shared[at].branches = nil
	var branches []*Shape
	for i, schema := range s.parts[at].branches {
		if *steps == 0 {
			// To offer only some of the branches would hide the others, so the value is typed as JSON.
			return nil
		}
		*steps--
		if allowsNothing(schema) {
			continue
		}
		parts := s.document.gather(slices.Clone(shared), jsontext.Fields(schema), "")
		// The branch's own parts come first, so that its type and its title have the say.
		parts = slices.Concat(parts[len(shared):], shared)
		branch := s.document.resolve(s.Name, parts, steps)
		if branch.Kind != UnionKind {
			branch.route = slices.Insert(branch.route, 0, i)
			branches = append(branches, branch)
			continue
		}
		s.Nullable = s.Nullable || branch.Nullable
		for _, inner := range branch.Branches {
			inner.route = slices.Insert(inner.route, 0, i)
			branches = append(branches, inner)
		}
	}
	return branches
}

func (s *Shape) branchForEachType() []*Shape {
	var branches []*Shape
	for _, kind := range s.Types {
		branch := *s
		branch.Types = []string{kind}
		branch.chooseKind()
		branches = append(branches, &branch)
	}
	return branches
}

// unite returns the simplest shape that stands for all the branches.
func (s *Shape) unite(branches []*Shape) *Shape {
	for _, branch := range branches {
		s.Nullable = s.Nullable || branch.Nullable
	}
	isNull := func(branch *Shape) bool { return branch.Nullable && branch.Kind == AnyKind }
	branches = slices.DeleteFunc(branches, isNull)
	isOpen := func(branch *Shape) bool { return branch.Kind != ChoiceKind }
	switch {
	case len(branches) == 0:
		return s
	case len(branches) == 1:
		only := branches[0]
		only.Nullable = s.Nullable
		only.Title = s.Title
		only.Description = cmp.Or(s.Description, only.Description)
		only.Default = cmp.Or(s.Default, only.Default)
		return only
	case !slices.ContainsFunc(branches, isOpen):
		s.Kind = ChoiceKind
		s.Choices = nil
		for _, branch := range branches {
			s.Choices = append(s.Choices, branch.Choices...)
		}
		return s
	}
	for _, branch := range branches {
		branch.Nullable = false
	}
	s.Kind = UnionKind
	s.Branches = branches
	return s
}

// findTag looks for a property whose allowed values differ in every branch that has it. A discriminator
// makes it required. This is not done when the union is resolved, since it resolves what lies within the branches.
func (s *Shape) findTag() {
	for _, branch := range s.Branches {
		if branch.Kind != ObjectKind || branch.tag != "" {
			continue
		}
		for _, property := range branch.Properties() {
			if property.Kind == ChoiceKind && !property.Conditional && s.isTag(property) {
				branch.tag = property.Name
				property.Required = property.Required || s.keyword("discriminator").Exists()
				break
			}
		}
	}
}

// Tag names the property that tells a branch from the others, once its union has given its BranchLabels.
func (s *Shape) Tag() string { return s.tag }

func (s *Shape) isTag(candidate *Shape) bool {
	seen := map[string]bool{}
	holders := 0
	for _, branch := range s.Branches {
		property := branch.Property(candidate.Name)
		if property == nil {
			continue
		}
		if property.Kind != ChoiceKind {
			return false
		}
		holders++
		for _, choice := range property.Choices {
			if seen[choice.Value] {
				return false
			}
			seen[choice.Value] = true
		}
	}
	return holders > 1 || len(candidate.Choices) == 1
}

// BranchLabels names each branch of a union, in a way that tells them apart.
func (s *Shape) BranchLabels() []string {
	if s.labels != nil {
		return s.labels
	}
	s.findTag()
	uses := map[string]int{}
	for _, branch := range s.Branches {
		label := s.labelOf(branch)
		uses[label]++
		if uses[label] > 1 {
			label = label + " " + strconv.Itoa(uses[label])
		}
		s.labels = append(s.labels, label)
	}
	return s.labels
}

func (s *Shape) labelOf(branch *Shape) string {
	if branch.tag != "" {
		return strings.Join(branch.Property(branch.tag).ChoiceLabels(), "/")
	}
	for _, part := range branch.parts[:len(branch.parts)-len(s.parts)] {
		if title := part.keywords["title"].Str; title != "" {
			return title
		}
		namesUnion := part.keywords["oneOf"].Exists() || part.keywords["anyOf"].Exists()
		if strings.HasPrefix(part.reference, "#/") && branch.Kind == ObjectKind && !namesUnion {
			return path.Base(part.reference)
		}
	}
	if branch.Kind == ObjectKind && len(branch.Properties()) > 0 {
		return "{" + branch.Properties()[0].Name + "}"
	}
	if branch.Kind == ChoiceKind && !branch.Is("boolean") {
		return strings.Join(branch.ChoiceLabels(), "/")
	}
	return branch.TypeName()
}

// misfit is the distance of a value from a branch that it cannot be meant for.
const misfit = math.MaxInt

// BranchesFor lists the positions of the branches that a value comes nearest to, valid or not. It is empty if the
// value has the type or the tag of none.
func (s *Shape) BranchesFor(value gjson.Result) []int {
	// Labelling finds the tags, by which the branches are told apart.
	s.BranchLabels()
	var nearest []int
	least := misfit
	for i, branch := range s.Branches {
		distance := branch.distance(value)
		if distance < least {
			least = distance
			nearest = nil
		}
		if distance == least && distance != misfit {
			nearest = append(nearest, i)
		}
	}
	return nearest
}

func (s *Shape) distance(value gjson.Result) int {
	switch {
	case s.Kind == AnyKind:
		return misfit - 1
	case s.Kind == ChoiceKind && s.ChoiceOf(value) >= 0:
		return 0
	case s.Kind == ObjectKind && value.IsObject():
		return s.objectDistance(jsontext.Fields(value))
	case s.Kind == ArrayKind && value.IsArray():
		if first := value.Get("0"); first.Exists() && s.Element(0).distance(first) == misfit {
			return 1
		}
		return 0
	case s.Kind == ScalarKind && (s.accepts(value) || s.Is("string") && value.Type == gjson.String):
		// A choice that lists the value is nearer.
		return 1
	}
	return misfit
}

// objectDistance counts first the members that the object does not know, and then those that it misses. The right
// tag outweighs both.
func (s *Shape) objectDistance(members map[string]gjson.Result) int {
	if tag, given := members[s.tag]; given && s.tag != "" {
		if s.Property(s.tag).ChoiceOf(tag) < 0 {
			return misfit
		}
		return 0
	}
	const unknownWeight = 1000
	unknown := len(members)
	missing := 0
	for _, property := range s.Properties() {
		if _, given := members[property.Name]; given {
			unknown--
		} else if property.Required {
			missing++
		}
	}
	return 1 + unknown*unknownWeight + missing
}

// ChoiceOf returns the position of a value among the choices, or -1.
func (s *Shape) ChoiceOf(value gjson.Result) int {
	wanted := jsontext.Canonical(value.Raw)
	return slices.IndexFunc(s.Choices, func(choice Choice) bool { return jsontext.Canonical(choice.Value) == wanted })
}
