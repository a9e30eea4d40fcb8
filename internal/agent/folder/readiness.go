package folder

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
)

// KeyOnlyWarning is said wherever an API key is the only identity.
const KeyOnlyWarning = "The API key says who may call, and does not separate end users."

// Advice lists what deserves a second look before the agent goes live.
func (f *Folder) Advice() []string {
	advice := f.unmatchedInterrupts()
	for _, file := range f.Connectors {
		for _, connector := range file.Entries {
			advice = append(advice, f.connectorAdvice(connector)...)
		}
	}
	return slices.Concat(advice, f.approvalAdvice(), f.isolationAdvice())
}

// unmatchedInterrupts warns of [interrupt_on] entries that match no tool. With connectors, only a run can tell.
func (f *Folder) unmatchedInterrupts() []string {
	if len(f.Connectors) > 0 {
		return nil
	}
	var set tools.Set
	for _, authored := range f.Tools {
		set.Own = append(set.Own, toolNamed(authored.Name))
	}
	return agent.Policy{InterruptOn: f.Interrupts}.Unmatched(set)
}

func (f *Folder) connectorAdvice(connector config.Entry) []string {
	var advice []string
	if connector.Filter.Include == nil {
		advice = append(advice, "The connector "+connector.Name+" has no allowlist, "+
			"so it offers whatever tools its server adds. Set include_tools.")
	}
	if connector.CallTimeout == 0 {
		advice = append(advice, "The connector "+connector.Name+" has no timeout of its own. Set default_tool_timeout.")
	}
	// The name "*" finds a rule that covers all of the connector's tools.
	for _, bare := range slices.Concat(connector.Filter.Include, []string{"*"}) {
		name := *connector.Prefix + bare
		if f.runsUnasked(tools.Tool{Tool: llm.Tool{Name: name}, Server: connector.Name, Bare: bare}) {
			advice = append(advice, name+" needs no approval. Make sure that it has no side effects.")
		}
	}
	return advice
}

// approvalAdvice names the built-in and authored tools that have side effects, and that may run without asking.
func (f *Folder) approvalAdvice() []string {
	var advice []string
	writers := []string{tools.WriteFile, tools.EditFile, tools.Execute}
	for _, authored := range f.Tools {
		if authored.ReadOnly {
			continue
		}
		writers = append(writers, authored.Name)
		if _, listed := f.interruptFor(toolNamed(authored.Name)); !listed {
			advice = append(advice, authored.Name+" has side effects and no approval rule, "+
				"so the mode decides whether it asks. Write "+authored.Name+" = true under [interrupt_on].")
		}
	}
	for _, name := range writers {
		if f.runsUnasked(toolNamed(name)) {
			advice = append(advice, name+" has side effects and runs with no approval.")
		}
	}
	return advice
}

// isolationAdvice says what the agent's threads and users share, with each other and with the host.
func (f *Folder) isolationAdvice() []string {
	var advice []string
	if f.Sandbox == nil {
		advice = append(advice, "There is no sandbox, so in the panel and with -n, execute runs on the host. "+
			"Over HTTP there is no execute. Add sandbox/ to confine it.")
	}
	if f.sharesSandbox() {
		advice = append(advice, `The sandbox is shared: every thread sees the others' files. Prefer scope = "thread".`)
	}
	if f.Memory != nil {
		advice = append(advice, "Memory is shared: what one conversation writes, every later one reads. "+
			"Keep personal data out of it.")
	}
	if f.Identity.Type == APIKey {
		advice = append(advice, KeyOnlyWarning+` Use type = "jwt" under [identity] for that.`)
	}
	if f.Identity.Type == APIKey && f.Limits.Quota() != (threads.Quota{}) {
		advice = append(advice, "Everyone who has the API key counts as one user, and shares that user's [limits].")
	}
	if err := f.Servable(); err != nil {
		advice = append(advice, fmt.Sprintf("It cannot be served: %v.", err))
	}
	return advice
}

func (f *Folder) sharesSandbox() bool { return f.Sandbox != nil && f.Sandbox.Scope == sandbox.Shared }

// Servable refuses a folder in which signed-in users could affect each other, unless it says that they may.
func (f *Folder) Servable() error {
	if f.Identity.Type != JWT || f.SharedOK || f.Identity.SharedOK {
		return nil
	}
	const consequence = "lets users affect each other. " +
		"If that is intended, write shared_between_users = true at the top of agent.toml"
	if f.Memory != nil && !f.Memory.SharedOK {
		return errors.New("with JWT identity, shared memory " + consequence)
	}
	if f.sharesSandbox() && !f.Sandbox.SharedOK {
		return errors.New("with JWT identity, an agent-wide sandbox " + consequence)
	}
	return nil
}

// Obstacles says what this machine lacks for the folder's programs, for its snapshot, for the models of its
// middleware, and for the models that the caller adds.
func (f *Folder) Obstacles(home settings.Home, models ...string) []string {
	current := home.ReadSettings()
	var obstacles []string
	note := func(err error) {
		if err != nil {
			obstacles = append(obstacles, "On this machine: "+err.Error()+".")
		}
	}
	for _, program := range f.programs() {
		_, err := program.command(f.Dir, home.Shell)
		note(err)
		for _, value := range program.Env {
			resolver := current.Env.Resolver()
			_, err := resolver.Expand(value, resolver.Lookup)
			note(err)
		}
	}
	for _, entry := range f.Middleware {
		choices := slices.Sorted(maps.Values(entry.Choices))
		models = slices.Concat(models, entry.Models, choices)
	}
	for _, name := range models {
		if name != "" {
			_, err := llm.Open(current, &redact.Redactor{}, name)
			note(err)
		}
	}
	if f.Sandbox != nil {
		note(sandbox.StorageOf(home, f.ID).CheckSnapshot(f.Sandbox.Snapshot))
	}
	return obstacles
}
