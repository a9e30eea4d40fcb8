package changes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// properties includes the names that are required and not described. It leaves out those that are forbidden.
func (s shape) properties() map[string]conjunction {
	properties := map[string]conjunction{}
	if s.of != objectType {
		return properties
	}
	for name := range s.required() {
		properties[name] = nil
	}
	for _, declared := range s.parts.all("properties") {
		for name, schema := range jsontext.Fields(declared) {
			if schema.Type != gjson.False {
				properties[name] = append(properties[name], schema)
			}
		}
	}
	return properties
}

func (s shape) required() map[string]bool {
	required := map[string]bool{}
	for _, list := range s.parts.all("required") {
		for _, name := range jsontext.Strings(list) {
			required[name] = true
		}
	}
	return required
}

func (c *comparison) compareProperties(old, now shape) []Change {
	oldProperties := old.properties()
	newProperties := now.properties()
	wasRequired := old.required()
	isRequired := now.required()
	var changes []Change
	for _, name := range namesOfBoth(oldProperties, newProperties) {
		before, existed := oldProperties[name]
		after, exists := newProperties[name]
		var found []Change
		switch {
		case !exists:
			found = []Change{{Kind: Removed, Breaking: true, Message: "was removed"}}
		case !existed && isRequired[name] && c.side == input:
			found = []Change{{Kind: Required, Breaking: true, Message: "was added, and is required"}}
		case !existed:
			found = []Change{{Kind: Added, Message: "was added"}}
		default:
			found = slices.Concat(
				c.change(Required, effect{narrows: isRequired[name] && !wasRequired[name]}, "is now required"),
				c.change(Required, effect{widens: wasRequired[name] && !isRequired[name]}, "is now optional"),
				c.compare(before, after),
			)
		}
		changes = append(changes, below(stepTo(name), found)...)
	}
	return changes
}

func stepTo(property string) string {
	if property == "" || strings.ContainsAny(property, ".[]* ") {
		return "[" + jsontext.Quote(property) + "]"
	}
	return "." + property
}

func (c *comparison) compareOtherProperties(old, now shape) []Change {
	before := old.parts.all("additionalProperties")
	after := now.parts.all("additionalProperties")
	isFalse := func(schema gjson.Result) bool { return schema.Type == gjson.False }
	wasClosed := slices.ContainsFunc(before, isFalse)
	isClosed := slices.ContainsFunc(after, isFalse)
	switch {
	case wasClosed && isClosed:
		return nil
	case wasClosed:
		// This is harmless in an output too, as any added property is.
		return []Change{{Kind: Rule, Message: "can now have other properties"}}
	case isClosed:
		return c.change(Rule, effect{narrows: true}, "can no longer have other properties")
	default:
		return below(".*", c.compare(before, after))
	}
}

// tuple returns the schemas of an array's first items, and that of the rest, as any draft writes them.
func (k keywords) tuple() (first []gjson.Result, rest gjson.Result) {
	if k["items"].IsArray() {
		return k["items"].Array(), k["additionalItems"]
	}
	return jsontext.Elements(k["prefixItems"]), k["items"]
}

func (s shape) itemAt(index int) conjunction {
	var schemas conjunction
	for _, part := range s.parts {
		first, rest := part.tuple()
		if index < len(first) {
			schemas = append(schemas, first[index])
		} else if rest.Exists() {
			schemas = append(schemas, rest)
		}
	}
	return schemas
}

func (c *comparison) compareItems(old, now shape) []Change {
	longest := 0
	for _, part := range slices.Concat(old.parts, now.parts) {
		first, _ := part.tuple()
		longest = max(longest, len(first))
	}
	var changes []Change
	for i := range longest {
		found := c.compare(old.itemAt(i), now.itemAt(i))
		changes = append(changes, below("["+strconv.Itoa(i)+"]", found)...)
	}
	rest := c.compare(old.itemAt(longest), now.itemAt(longest))
	return append(changes, below("[]", rest)...)
}
