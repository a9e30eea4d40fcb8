package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

type callOptions struct {
	server string
	tool   string
	// words is the rest of the command line, which gives the tool's arguments.
	words   []string
	json    bool
	verbose bool
	// timeout is zero without --timeout.
	timeout time.Duration
	output  outputFolder
}

func newCallCommand(a *app) *cobra.Command {
	var opts callOptions
	command := &cobra.Command{
		Use:   "call SERVER TOOL [key=value... | JSON | -]",
		Short: "Start one server and call a tool",
		Long: "Start one server and call a tool.\n\n" +
			"Each key=value is typed by the tool's schema; repeat the key of an array.\n" +
			"Or give all the arguments as one JSON object, or - to read that from stdin.\n" +
			"`patchbay mcp tools SERVER TOOL` explains them.",
		Example: "  patchbay mcp call fs read_text_file path=README.md head=5\n" +
			"  patchbay mcp call fs read_media_file path=logo.png --output pictures\n" +
			`  echo '{"path": "."}' | patchbay mcp call fs list_directory -`,
		Args:              takes(2, unlimited),
		ValidArgsFunction: a.completeCall,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.server = args[0]
			opts.tool = args[1]
			opts.words = args[2:]
			run := callRun{console: a.console, servers: work, hub: work.Hub, opts: opts}
			return run.run(ctx)
		}),
	}
	opts.register(command)
	adviseOnUnknownFlag(command, "A tool's arguments are written as key=value")
	return command
}

func (o *callOptions) register(command *cobra.Command) {
	addJSONFlag(command, &o.json)
	o.output.register(command, "save images, audio and blobs as new files in this `folder`")
	flags := command.Flags()
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print the traffic and the server's log on stderr")
	flags.Func("timeout", "give up after this `time`, in seconds or as 5m", func(text string) error {
		timeout, err := parseDuration(text)
		o.timeout = timeout
		return err
	})
}

// callRun is one run of `patchbay mcp call`.
type callRun struct {
	console *console
	servers starter
	hub     *mcp.Hub
	opts    callOptions
}

func (r callRun) run(ctx context.Context) error {
	arguments, err := readJSONArguments(ctx, r.console, r.opts.words)
	if err != nil {
		return err
	}
	if err := r.opts.output.prepare(); err != nil {
		return err
	}
	result, err := r.observe(ctx, arguments)
	if refusal, refused := errors.AsType[*link.RPCError](err); refused && r.opts.json {
		line := sanitize.JSON(`{"error":` + refusal.Raw + "}\n")
		if writeErr := r.console.result(line); writeErr != nil {
			return writeErr
		}
	}
	if err != nil {
		return err
	}
	// The files come first, since a closed pipe on stdout ends the process.
	saveErr := r.opts.output.save(r.console, r.opts.tool, binaryContents(result))
	printErr := printResult(r.console, result, r.opts.json)
	if saveErr != nil {
		return saveErr
	}
	return printErr
}

// observe makes the call, and shows what the server does: all of it with --verbose, and else its log if it fails.
func (r callRun) observe(ctx context.Context, arguments string) (tool.Result, error) {
	if r.opts.verbose {
		trace := startTrace(r.console, r.hub, r.opts.server)
		defer trace.stop()
	}
	result, err := r.connectAndCall(ctx, arguments)
	_, isUsage := errors.AsType[usageError](err)
	failed := err != nil || result.IsError
	if !failed || isUsage || ctx.Err() != nil {
		return result, err
	}
	awaitQuiet(r.hub)
	if !r.opts.verbose {
		showServerLog(r.console, r.hub.Log(r.opts.server), err)
	}
	return result, err
}

func (r callRun) connectAndCall(ctx context.Context, arguments string) (tool.Result, error) {
	timedOut := fmt.Errorf("timed out after %s", r.opts.timeout)
	if r.opts.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.opts.timeout, timedOut)
		defer cancel()
	}
	server, err := r.servers.Connect(ctx, r.opts.server)
	if err != nil {
		r.recordUnsent(ctx)
	}
	if errors.Is(err, timedOut) {
		return tool.Result{}, fmt.Errorf("%w, before the server had connected. The tool was not called", err)
	}
	if err != nil {
		return tool.Result{}, err
	}
	warnOfServer(r.console, server.Name, server.SharingNotices())
	result, err := r.call(ctx, server, arguments)
	if errors.Is(err, timedOut) {
		return result, fmt.Errorf("%w. The call was cancelled, but the server may still have done the work", err)
	}
	return result, err
}

func (r callRun) recordUnsent(ctx context.Context) {
	r.hub.RecordUnsent(ctx, commandCaller(), r.opts.server, r.opts.tool)
}

func (r callRun) call(ctx context.Context, server *workspace.Server, arguments string) (tool.Result, error) {
	definition, err := server.FindTool(r.opts.tool)
	if err != nil {
		r.recordUnsent(ctx)
		return tool.Result{}, err
	}
	// Pairs take their types from the tool's schema, so they cannot be read until the server has connected.
	if arguments == "" {
		arguments, err = tool.ArgumentsFromPairs(definition.Schema, r.opts.words)
		if err != nil {
			r.recordUnsent(ctx)
			return tool.Result{}, usageError{err}
		}
	}
	warnOfUnknownKeys(r.console, definition, arguments)

	caller := commandCaller()
	// The entry's limit must not end the call before --timeout does.
	caller.Timeout = r.opts.timeout
	progress := showProgress(r.console)
	// A trace has the progress among its lines.
	caller.Progress = func(tool.Progress) {}
	if !r.opts.verbose {
		caller.Progress = progress.report
	}
	result, err := r.hub.Call(ctx, caller, server.Name, definition.Name, arguments)
	progress.erase()
	// Wrong arguments are sent all the same, since a server's author wants to see how they are refused.
	if _, refused := errors.AsType[*link.RPCError](err); refused || result.IsError {
		if mismatch := tool.Validate(definition.Schema, arguments); mismatch != nil {
			r.console.warn("warning: the arguments do not fit the tool's schema: %s", mismatch)
		}
	}
	if err != nil {
		return result, err
	}
	for _, breach := range conform.ResultBreaches(conform.Revision(server.Info.Protocol), definition, result) {
		r.console.warn("warning: %s: %s", definition.Name, breach)
	}
	return result, nil
}

// readJSONArguments returns the JSON object that words give, or "" if they are key=value pairs.
func readJSONArguments(ctx context.Context, console *console, words []string) (string, error) {
	isJSON := len(words) == 1 && (words[0] == "-" || startsLikeJSON(words[0]))
	if !isJSON {
		return "", checkPairs(words)
	}
	arguments := words[0]
	if arguments == "-" {
		piped, err := console.readText(ctx)
		if err != nil {
			return "", err
		}
		arguments = piped
	}
	if err := tool.CheckObject(arguments); err != nil {
		return "", usageError{err}
	}
	return arguments, nil
}

// startsLikeJSON counts an array too, so that the person is told that an object is needed.
func startsLikeJSON(word string) bool {
	word = strings.TrimSpace(word)
	return strings.HasPrefix(word, "{") || strings.HasPrefix(word, "[")
}

func checkPairs(words []string) error {
	for _, word := range words {
		if !isKeyValue(word) {
			return usagef("%q is neither key=value nor the only argument, a JSON object", word)
		}
	}
	return nil
}

// warnOfUnknownKeys only warns, since many servers take more than their schema says.
func warnOfUnknownKeys(console *console, definition tool.Definition, arguments string) {
	var known []string
	for _, param := range tool.Params(definition.Schema) {
		known = append(known, param.Name)
	}
	if len(known) == 0 {
		return
	}
	for key := range jsontext.Members(gjson.Parse(arguments)) {
		if !slices.Contains(known, key) {
			console.warn("warning: %s has no parameter %q; it has %s", definition.Name, key, strings.Join(known, ", "))
		}
	}
}

// printResult prints what a server gave, and fails if the server says that the tool did.
func printResult(console *console, result tool.Result, asJSON bool) error {
	var err error
	switch {
	case asJSON:
		err = console.result(sanitize.JSON(result.Raw) + "\n")
	case result.IsError:
		console.warn("The tool failed: %s", result)
	default:
		err = console.result(endLine(result.String()))
	}
	if err != nil {
		return err
	}
	if result.IsError {
		return exitFailure
	}
	return nil
}
