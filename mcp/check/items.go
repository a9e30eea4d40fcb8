package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

// judgeItems judges every item of every list, and returns the tools that can be read.
func (c *checker) judgeItems(ctx context.Context, listed lists) []tool.Definition {
	var tools []tool.Definition
	c.eachItem(ctx, Tool, listed.tools, func(place Place, item gjson.Result) {
		definition, err := tool.ParseDefinition(item)
		if err != nil {
			// It has a name, so it can only be too deep.
			c.add(fault(RuleSchema, "a schema nests too deeply to be read", "Flatten it with $ref."), place)
			return
		}
		c.judgeTool(place, item, definition)
		tools = append(tools, definition)
	})
	c.eachItem(ctx, Prompt, listed.prompts, func(place Place, item gjson.Result) {
		c.addFlaws(place, conform.Prompt(item.Raw, place.Name).Flaws)
		c.judgeDescription(place, item.Get("description").Str)
	})
	c.eachItem(ctx, Resource, listed.resources, func(place Place, item gjson.Result) {
		c.addFlaws(place, conform.Resource(tool.Listing{Raw: item.Raw}, place.Name).Flaws)
		if !conform.IsURI(place.Name) {
			c.add(fault(RuleName, "uri is not a URI", "Give it a scheme, as in file:///notes.txt."), place)
		}
	})
	c.eachItem(ctx, Template, listed.templates, func(place Place, item gjson.Result) {
		c.addFlaws(place, conform.Resource(tool.Listing{Raw: item.Raw, Template: true}, place.Name).Flaws)
		if _, err := tool.FillTemplate(place.Name, nil); err != nil {
			const cause = "uriTemplate is not a template by RFC 6570"
			c.add(warning(RulePortability, cause, "Write each variable as {name}."), place)
		}
	})
	return tools
}

// identifier is the member that tells an item from the others of its kind.
func (k Kind) identifier() string {
	switch k {
	case Resource:
		return "uri"
	case Template:
		return "uriTemplate"
	default:
		return "name"
	}
}

// eachItem judges what the items of all lists have in common, and passes on each that has a name.
func (c *checker) eachItem(ctx context.Context, kind Kind, items []gjson.Result, judge func(Place, gjson.Result)) {
	key := kind.identifier()
	uses := make(map[string]int, len(items))
	for i, item := range items {
		if ctx.Err() != nil {
			return
		}
		place := Place{Kind: kind, Name: item.Get(key).Str}
		if place.Name == "" {
			place.Name = fmt.Sprintf("#%d", i+1)
			c.add(fault(RuleName, key+" is missing", "Give it one, as a string."), place.with(item.Raw))
			continue
		}
		uses[place.Name]++
		if uses[place.Name] == 2 {
			c.add(fault(RuleName, key+" is used twice", "Rename one, or a client can reach only one."), place)
		}
		if conform.Unicode(item.Raw) != item.Raw {
			const cause = "the definition has bytes that are not UTF-8, or half of a surrogate pair"
			c.add(fault(RuleDefinition, cause, "Write UTF-8, and cut strings only between characters."), place)
		}
		c.judgeCharacters(place, "", item)
		judge(place, item)
	}
}

func (c *checker) addFlaws(place Place, flaws []conform.Flaw) {
	for _, flaw := range flaws {
		found := fault(ruleFor(flaw), flaw.Cause(), flaw.Mend)
		if flaw.Lawful {
			found = warning(RulePortability, flaw.Cause(), flaw.Mend)
		}
		c.add(found, place.with(flaw.Detail))
	}
}

// These are the members of a tool that hold schemas.
const (
	inputSchema  = "inputSchema"
	outputSchema = "outputSchema"
)

func ruleFor(flaw conform.Flaw) Rule {
	if liesIn(flaw, inputSchema) || liesIn(flaw, outputSchema) {
		return RuleSchema
	}
	return RuleDefinition
}

func liesIn(flaw conform.Flaw, member string) bool { return strings.HasPrefix(flaw.Member, member) }
