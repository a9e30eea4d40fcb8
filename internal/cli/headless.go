package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"patchbay/internal/agent"
	"patchbay/internal/agent/assembly"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/text/shellwords"
	"patchbay/internal/workspace"
)

// headlessRun is one run of `patchbay -n`, which answers a prompt with no panel.
type headlessRun struct {
	console *console
	events  *eventPrinter
	opts    rootOptions
	flags   globalFlags
}

func runHeadless(ctx context.Context, a *app, opts rootOptions) error {
	if opts.timeout > 0 {
		timedOut := fmt.Errorf("the run timed out after %s", opts.timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, opts.timeout, timedOut)
		defer cancel()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	events := &eventPrinter{console: a.console, enabled: opts.json, stop: stop}
	run := headlessRun{console: a.console, events: events, opts: opts, flags: a.flags}
	err := assembleAndAnswer(ctx, a, run)
	if needsReport(err) {
		events.print(event{Type: eventError, Error: a.secrets.String(err.Error())})
		return err
	}
	if events.err != nil {
		return events.err
	}
	return err
}

func assembleAndAnswer(ctx context.Context, a *app, run headlessRun) error {
	work, err := a.openWorkspace(workspace.Options{})
	if err != nil {
		return err
	}
	defer work.Close()
	assembled, err := assembly.New(ctx, assembly.Options{
		Workspace: work,
		Kind:      assembly.Personal,
		Headless:  true,
		Folder:    a.folder,
		Model:     run.opts.model,
	})
	if err != nil {
		return err
	}
	defer func() {
		// The servers stop while the store closes.
		go work.Hub.Close()
		assembled.Close()
	}()
	assembled.Agent.Policy.Commands = run.opts.commands

	request, err := run.newRequest(ctx, assembled)
	if err != nil {
		return err
	}
	if err := run.startServers(ctx, serversOf(work), assembled.Agent); err != nil {
		return err
	}
	return run.answer(ctx, assembled.Agent, request)
}

// newRequest does all that can fail without a server, so that such a fault starts none.
func (r headlessRun) newRequest(ctx context.Context, assembled *assembly.Assembly) (agent.Request, error) {
	input, err := r.readInput(ctx)
	if err != nil {
		return agent.Request{}, err
	}
	if err := assembled.CheckModel(); err != nil {
		return agent.Request{}, err
	}
	thread, err := r.opts.threadToResume(ctx, assembled.Agent)
	if err != nil {
		return agent.Request{}, err
	}
	return agent.Request{
		Thread:   thread,
		Input:    input,
		Mode:     agent.Headless,
		Allow:    r.opts.allow,
		Context:  r.opts.context,
		MaxTurns: r.opts.maxTurns,
		Emit:     r.events.report,
	}, nil
}

// readInput returns the prompt, with piped input attached. A thread that is resumed needs neither.
func (r headlessRun) readInput(ctx context.Context) ([]llm.Message, error) {
	message := llm.Message{Role: llm.User, Text: r.opts.prompt}
	if !r.console.stdinIsTerminal() {
		piped, err := r.console.readForModel(ctx)
		if err != nil {
			return nil, err
		}
		message.Attached = piped
	}
	if strings.TrimSpace(message.Content()) != "" {
		return []llm.Message{message}, nil
	}
	if r.opts.resume == "" {
		return nil, usagef("-n needs a prompt, or piped input")
	}
	return nil, nil
}

func (r headlessRun) startServers(ctx context.Context, servers serverSet, assistant *agent.Agent) error {
	servers.Start()
	// The store opens while the servers start.
	if _, err := assistant.Store(); err != nil {
		return err
	}
	snapshot, err := servers.settle(ctx)
	if err != nil {
		return err
	}
	if !r.opts.quiet {
		reportAgentServers(r.console, snapshot)
	}
	return checkRequired(snapshot, r.opts.require)
}

func (r headlessRun) answer(ctx context.Context, assistant *agent.Agent, request agent.Request) error {
	run, err := assistant.Begin(ctx, request)
	if err != nil {
		return err
	}
	r.events.print(event{Type: eventThread, Thread: run.Thread})
	outcome, err := run.Finish(ctx)
	if err != nil {
		return err
	}
	if outcome.Waiting != nil {
		return r.reportInterrupt(run.Thread, outcome.Waiting)
	}
	if err := checkAnswer(outcome.Answer, run.State.Messages); err != nil {
		return err
	}
	if r.opts.json {
		r.events.print(event{Type: eventDone, Thread: run.Thread, Text: outcome.Answer, Usage: outcome.Usage})
		return nil
	}
	return r.console.result(endLine(outcome.Answer))
}

// reportInterrupt says which calls wait for a person, and prints the thread's id for a script to keep.
func (r headlessRun) reportInterrupt(thread string, plan *threads.Plan) error {
	r.events.print(event{Type: eventInterrupt, Thread: thread})
	for _, call := range plan.Asks() {
		r.console.warn("A person must decide on %s: %s.", call.Name, cmp.Or(call.Reason, "it is not read-only"))
	}
	r.console.warn("The run is saved. Decide in the panel: %s", r.resumeCommand(thread))
	if !r.opts.json {
		if err := r.console.say("%s", thread); err != nil {
			return err
		}
	}
	return exitInterrupted
}

// resumeCommand returns the command line that goes on with a thread. It repeats the flags that decide which tools
// and which model a run has.
func (r headlessRun) resumeCommand(thread string) string {
	flags := []flagValue{
		{name: "--agent", value: r.flags.agentDir},
		{name: "--mcp-config", value: r.flags.configPath},
		{name: "-M", value: r.opts.model},
		{name: "-r", value: thread},
	}
	words := []string{"patchbay"}
	for _, flag := range flags {
		if flag.value != "" {
			words = append(words, flag.name, flag.value)
		}
	}
	return shellwords.Join(words)
}
