package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/link"
)

const (
	// A list is read no further than these, which a sound server may well exceed.
	maxItems     = 50_000
	maxListBytes = 2 * link.MaxMessageBytes
	// maxEmptyPages is how many pages in a row may be empty before a list counts as endless.
	maxEmptyPages = 100
)

// lists holds the items of each list as they were sent.
type lists struct {
	tools, prompts, resources, templates []gjson.Result
}

func (c *checker) readLists(ctx context.Context) lists {
	var listed lists
	if c.declares("tools") {
		listed.tools = c.readList(ctx, mcpgo.MethodToolsList, "tools")
	} else {
		listed.tools = c.readUndeclaredTools(ctx)
	}
	if c.declares("prompts") {
		listed.prompts = c.readList(ctx, mcpgo.MethodPromptsList, "prompts")
	}
	if c.declares("resources") {
		listed.resources = c.readList(ctx, mcpgo.MethodResourcesList, "resources")
		listed.templates = c.readList(ctx, mcpgo.MethodResourcesTemplatesList, "resourceTemplates")
	}
	return listed
}

func (c *checker) readUndeclaredTools(ctx context.Context) []gjson.Result {
	// A server with no tools is right to refuse this.
	first, _ := c.request(ctx, c.briefLimit(), mcpgo.MethodToolsList, nil)
	if len(jsontext.Elements(gjson.Get(first, "tools"))) == 0 {
		return nil
	}
	const mend = `Add "tools": {} to its capabilities, or most clients will never ask for them.`
	c.add(fault(RuleCapability, "the server has tools, and does not declare them", mend), Place{Kind: Server})
	return c.readList(ctx, mcpgo.MethodToolsList, "tools")
}

// pageWalk is the state of a pass over the pages of one list.
type pageWalk struct {
	method mcpgo.MCPMethod
	items  []gjson.Result
	// seen holds the JSON of the items of earlier pages.
	seen map[string]bool
	// cursors holds those that were followed, as JSON.
	cursors    map[string]bool
	pages      int
	emptyPages int
	bytes      int
}

func (w *pageWalk) place() Place {
	return Place{Kind: Method, Name: string(w.method), Detail: fmt.Sprintf("page %d", w.pages)}
}

// readList follows the pages of the list whose items are under key, and returns what it could read.
func (c *checker) readList(ctx context.Context, method mcpgo.MCPMethod, key string) []gjson.Result {
	walk := pageWalk{method: method, seen: map[string]bool{}, cursors: map[string]bool{}}
	deadline := time.Now().Add(c.opts.Timeout)
	var params map[string]string
	for {
		walk.pages++
		raw, err := c.request(ctx, c.opts.Timeout, method, params)
		if err != nil {
			c.addFailure(pageFailure(&walk, err), method, err)
			return walk.items
		}
		walk.bytes += len(raw)
		page := jsontext.Fields(gjson.Parse(raw))
		if !page[key].IsArray() {
			mend := fmt.Sprintf(`Answer with {%q: [...]}, and with [] if there are none.`, key)
			c.add(fault(RuleCapability, "a result has no list of "+key, mend), walk.place())
		}
		startedOver := c.takePage(&walk, jsontext.Elements(page[key]))
		next := page["nextCursor"]
		if startedOver || !c.leadsOn(&walk, next) {
			return walk.items
		}
		if len(walk.items) >= maxItems || walk.bytes > maxListBytes || time.Now().After(deadline) {
			const mend = "Make sure that it ends. If it is only slow, raise [patchbay] connect_timeout in config.toml."
			c.add(warning(RuleIncomplete, "a list is too long to be read to its end", mend), walk.place())
			return walk.items
		}
		walk.cursors[next.Raw] = true
		params = map[string]string{"cursor": next.Raw}
	}
}

const lastPageMend = "Give each page a new cursor, and leave nextCursor out of the last. An empty string is a cursor."

func pageFailure(walk *pageWalk, err error) problem {
	code, _ := errorCode(err)
	switch {
	case walk.pages > 1:
		return fault(RulePagination, "the page that nextCursor names cannot be had", lastPageMend)
	case walk.method == mcpgo.MethodResourcesTemplatesList && code == mcpgo.METHOD_NOT_FOUND:
		// The SDKs declare resources for a server that handles only resources/list.
		const cause = "the server declares resources, and does not list templates"
		return warning(RuleCapability, cause, `Answer with {"resourceTemplates": []} if there are none.`)
	}
	return unanswered()
}

// takePage keeps the items that no earlier page had. It reports whether the page had only old ones.
func (c *checker) takePage(walk *pageWalk, page []gjson.Result) bool {
	if len(page) == 0 {
		walk.emptyPages++
		return false
	}
	walk.emptyPages = 0
	fresh := slices.DeleteFunc(slices.Clone(page), func(item gjson.Result) bool { return walk.seen[item.Raw] })
	if len(fresh) < len(page) {
		const mend = "Start each page where its cursor points, and leave nextCursor out of the last."
		c.add(fault(RulePagination, "a page repeats items of an earlier one", mend), walk.place())
	}
	for _, item := range fresh {
		walk.seen[item.Raw] = true
	}
	walk.items = append(walk.items, fresh...)
	return len(fresh) == 0
}

// leadsOn judges a page's nextCursor, and reports whether it is to be followed.
func (c *checker) leadsOn(walk *pageWalk, next gjson.Result) bool {
	if !next.Exists() {
		return false
	}
	if walk.cursors[next.Raw] || walk.emptyPages > maxEmptyPages {
		c.add(fault(RulePagination, "a list never ends", lastPageMend), walk.place())
		return false
	}
	if next.Type != gjson.String {
		const mend = "Make it a string, and leave it out of the last page. The TypeScript SDK refuses even null."
		c.add(fault(RulePagination, "nextCursor is not a string", mend), walk.place())
	}
	return next.Type == gjson.String || next.Type == gjson.Number
}
