package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"patchbay/internal/text/sanitize"
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/ui"
	"patchbay/ui/views"
)

// These bound the parameters that are listed.
const (
	maxNestedParams = 2000
	maxParamDepth   = 16
)

// explainOptions is for `mcp tools SERVER TOOL`.
type explainOptions struct {
	server string
	tool   string
	json   bool
	flags  globalFlags
}

// toolExplanation is all that is known of one tool.
type toolExplanation struct {
	toolReport
	Title      string         `json:"title,omitempty"`
	Parameters []tool.Outline `json:"parameters"`
	Returns    []tool.Outline `json:"returns,omitempty"`
	// Example is empty if the tool's name cannot be written on a command line.
	Example          string          `json:"example,omitempty"`
	ExampleArguments json.RawMessage `json:"exampleArguments"`
}

func runExplain(ctx context.Context, console *console, servers starter, opts explainOptions) error {
	server, err := servers.Connect(ctx, opts.server)
	if err != nil {
		return err
	}
	definition, err := server.FindTool(opts.tool)
	if err != nil {
		return err
	}
	explanation := explainTool(console, server, definition, opts.flags)
	if opts.json {
		return printJSON(console, explanation)
	}
	if err := console.say("%s", describeTool(definition, explanation)); err != nil {
		return err
	}
	return printExample(console, definition, explanation)
}

func explainTool(
	console *console, server *workspace.Server, definition tool.Definition, flags globalFlags,
) toolExplanation {
	arguments := exampleArguments(definition.Schema)
	explanation := toolExplanation{
		toolReport:       newToolReport(server, definition),
		Title:            definition.Title,
		Parameters:       neverNil(describeParams(definition.Schema)),
		ExampleArguments: json.RawMessage(arguments),
	}
	if definition.OutputSchema != "" {
		explanation.Returns = describeParams(definition.OutputSchema)
	}
	if words, ok := exampleWords(console.secrets, definition, arguments); ok {
		explanation.Example = exampleCommand(server, flags, words)
	}
	return explanation
}

func describeParams(schema string) []tool.Outline {
	return tool.ShapeOf(schema).Outlines(tool.OutlineLimits{Depth: maxParamDepth, Nested: maxNestedParams})
}

// describeTool indents all of the server's text, so that none of it can pass for a heading.
func describeTool(definition tool.Definition, explanation toolExplanation) string {
	var text outline
	// A claim that the person has not accepted does not count.
	definition.ReadOnly = explanation.ReadOnly
	effect := ui.Line{views.Effect(definition)}
	text.add(0, fmt.Sprintf("%s  (%s, %s tokens)", definition.Name, effect, ui.Tokens(definition.Tokens())))
	text.paragraph(1, definition.Title)
	text.paragraph(1, definition.Description)

	text.heading("Parameters")
	if len(explanation.Parameters) == 0 {
		text.add(1, "None are listed.")
	}
	text.params(1, explanation.Parameters)
	if len(explanation.Returns) > 0 {
		text.heading("Returns")
		text.params(1, explanation.Returns)
	}
	text.heading("Example")
	return strings.Join(text.lines, "\n")
}

func printExample(console *console, definition tool.Definition, explanation toolExplanation) error {
	if explanation.Example == "" {
		return console.say("  There is none, since the tool's name is not safe to paste. Call it from the panel.")
	}
	// Its words were masked before they were quoted. To mask the whole line could take a quote away.
	if err := console.write("  " + sanitize.Line(explanation.Example) + "\n"); err != nil {
		return err
	}
	if err := tool.Validate(definition.Schema, string(explanation.ExampleArguments)); err != nil {
		console.warn("The example needs values of your own: %s", ui.Brief(err.Error()))
	}
	return nil
}

// outline is indented text.
type outline struct{ lines []string }

func (o *outline) add(depth int, line string) {
	o.lines = append(o.lines, strings.TrimRight(strings.Repeat("  ", depth)+strings.ReplaceAll(line, "\n", " "), " "))
}

func (o *outline) heading(text string) { o.lines = append(o.lines, "", text) }

func (o *outline) paragraph(depth int, text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		o.add(depth, strings.TrimRight(line, "\r\n"))
	}
}

func (o *outline) params(depth int, params []tool.Outline) {
	for _, param := range params {
		o.add(depth, param.Name+"  ("+strings.Join(paramFacts(param), ", ")+")")
		o.paragraph(depth+2, param.Description)
		if len(param.Values) > 0 {
			o.add(depth+2, "Values: "+joinValues(param.Values))
		}
		o.params(depth+1, param.Fields)
		if len(param.OneOf) > 0 {
			o.add(depth+1, "One of:")
			o.params(depth+2, param.OneOf)
		}
	}
}

func paramFacts(param tool.Outline) []string {
	var facts []string
	for _, fact := range param.Facts() {
		facts = append(facts, ui.Brief(fact))
	}
	if param.Recursive {
		facts = append(facts, "recursive")
	}
	if param.Truncated {
		facts = append(facts, "the rest is in the schema, which --json prints")
	}
	return facts
}

func joinValues(values []json.RawMessage) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
