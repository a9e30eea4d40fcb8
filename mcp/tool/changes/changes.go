// Package changes says how one list of tools differs from another, and which differences break a caller.
//
// Compare (changes.go) goes through the tools. Each schema is flattened into the choices that it leaves a value
// (flatten.go, shape.go), and two such sets are compared (schemas.go, members.go, limits.go). What narrows an input
// breaks callers, and so does what widens an output. A Snapshot (snapshot.go, file.go, stable.go) keeps a list in a
// file that is meant to be committed.
package changes

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// Kind is what a change is about.
type Kind string

// These are the kinds. A Rule is a constraint other than a type, an enum or a bound, such as a pattern.
const (
	Added    Kind = "added"
	Removed  Kind = "removed"
	Required Kind = "required"
	Type     Kind = "type"
	Enum     Kind = "enum"
	Bound    Kind = "bound"
	Rule     Kind = "rule"
	Hint     Kind = "hint"
	Wording  Kind = "wording"
	Other    Kind = "other"
)

// Change is one difference. Its texts hold the server's words, and are not sanitised.
type Change struct {
	// Tool is "" for a change to the whole server.
	Tool string `json:"tool,omitempty"`
	// Path is a place in a schema, such as "input.filter.tags[]". It is "" for the tool itself.
	Path     string `json:"path,omitempty"`
	Kind     Kind   `json:"kind"`
	Breaking bool   `json:"breaking"`
	Message  string `json:"message"`
}

// String returns the change as a sentence without a full stop.
func (c Change) String() string {
	switch {
	case c.Tool == "":
		return "the server " + c.Message
	case c.Path == "":
		return c.Tool + " " + c.Message
	default:
		return c.Tool + ": " + c.Path + " " + c.Message
	}
}

// CountBreaking counts the changes that break a caller.
func CountBreaking(changes []Change) int {
	count := 0
	for _, change := range changes {
		if change.Breaking {
			count++
		}
	}
	return count
}

// Compare lists the changes from before to after: the breaking ones first, and otherwise by the name of the tool.
func Compare(before, after []tool.Definition) []Change {
	oldTools := byName(before)
	newTools := byName(after)
	var changes []Change
	for _, name := range namesOfBoth(oldTools, newTools) {
		old, existed := oldTools[name]
		now, exists := newTools[name]
		var found []Change
		switch {
		case !exists:
			found = []Change{{Kind: Removed, Breaking: true, Message: "was removed"}}
		case !existed:
			found = []Change{{Kind: Added, Message: "was added"}}
		case old.Raw != now.Raw:
			found = compareTool(old, now)
		}
		for _, change := range found {
			change.Tool = name
			changes = append(changes, change)
		}
	}
	return breakingFirst(changes)
}

func byName(tools []tool.Definition) map[string]tool.Definition {
	named := make(map[string]tool.Definition, len(tools))
	for _, definition := range tools {
		named[definition.Name] = definition
	}
	return named
}

func namesOfBoth[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

func breakingFirst(changes []Change) []Change {
	var breaking, others []Change
	for _, change := range changes {
		if change.Breaking {
			breaking = append(breaking, change)
		} else {
			others = append(others, change)
		}
	}
	return append(breaking, others...)
}

func compareTool(old, now tool.Definition) []Change {
	changes := slices.Concat(compareSchemas(input, old.Schema, now.Schema), compareOutputs(old, now))
	changes = append(changes, compareHints(old, now)...)
	oldFields := jsontext.Fields(gjson.Parse(old.Raw))
	newFields := jsontext.Fields(gjson.Parse(now.Raw))
	for _, key := range namesOfBoth(oldFields, newFields) {
		// The schemas and annotations have been compared, and the other two are not part of what a tool promises.
		isSkipped := slices.Contains([]string{"inputSchema", "outputSchema", "annotations", "_meta", "icons"}, key)
		if isSkipped || spell(oldFields[key]) == spell(newFields[key]) {
			continue
		}
		switch key {
		case "title", "description":
			changes = append(changes, Change{Kind: Wording, Message: "has another " + key})
		case "execution":
			changes = append(changes, compareExecution(oldFields[key], newFields[key]))
		default:
			changes = append(changes, Change{Kind: Other, Message: "has another " + jsontext.Quote(key)})
		}
	}
	return changes
}

func compareOutputs(old, now tool.Definition) []Change {
	hadSchema := gjson.Parse(old.OutputSchema).IsObject()
	hasSchema := gjson.Parse(now.OutputSchema).IsObject()
	switch {
	case hadSchema && hasSchema:
		return compareSchemas(output, old.OutputSchema, now.OutputSchema)
	case hadSchema:
		return []Change{{Kind: Removed, Breaking: true, Message: "no longer has an output schema"}}
	case hasSchema:
		return []Change{{Kind: Added, Message: "now has an output schema"}}
	default:
		return nil
	}
}

func compareHints(old, now tool.Definition) []Change {
	var changes []Change
	if old.ReadOnly && !now.ReadOnly {
		changes = append(changes, Change{Kind: Hint, Breaking: true, Message: "is no longer read-only"})
	} else if !old.ReadOnly && now.ReadOnly {
		changes = append(changes, Change{Kind: Hint, Message: "is now read-only"})
	}
	if !old.AppOnly && now.AppOnly {
		changes = append(changes, Change{Kind: Hint, Breaking: true, Message: "is no longer offered to models"})
	} else if old.AppOnly && !now.AppOnly {
		changes = append(changes, Change{Kind: Hint, Message: "is now offered to models"})
	}
	oldHints := jsontext.Fields(gjson.Parse(old.Annotations))
	newHints := jsontext.Fields(gjson.Parse(now.Annotations))
	for _, name := range namesOfBoth(oldHints, newHints) {
		isReported := name == "readOnlyHint" && old.ReadOnly != now.ReadOnly
		before := spell(oldHints[name])
		after := spell(newHints[name])
		if before != after && !isReported {
			changes = append(changes, Change{Kind: Hint, Message: describeSetting(name, before, after)})
		}
	}
	return changes
}

func compareExecution(old, now gjson.Result) Change {
	const optional = "optional"
	before := old.Get("taskSupport").Str
	after := now.Get("taskSupport").Str
	wasTask := before == optional || before == "required"
	switch {
	case before != after && after == "required":
		return Change{Kind: Other, Breaking: true, Message: "must now be called as a task"}
	case before != after && wasTask && after != optional:
		return Change{Kind: Other, Breaking: true, Message: "can no longer be called as a task"}
	default:
		return Change{Kind: Other, Message: describeSetting("execution", spell(old), spell(now))}
	}
}

// describeSetting words the change of a keyword's value. A value is "" where the keyword is absent.
func describeSetting(name, before, after string) string {
	switch {
	case before == "":
		return "now has " + name + " " + brief(after)
	case after == "":
		return "no longer has " + name + " " + brief(before)
	default:
		return "now has " + name + " " + brief(after) + ", not " + brief(before)
	}
}

// brief leaves a long value out altogether, since a part of a secret would escape masking.
func brief(value string) string {
	const longest = 80
	if len(value) > longest {
		return "…"
	}
	return value
}

func briefList(values []string) string {
	const most = 8
	var shown []string
	for _, value := range values[:min(len(values), most)] {
		shown = append(shown, brief(value))
	}
	if len(values) > most {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
