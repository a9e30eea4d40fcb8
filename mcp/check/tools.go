package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

const (
	// maxNameLength is the protocol's limit.
	maxNameLength = 128
	// maxUncutName is what VS Code is sure to keep of a name. It puts up to 18 characters before it, and cuts at 64.
	maxUncutName = 64 - 18
	// maxProviderTools is the most tools that OpenAI's Chat Completions take in one request.
	maxProviderTools = 128
	// costlyTokens is the size above which a tool gets a warning, and largestListed is how many sizes a report gives.
	costlyTokens  = 1000
	largestListed = 5
)

func (c *checker) judgeTool(place Place, item gjson.Result, definition tool.Definition) {
	c.judgeName(place)
	flaws := c.toolFlaws(definition)
	for _, member := range []string{inputSchema, outputSchema} {
		isInMember := func(flaw conform.Flaw) bool { return liesIn(flaw, member) }
		isFaultInMember := func(flaw conform.Flaw) bool { return isInMember(flaw) && !flaw.Lawful }
		if slices.ContainsFunc(flaws, isFaultInMember) {
			// That flaw says it better than a validator would.
			continue
		}
		if err := c.schemaFault(item.Get(member)); err != nil {
			const mend = "Correct that keyword. A schema with no $schema is read as draft 2020-12."
			c.add(fault(RuleSchema, member+" is not valid JSON Schema", mend), place.with(err.Error()))
			flaws = slices.DeleteFunc(flaws, isInMember)
		}
	}
	c.addFlaws(place, flaws)
	c.judgeParams(place, item.Get(inputSchema))
	c.judgeDescription(place, definition.Description)
	c.judgeHints(place, gjson.Parse(definition.Annotations))
}

// toolFlaws judges a tool by the strictest revision. What only the server's own, later revision allows is lawful.
func (c *checker) toolFlaws(definition tool.Definition) []conform.Flaw {
	flaws := conform.Strictest.Tool(definition.Raw, definition.Name).Flaws
	if len(flaws) == 0 || !c.isModern() {
		return flaws
	}
	own := conform.Revision(c.opts.Protocol).Tool(definition.Raw, definition.Name).Flaws
	for i, flaw := range flaws {
		if !slices.Contains(own, flaw) {
			flaws[i].Lawful = true
			flaws[i].Problem += ", which clients of earlier revisions refuse"
		}
	}
	return flaws
}

func (c *checker) schemaFault(schema gjson.Result) error {
	if !schema.IsObject() {
		return nil
	}
	err, known := c.schemaFaults[schema.Raw]
	if !known {
		err = tool.CheckValidSchema(schema.Raw)
		c.schemaFaults[schema.Raw] = err
	}
	return err
}

// isOutsideProtocolName is true of a character that neither a tool's name nor, for Anthropic, a parameter's may have.
func isOutsideProtocolName(r rune) bool { return r != '.' && tool.OutsideName(r) }

func (c *checker) judgeName(place Place) {
	name := place.Name
	switch {
	case len(name) > maxNameLength || strings.ContainsFunc(name, isOutsideProtocolName):
		c.add(fault(RuleName, "name is not valid", "Use 1 to 128 of A-Z, a-z, 0-9, _, - and the dot."), place)
	case !tool.ValidName(name):
		const cause = "name is one that model providers refuse, so clients rename or drop the tool"
		c.add(warning(RulePortability, cause, "Use at most 64 of A-Z, a-z, 0-9, _ and -."), place)
	case len(name) > maxUncutName:
		const cause = "name may be cut in VS Code, which puts the server's name before it"
		c.add(warning(RulePortability, cause, "Use at most 46 characters."), place)
	}
}

func (c *checker) judgeHints(place Place, annotations gjson.Result) {
	readOnly := annotations.Get("readOnlyHint")
	destructive := annotations.Get("destructiveHint")
	if !readOnly.Exists() && !destructive.Exists() {
		const cause = "annotations do not say what the tool changes, so clients take it for destructive"
		const mend = "Set readOnlyHint, and destructiveHint too for a tool that writes."
		c.add(warning(RuleAnnotations, cause, mend), place)
	}
	if readOnly.Type == gjson.True && destructive.Type == gjson.True {
		const cause = "annotations call the tool both read-only and destructive"
		c.add(warning(RuleAnnotations, cause, "Set one of the two hints to false."), place)
	}
}

// judgeCosts returns the tokens of all the tools that a model is offered, and the largest of those.
func (c *checker) judgeCosts(tools []tool.Definition) (int, []Cost) {
	total := 0
	costs := []Cost{}
	for _, definition := range tools {
		if !definition.AppOnly {
			total += definition.Tokens()
			costs = append(costs, Cost{Tool: definition.Name, Tokens: definition.Tokens()})
		}
	}
	if len(costs) > maxProviderTools {
		const cause = "there are over 128 tools, which OpenAI's Chat Completions refuse and VS Code folds into groups"
		found := warning(RulePortability, cause, "Merge tools, or let people choose sets of them.")
		c.add(found, Place{Kind: Server, Detail: fmt.Sprintf("%d tools", len(costs))})
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Tokens, a.Tokens) })
	for _, cost := range costs {
		if cost.Tokens <= costlyTokens {
			break
		}
		const mend = "Shorten its description, and drop the parts of its schema that it does not use."
		found := warning(RuleTokens, "the definition costs over 1,000 tokens in every request to a model", mend)
		c.add(found, Place{Kind: Tool, Name: cost.Tool, Detail: fmt.Sprintf("about %d tokens", cost.Tokens)})
	}
	largest := costs[:min(len(costs), largestListed)]
	for i := range largest {
		largest[i].Tool = c.quote(largest[i].Tool)
	}
	return total, largest
}
