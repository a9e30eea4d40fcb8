// Package tools describes what an agent can call. A Tool is a definition together with the functions that inspect and
// run a call, and a Set is all the tools of one moment. This package makes the tools of MCP servers, execute and
// search_tools. The packages files and folder make the file tools and the tools that a team writes.
package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"patchbay/internal/agent/cmdline"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// Tool is something that a model can call.
type Tool struct {
	llm.Tool
	// Server is the MCP server that has the tool, and Bare is that server's name for it.
	// Both are empty for any other tool.
	Server, Bare         string
	ReadOnly, Idempotent bool
	// Identity returns text that changes with the definition. It is nil for a tool that may never be allowed always.
	Identity func() string
	// Drift is how an MCP tool differs from what the person last accepted, or nil.
	Drift *trust.Drift
	// Lapsed means that the person allowed the tool always, when it had another identity.
	Lapsed bool
	// POSIXShell means that the tool gives its argument "command" to bash or sh, so that patterns can judge a call.
	POSIXShell bool
	// SavedCommands returns the patterns that the person has allowed for good. It is nil where none may be.
	SavedCommands func() []cmdline.Pattern
	// Project returns the project in which its commands run. It is nil if they run in a sandbox.
	Project func() *cmdline.Project
	// Inspect says what a call would touch, without touching it. It may be nil.
	Inspect func(ctx context.Context, arguments string) Effect
	Run     func(context.Context, Call) Result
	// RecordUnsent notes a call that was not let run. It is nil for a tool whose calls are not recorded.
	RecordUnsent func(context.Context)
}

// Call is one use of a tool.
type Call struct {
	ID, Thread string
	// Arguments is a JSON object.
	Arguments string
	// Context holds the run's values, which are never shown to the model.
	Context map[string]string
	// Output takes what a command prints, unmasked, and Progress takes a server's reports, while the call runs.
	// Both are nil if nobody watches.
	Output   io.Writer
	Progress func(tool.Progress)
}

// Effect is what the rules make of one call.
type Effect struct {
	// Denied says why the call may not run, or is "".
	Denied string
	// Interrupt says why a permission asks a person about the call, or is "".
	Interrupt string
	// Protected says why the call touches something sensitive, or is "".
	Protected string
	// EvenInYolo means that Protected needs a person in yolo mode too.
	EvenInYolo bool
	// Diff shows the change that the call would make to a file.
	Diff string
}

// AskReason returns the reason why a person is needed, or "".
func (e Effect) AskReason() string { return cmp.Or(e.Interrupt, e.Protected) }

// Result is what the model is told of a call.
type Result struct {
	Text   string
	Images []llm.Image
	Failed bool
	// Cause is set for a failure that is not the tool's own.
	Cause fault.Cause
	// Loaded names the tools that the model has just been given.
	Loaded []string
	// Relisted means that the tool's server has listed its tools anew, and may have more of them.
	Relisted bool
}

// Failure returns a result that says what went wrong.
func Failure(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), Failed: true}
}
