package changes

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// maxSteps bounds the work on one schema, since unions within allOf multiply.
const maxSteps = 200_000

// keywords is one schema object.
type keywords map[string]gjson.Result

// branch is one way through the unions of a schema. A value must fit each of its parts.
type branch []keywords

// conjunction is the schemas that apply to one value. An empty one allows anything.
type conjunction []gjson.Result

// key is the same for conjunctions that mean the same within one document.
func (c conjunction) key() string {
	texts := make([]string, len(c))
	for i, schema := range c {
		texts[i] = schema.Raw
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), "\x00")
}

// document is a tool's input or output schema, within which references are resolved.
type document struct {
	root      gjson.Result
	flattened map[string]choices
	steps     int
}

func newDocument(schema string) *document {
	return &document{root: gjson.Parse(schema), flattened: map[string]choices{}}
}

func (d *document) isExhausted() bool { return d.steps > maxSteps }

// choicesOf flattens references, allOf and unions. It does not descend into properties or items.
func (d *document) choicesOf(schemas conjunction) choices {
	key := schemas.key()
	if known, ok := d.flattened[key]; ok {
		return known
	}
	branches := []branch{nil}
	for _, schema := range schemas {
		branches = d.combine(branches, d.branchesOf(schema, nil))
	}
	var all choices
	for _, parts := range branches {
		all.add(d, parts)
	}
	d.flattened[key] = all
	return all
}

// branchesOf takes the references that led to the schema, so that it can tell when one leads back.
func (d *document) branchesOf(schema gjson.Result, followed []string) []branch {
	d.steps++
	if schema.Type == gjson.False || d.isExhausted() {
		return nil
	}
	own := keywords(jsontext.Fields(schema))
	branches := []branch{{own}}
	reference := own["$ref"].Str
	if target := tool.Referenced(d.root, reference); target.Exists() {
		if slices.Contains(followed, reference) {
			// Going round again without descending into the value allows nothing new.
			return nil
		}
		delete(own, "$ref")
		branches = d.combine(branches, d.branchesOf(target, append(slices.Clip(followed), reference)))
	}
	for _, part := range jsontext.Elements(own["allOf"]) {
		branches = d.combine(branches, d.branchesOf(part, followed))
	}
	for _, union := range []gjson.Result{own["anyOf"], own["oneOf"]} {
		if !union.IsArray() {
			continue
		}
		var alternatives []branch
		for _, alternative := range union.Array() {
			alternatives = append(alternatives, d.branchesOf(alternative, followed)...)
		}
		branches = d.combine(branches, alternatives)
	}
	if own["nullable"].Type == gjson.True {
		// This is OpenAPI's way to allow null, which generated servers pass on.
		branches = append(branches, branch{{"type": gjson.Parse(`"null"`)}})
	}
	return branches
}

func (d *document) combine(left, right []branch) []branch {
	var combined []branch
	for _, a := range left {
		for _, b := range right {
			d.steps += len(a) + len(b)
			if d.isExhausted() {
				return nil
			}
			combined = append(combined, slices.Concat(a, b))
		}
	}
	return combined
}

// referredTo adds all that a value refers to, directly or not, by reference.
func (d *document) referredTo(value gjson.Result, targets map[string]string) {
	if !value.IsObject() && !value.IsArray() {
		return
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if _, isKnown := targets[child.Str]; key.Str == "$ref" && !isKnown {
			target := tool.Referenced(d.root, child.Str)
			targets[child.Str] = spellSchema(target)
			d.referredTo(target, targets)
		}
		d.referredTo(child, targets)
		return true
	})
}
