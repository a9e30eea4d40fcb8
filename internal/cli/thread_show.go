package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/agent/folder"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

type threadShowOptions struct {
	id    string
	store string
	json  bool
	// learnSecrets tells the console's redactor of the secrets that could be in a thread.
	learnSecrets func(threads.Thread) error
}

func newThreadShowCommand(a *app) *cobra.Command {
	var opts threadShowOptions
	run := func(ctx context.Context, home settings.Home, store *threads.Store, args []string) error {
		opts.id = args[0]
		opts.learnSecrets = func(thread threads.Thread) error { return a.learnSecretsOf(home, thread) }
		return runThreadShow(ctx, a.console, store, opts)
	}
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Print a thread",
		Args:  takes(1, 1),
		RunE:  a.withStore(&opts.store, run),
	}
	addJSONFlag(command, &opts.json)
	addStoreFlag(command, &opts.store)
	return command
}

func runThreadShow(ctx context.Context, console *console, store *threads.Store, opts threadShowOptions) error {
	thread, err := store.Find(ctx, opts.id)
	if err != nil {
		return err
	}
	state, err := store.Load(ctx, thread.ID)
	if err != nil {
		return err
	}
	if err := opts.learnSecrets(thread); err != nil {
		return err
	}
	messages := maskedMessages(state, console.secrets)
	if total := state.NextMessageNumber(); total > len(messages) {
		console.warn("This is the thread's latest branch, with %d of its %d messages.", len(messages), total)
	}
	if !opts.json {
		return console.result(transcript(messages, state.Waiting()))
	}
	report := newThreadReport(thread)
	report.Title = console.secrets.String(report.Title)
	report.Messages = messages
	return printJSON(console, report)
}

// learnSecretsOf adds the secrets that a run of the thread would know of now. It starts nothing.
func (a *app) learnSecretsOf(home settings.Home, thread threads.Thread) error {
	if err := a.loadFolder(); err != nil {
		return err
	}
	agentFolder := a.folder
	if agentFolder == nil && filepath.IsAbs(thread.Agent) {
		// A thread is shown even if its agent's folder is gone.
		agentFolder, _ = folder.Load(thread.Agent)
	}
	if agentFolder == nil {
		agentFolder = &folder.Folder{}
	}
	current := home.ReadSettings()
	agentFolder.MaskSecrets(current, a.secrets)

	sources := config.NewSources(home, cmp.Or(thread.Project, home.UserDir), "", false)
	if a.flags.configPath != "" {
		// The path starts in the working directory, not in the thread's project. Open reports a missing file.
		sources.Explicit, _ = filepath.Abs(settings.ExpandTilde(a.flags.configPath, home.UserDir))
	}
	work, err := workspace.Open(workspace.Options{
		Sources:      sources,
		Secrets:      a.secrets,
		TrustProject: a.flags.trustProject,
	})
	if err != nil {
		return err
	}
	defer work.Close()
	for _, server := range work.Snapshot().Servers {
		// For a server that may start, Launch learns the secrets in its envFile.
		_, _ = work.Launch(server.Name)
		server.Entry.MaskLiterals(a.secrets)
		for _, reference := range server.Entry.References() {
			a.secrets.Add(reference.Variable, current.Env.Get(reference.Variable))
		}
	}
	return nil
}

// maskedMessages masks more than a run does. A run must leave the person's own words and the provider's signed
// blocks as they are.
func maskedMessages(state *threads.State, secrets *redact.Redactor) []llm.Message {
	messages := state.Masked(secrets.String).Messages
	for i := range messages {
		message := &messages[i]
		message.Text = secrets.String(message.Text)
		message.Native = slices.Clone(message.Native)
		for j, block := range message.Native {
			message.Native[j] = secrets.String(block)
		}
	}
	return messages
}

func transcript(messages []llm.Message, waiting *threads.Plan) string {
	var text strings.Builder
	for _, message := range messages {
		if content := message.Content(); content != "" {
			fmt.Fprintf(&text, "%s: %s\n", message.Role, content)
		}
		if threads.BrokeOff(message) {
			text.WriteString("[the answer broke off here]\n")
		}
		for _, call := range message.Calls {
			fmt.Fprintf(&text, "call: %s %s\n", call.Name, call.Arguments)
		}
	}
	for _, call := range waiting.Asks() {
		fmt.Fprintf(&text, "waiting for approval: %s\n", call.Name)
	}
	return text.String()
}
