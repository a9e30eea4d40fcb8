package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

// fetchFunc gets one resource or one prompt from a server that is connected.
type fetchFunc func(ctx context.Context, hub *mcp.Hub, request fetchRequest) (tool.Result, error)

type fetchRequest struct {
	server string
	// name is a resource's URI or a prompt's name.
	name   string
	values map[string]string
}

type fetchOptions struct {
	fetch    fetchFunc
	breaches func(tool.Result) []string
	server   string
	name     string
	pairs    []string
	json     bool
	output   outputFolder
}

func newReadCommand(a *app) *cobra.Command {
	const summary = "Read a resource, or fill in a template and read that"
	opts := &fetchOptions{fetch: fetchResource, breaches: conform.ReadBreaches}
	command := newFetchCommand(a, "read SERVER URI [key=value...]", summary, opts)
	opts.output.register(command, "save the contents as new files in this `folder`, in place of printing them")
	return command
}

func newPromptCommand(a *app) *cobra.Command {
	opts := &fetchOptions{fetch: fetchPrompt, breaches: conform.PromptBreaches}
	return newFetchCommand(a, "prompt SERVER NAME [key=value...]", "Get a prompt", opts)
}

func newFetchCommand(a *app, use, summary string, opts *fetchOptions) *cobra.Command {
	command := &cobra.Command{
		Use:               use,
		Short:             summary,
		Args:              takes(2, unlimited),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.server = args[0]
			opts.name = args[1]
			opts.pairs = args[2:]
			return runFetch(ctx, a.console, work, work.Hub, *opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

// runFetch starts one server, and prints what it gets from there.
func runFetch(ctx context.Context, console *console, servers starter, hub *mcp.Hub, opts fetchOptions) error {
	values, err := parseKeyValues(opts.pairs)
	if err != nil {
		return err
	}
	if err := opts.output.prepare(); err != nil {
		return err
	}
	if _, err := servers.Connect(ctx, opts.server); err != nil {
		return err
	}
	result, err := opts.fetch(ctx, hub, fetchRequest{server: opts.server, name: opts.name, values: values})
	if err != nil {
		return err
	}
	for _, breach := range opts.breaches(result) {
		console.warn("warning: %s: %s", opts.name, breach)
	}
	if err := opts.output.save(console, "resource", result.Content); err != nil {
		return err
	}
	if opts.output.isGiven() && !opts.json {
		return nil
	}
	if opts.json || !isSingleResource(result) || console.stdoutIsTerminal() {
		return printResult(console, result, opts.json)
	}

	// A single resource goes into a pipe as its own bytes, so that a redirect saves it.
	data, err := result.Content[0].Bytes()
	if err != nil {
		return fmt.Errorf("the resource is not valid base64: %w", err)
	}
	return console.result(string(data))
}

// isSingleResource does not count a resource inside a prompt's message, which has a role.
func isSingleResource(result tool.Result) bool {
	return len(result.Content) == 1 && result.Content[0].URI != "" && result.Content[0].Role == ""
}

func fetchResource(ctx context.Context, hub *mcp.Hub, request fetchRequest) (tool.Result, error) {
	uri := request.name
	if len(request.values) > 0 {
		filled, err := tool.FillTemplate(uri, request.values)
		if err != nil {
			return tool.Result{}, usageError{err}
		}
		uri = filled
	}
	return hub.Read(ctx, commandCaller(), request.server, uri)
}

func fetchPrompt(ctx context.Context, hub *mcp.Hub, request fetchRequest) (tool.Result, error) {
	return hub.Prompt(ctx, commandCaller(), request.server, request.name, request.values)
}
