package conform

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// Prompt mends a prompt, and gives it the name that clients know it by.
func Prompt(raw, name string) Item {
	prompt := open(gjson.Parse(raw))
	arguments := prompt.get("arguments")
	if !isNothing(arguments) && !isArrayOf(arguments, isNamed) {
		return withheld(Flaw{
			Member:  "arguments",
			Problem: "is not a list of objects with names",
			Mend:    `List each argument as {"name": "..."}.`,
		})
	}
	rename(prompt, "name", name)
	mendDescription(prompt)
	arguments = prompt.optional("arguments", isArray)
	if arguments.Exists() {
		prompt.each("arguments", func(value gjson.Result) []string {
			argument := open(value)
			argument.optional("title", isString)
			argument.optional("description", isString)
			argument.optional("required", isBool)
			prompt.noteWithin("arguments", argument)
			return []string{argument.String()}
		})
	}
	return prompt.item()
}

func isNamed(value gjson.Result) bool { return isString(open(value).get("name")) }

// Resource mends a resource or a template, and gives it the URI that clients know it by.
func Resource(listing tool.Listing, uri string) Item {
	key := "uri"
	if listing.Template {
		key = "uriTemplate"
	}
	resource := open(gjson.Parse(listing.Raw))
	if resource.get(key).Str == "" {
		return withheld(Flaw{Member: key, Problem: "is missing", Mend: "Give it one, as a string."})
	}
	mendResource(resource, key, uri)
	return resource.item()
}

func mendResource(resource *object, key, uri string) {
	if !isString(resource.get("name")) {
		resource.set("name", resource.get(key).Raw)
		resource.note(Flaw{Member: "name", Problem: "is missing", Mend: "Give it one.", handling: "gives it the URI"})
	}
	rename(resource, key, uri)
	mendDescription(resource)
	resource.optional("mimeType", isString)
	resource.optional("size", isCount)
	resource.within("annotations", mendAnnotations)
}

// rename keeps the server's own spelling of a string that stays the same.
func rename(o *object, key, text string) {
	if own := o.get(key); !isString(own) || own.Str != text {
		o.set(key, jsontext.Quote(text))
	}
}

// mendDescription mends the members that tools, prompts and resources all have.
func mendDescription(o *object) {
	o.optional("title", isString)
	o.optional("description", isString)
	o.optional("_meta", isObject)
	icons := o.optional("icons", isArray)
	if !icons.Exists() {
		return
	}
	o.each("icons", func(value gjson.Result) []string {
		icon := open(value)
		if !isString(icon.get("src")) {
			o.note(Flaw{Member: "icons", Problem: "has one with no src", Mend: "Give it one.", handling: "drops that"})
			return nil
		}
		icon.optional("mimeType", isString)
		icon.optional("sizes", isStrings)
		icon.optional("theme", isOneOf("light", "dark"))
		o.noteWithin("icons", icon)
		return []string{icon.String()}
	})
}

// mendAnnotations mends the annotations of a resource or a piece of content.
func mendAnnotations(annotations *object) {
	annotations.optional("audience", func(value gjson.Result) bool { return isArrayOf(value, isRole) })
	annotations.optional("priority", func(value gjson.Result) bool {
		return isNumber(value) && value.Num >= 0 && value.Num <= 1
	})
	annotations.optional("lastModified", isTimestamp)
}

func isRole(value gjson.Result) bool { return isOneOf("user", "assistant")(value) }

// isTimestamp asks for a zone, as the TypeScript SDK does. Go alone also takes a comma, and an hour of one digit.
func isTimestamp(value gjson.Result) bool {
	_, err := time.Parse(time.RFC3339, value.Str)
	return err == nil && !strings.Contains(value.Str, ",") && value.Str[len("2006-01-02T15")] == ':'
}
