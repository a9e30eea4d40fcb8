package check

import (
	"context"
	"net/http"
	"slices"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// These name what no server has.
const (
	unknownMethod = mcpgo.MCPMethod("patchbay/noSuchMethod")
	unknownName   = "patchbay_check_no_such_name"
	unknownURI    = "patchbay-check://no-such-resource"
)

func (c *checker) judgeHandshake() {
	server := Place{Kind: Server}
	capabilities := c.handshake.Get("capabilities")
	const mend = `Write each as in {"tools": {}}, or leave it out.`
	malformed := fault(RuleHandshake, "a capability is not an object", mend)
	if !capabilities.IsObject() {
		c.add(malformed, server.with("capabilities"))
	}
	for _, name := range []string{"tools", "prompts", "resources", "logging", "completions"} {
		if capability := capabilities.Get(name); capability.Exists() && !capability.IsObject() {
			c.add(malformed, server.with("capabilities."+name))
		}
	}
	for _, member := range []string{"serverInfo.name", "serverInfo.version"} {
		if !c.isModern() && c.handshake.Get(member).Type != gjson.String {
			const cause = "the result of initialize lacks a string that the SDKs demand"
			c.add(fault(RuleHandshake, cause, "Give serverInfo a name and a version."), server.with(member))
		}
	}
	instructions := c.handshake.Get("instructions")
	c.judgeLength(server, "instructions", instructions.Str)
	c.judgeCharacters(server, "instructions", instructions)
}

func unanswered() problem {
	const mend = "Answer the method, or take its capability out of the handshake."
	return fault(RuleCapability, "a capability is declared, and does not answer", mend)
}

// tryCapabilities makes a harmless request of each declared capability that has no list.
func (c *checker) tryCapabilities(ctx context.Context, listed lists) {
	if c.declares("completions") {
		c.tryMethod(ctx, mcpgo.MethodCompletionComplete, completionParams(listed))
	}
	if c.isModern() {
		// The methods below are gone from revision 2026-07-28.
		return
	}
	if _, err := c.request(ctx, c.briefLimit(), mcpgo.MethodPing, nil); err != nil {
		found := fault(RuleCapability, "ping, which every server must answer, fails", "Answer it with the result {}.")
		c.addFailure(found, mcpgo.MethodPing, err)
	}
	if c.declares("logging") {
		// The panel asks for this level too, so the check changes nothing there.
		c.tryMethod(ctx, mcpgo.MethodSetLogLevel, map[string]string{"level": `"info"`})
	}
	if c.declares("resources.subscribe") {
		// Leaving a real resource would end a subscription of the person's own.
		params := map[string]string{"uri": jsontext.Quote(unknownURI)}
		c.tryMethod(ctx, mcpgo.MethodResourcesSubscribe, params)
		c.tryMethod(ctx, mcpgo.MethodResourcesUnsubscribe, params)
	}
	if c.declares("tasks.list") {
		c.tryMethod(ctx, mcpgo.MethodTasksList, nil)
	}
}

// tryMethod takes any answer that shows that the server knows the method. It may well refuse the params.
func (c *checker) tryMethod(ctx context.Context, method mcpgo.MCPMethod, params map[string]string) {
	_, err := c.request(ctx, c.briefLimit(), method, params)
	code, refused := errorCode(err)
	isKnown := err == nil || (refused && code != mcpgo.METHOD_NOT_FOUND)
	if !isKnown {
		c.addFailure(unanswered(), method, err)
	}
}

// completionParams asks about the first argument that the server lists, or else about a prompt that it lacks.
func completionParams(listed lists) map[string]string {
	reference := `{"type":"ref/prompt","name":"` + unknownName + `"}`
	argument := unknownName
	for _, item := range slices.Concat(listed.prompts, listed.templates) {
		listing, named := tool.ParseListing(item)
		if !named || len(listing.Params) == 0 {
			continue
		}
		reference = `{"type":"ref/prompt","name":` + jsontext.Quote(listing.Name) + `}`
		if listing.Template {
			reference = `{"type":"ref/resource","uri":` + jsontext.Quote(listing.URI) + `}`
		}
		argument = listing.Params[0].Name
		break
	}
	return map[string]string{"ref": reference, "argument": `{"name":` + jsontext.Quote(argument) + `,"value":""}`}
}

// tryUnknownTool takes any JSON-RPC error, which is what the protocol asks for. It also takes a result with isError,
// which is what the TypeScript and Python SDKs give.
func (c *checker) tryUnknownTool(ctx context.Context, tools []gjson.Result) {
	if len(tools) == 0 && !c.declares("tools") {
		return
	}
	name := unknownName
	for slices.ContainsFunc(tools, func(item gjson.Result) bool { return item.Get("name").Str == name }) {
		name = tool.Alias(c.opts.Server, name, unknownName)
	}
	raw, err := c.within(ctx, c.briefLimit(), func(ctx context.Context) (string, error) {
		return c.conn.CallTool(ctx, tool.Definition{Name: name}, "{}")
	})
	if _, refused := errorCode(err); refused || tool.ParseResult(raw).IsError {
		return
	}
	const mend = "Answer with the JSON-RPC error -32602, and go on serving."
	if err != nil {
		found := fault(RuleUnknownTool, "a call of an unknown tool gets no JSON-RPC answer", mend)
		c.addFailure(found, mcpgo.MethodToolsCall, err)
		return
	}
	place := Place{Kind: Method, Name: string(mcpgo.MethodToolsCall), Detail: raw}
	c.add(fault(RuleUnknownTool, "a call of an unknown tool succeeds", mend), place)
}

func (c *checker) tryUnknownMethod(ctx context.Context) {
	const mend = "Answer with the JSON-RPC error -32601, and go on serving. Clients try newer methods on every server."
	raw, err := c.request(ctx, c.briefLimit(), unknownMethod, nil)
	if err == nil {
		place := Place{Kind: Method, Name: string(unknownMethod), Detail: raw}
		c.add(fault(RuleUnknownMethod, "an unknown method gets a result", mend), place)
		return
	}
	found := fault(RuleUnknownMethod, "an unknown method gets no JSON-RPC answer", mend)
	switch code, refused := errorCode(err); {
	case code == mcpgo.METHOD_NOT_FOUND:
		return
	case code == mcpgo.INVALID_PARAMS:
		const excuse = "Version 1 of the Python SDK does so by itself. In code of your own, answer with -32601."
		found = warning(RuleUnknownMethod, "an unknown method gets the error -32602, and not -32601", excuse)
	case refused:
		found.cause = "an unknown method gets the wrong error"
	case httpStatus(err) == http.StatusBadRequest:
		// The protocol lets a server refuse over HTTP a message that it cannot accept.
		found = warning(RuleUnknownMethod, "an unknown method gets HTTP 400, with no JSON-RPC error", mend)
	}
	c.addFailure(found, unknownMethod, err)
}
