package gateway

import (
	"context"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

func (g *Gateway) listPrompts(ctx context.Context, _ *exchange) reply {
	return listReply("prompts", g.refreshPrompts(ctx))
}

// refreshPrompts asks every server for its prompts, and names them as tools are named. It returns each as JSON.
func (g *Gateway) refreshPrompts(ctx context.Context) []string {
	current := g.catalogs.forList(ctx)
	namer := current.snapshot.Namer(nil)
	byAlias := map[string]route{}
	var items []string
	for _, prompt := range g.prompts.gather(ctx, clientOf(ctx), current.promptServers) {
		aliases := namer.Names(prompt.server, []tool.Definition{{Name: prompt.Name}})
		alias := aliases[0]
		byAlias[alias] = prompt
		if item := conform.Prompt(prompt.Raw, alias); item.JSON != "" {
			items = append(items, item.JSON)
		}
	}
	g.routes.setPrompts(byAlias)
	return items
}

// findPrompt asks the servers again if the alias was not in the last list.
func (g *Gateway) findPrompt(ctx context.Context, alias string) (route, error) {
	if prompt, found := g.routes.prompt(alias); found {
		return prompt, nil
	}
	if err := g.awaitOwner(ctx, alias); err != nil {
		return route{}, err
	}
	g.refreshPrompts(ctx)
	if prompt, found := g.routes.prompt(alias); found {
		return prompt, nil
	}
	return route{}, refuse(mcpgo.INVALID_PARAMS, "there is no prompt %q", alias)
}

func (g *Gateway) getPrompt(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	prompt, err := g.findPrompt(ctx, ex.params["name"].Str)
	if err != nil {
		return failureReply(err)
	}
	arguments := stringValues(ex.params["arguments"])
	result, err := g.hub.Prompt(ctx, caller, prompt.server, prompt.Name, arguments)
	if err != nil {
		return failureReply(err)
	}
	return reply{result: relayFrom(ctx, prompt.server).PromptResult(result.Raw)}
}

// complete suggests values for one argument of a prompt or of a resource template.
func (g *Gateway) complete(ctx context.Context, ex *exchange, caller mcp.Caller) reply {
	target, err := g.findReference(ctx, ex.params["ref"])
	if err != nil {
		return failureReply(err)
	}
	name, values := argumentToComplete(ex)
	suggestions, err := g.hub.Complete(ctx, caller, target.server, target.Listing, name, values)
	if err != nil {
		return failureReply(err)
	}
	return reply{result: conform.Completion(suggestions.Raw)}
}

// argumentToComplete returns the argument's name, and the values of all arguments so far.
func argumentToComplete(ex *exchange) (string, map[string]string) {
	argument := ex.params["argument"]
	name := argument.Get("name").Str
	values := stringValues(ex.params["context"].Get("arguments"))
	values[name] = argument.Get("value").Str
	return name, values
}

func isPromptReference(reference gjson.Result) bool {
	return reference.Get("type").Str == "ref/prompt"
}

// findReference finds the prompt or the resource template that a completion is for.
func (g *Gateway) findReference(ctx context.Context, reference gjson.Result) (route, error) {
	if isPromptReference(reference) {
		return g.findPrompt(ctx, reference.Get("name").Str)
	}
	template, err := g.findResource(ctx, reference.Get("uri").Str)
	template.Template = true
	return template, err
}

// stringValues returns the members of a JSON object, with each value as text.
func stringValues(object gjson.Result) map[string]string {
	values := map[string]string{}
	for name, value := range jsontext.Members(object) {
		values[name] = jsontext.Plain(value)
	}
	return values
}
