package check

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// maxParamLength is Anthropic's limit on the name of a parameter.
const maxParamLength = 64

// addEach reports a problem once for an item, with the parts of it that have the problem, if any do.
func (c *checker) addEach(found problem, place Place, parts []string) {
	if len(parts) > 0 {
		c.add(found, place.with(strings.Join(parts, ", ")))
	}
}

// judgeParams looks in a tool's input schema for what is valid, and yet is refused by a provider or lost on a model.
func (c *checker) judgeParams(place Place, schema gjson.Result) {
	keywords := jsontext.Fields(schema)
	rootKeywords := []string{"anyOf", "oneOf", "allOf", "enum", "const", "not", "if"}
	atRoot := slices.DeleteFunc(rootKeywords, func(key string) bool { return !keywords[key].Exists() })
	const unportable = "inputSchema has a keyword at its root that OpenAI refuses there, or VS Code drops"
	const flatten = `List the parameters under "properties", and put any union or condition inside one of them.`
	c.addEach(warning(RulePortability, unportable, flatten), place, atRoot)
	if keywords["type"].Str == "object" && !keywords["properties"].Exists() && len(atRoot) == 0 {
		const cause = `inputSchema has no "properties", which OpenAI demands`
		c.add(warning(RulePortability, cause, `Add "properties", even if it is only {}.`), place)
	}
	const itemless = `an array has no "items", which OpenAI, Gemini and VS Code demand`
	c.addEach(warning(RulePortability, itemless, `Add "items", even if it is only {}.`),
		place, arraysWithoutItems("", schema))

	var refused, undescribed []string
	for name, param := range jsontext.Members(keywords["properties"]) {
		if name == "" || len(name) > maxParamLength || strings.ContainsFunc(name, isOutsideProtocolName) {
			refused = append(refused, jsontext.Quote(name))
		}
		if !isDescribed(param) {
			undescribed = append(undescribed, name)
		}
	}
	const rename = "Use 1 to 64 of A-Z, a-z, 0-9, _, - and the dot."
	c.addEach(warning(RulePortability, "a parameter has a name that Anthropic refuses", rename), place, refused)
	const describe = "Say what each means and what form it takes, or the model must guess."
	c.addEach(warning(RuleDescription, "a parameter has no description", describe), place, undescribed)
}

// isDescribed trusts a reference to lead to a description, and takes one from any branch of a union.
func isDescribed(param gjson.Result) bool {
	keywords := jsontext.Fields(param)
	if strings.TrimSpace(keywords["description"].Str) != "" || keywords["$ref"].Exists() {
		return true
	}
	return slices.ContainsFunc([]string{"anyOf", "oneOf", "allOf"}, func(union string) bool {
		return slices.ContainsFunc(jsontext.Elements(keywords[union]), isDescribed)
	})
}

// arraysWithoutItems lists the paths of such arrays within a schema, or within a list of schemas.
func arraysWithoutItems(path string, schema gjson.Result) []string {
	if !strings.Contains(schema.Raw, `"array"`) {
		return nil
	}
	var paths []string
	if tool.LacksItems(schema) {
		paths = append(paths, path)
	}
	for _, branch := range jsontext.Elements(schema) {
		paths = append(paths, arraysWithoutItems(path, branch)...)
	}
	for key, value := range jsontext.Members(schema) {
		switch key {
		case "properties", "patternProperties", "$defs", "definitions":
			for name, member := range jsontext.Members(value) {
				paths = append(paths, arraysWithoutItems(joinPath(path, name), member)...)
			}
		case "items", "prefixItems":
			paths = append(paths, arraysWithoutItems(path+"[]", value)...)
		case "anyOf", "oneOf", "allOf", "additionalProperties":
			paths = append(paths, arraysWithoutItems(path, value)...)
		}
	}
	return slices.Compact(paths)
}

func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
