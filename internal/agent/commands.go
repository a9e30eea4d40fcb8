package agent

import (
	"slices"

	"patchbay/internal/agent/cmdline"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
)

// commandLine parses the line that a call would run. For a tool that is no shell, it matches no pattern.
func commandLine(target *tools.Tool, call threads.PlannedCall) cmdline.Line {
	if !target.POSIXShell {
		return cmdline.Line{}
	}
	var project *cmdline.Project
	if target.Project != nil {
		project = target.Project()
	}
	return cmdline.Parse(tools.CommandLine(call.Arguments), project)
}

// patternHasLapsed reports whether a call was allowed by patterns that no longer cover it. An earlier call of its turn
// may have made one of its arguments a link.
func (r *Run) patternHasLapsed(target *tools.Tool, call threads.PlannedCall) bool {
	byPattern := target.POSIXShell && (call.By == threads.DecidedByAllowCommand || call.By == threads.DecidedByAlways)
	return byPattern && !commandLine(target, call).IsAllowedBy(r.grantedCommands(target))
}

// canSaveCommands is false in a headless run, which gets only what its own flags allow.
func (r *Run) canSaveCommands(target *tools.Tool) bool {
	return target.POSIXShell && target.SavedCommands != nil && r.Mode != Headless
}

// grantedCommands returns the patterns of --allow-command, and those that the person has allowed for good.
func (r *Run) grantedCommands(target *tools.Tool) []cmdline.Pattern {
	if !r.canSaveCommands(target) {
		return r.agent.Policy.Commands
	}
	return slices.Concat(r.agent.Policy.Commands, target.SavedCommands())
}

// offeredCommands returns the patterns that the person may allow for good, so that a line like this one runs unasked.
func (r *Run) offeredCommands(target *tools.Tool, line cmdline.Line) []string {
	if !r.canSaveCommands(target) {
		return nil
	}
	var offered []string
	for _, pattern := range line.Suggest(r.grantedCommands(target)) {
		text := pattern.String()
		// A pattern is saved and listed as plain text, so it may not hold a secret.
		if r.mask(text) != text {
			return nil
		}
		offered = append(offered, text)
	}
	return offered
}

// headlessRefusal says which flag would have let a call run.
func (r *Run) headlessRefusal(target *tools.Tool) string {
	reason := "Refused: " + target.Name + " is not read-only, and nobody is here to approve it. " +
		"It runs only if patchbay is started with --allow-tool " + target.Name
	if !target.POSIXShell {
		return reason + "."
	}
	reason += ", or with an --allow-command for each command of the line. " +
		"That never covers a variable, a glob, a substitution, an assignment or a redirection to a file. " +
		"Nor does its * stand for a protected file, or for a path that has a .. or is outside the project."
	if len(r.agent.Policy.Commands) == 0 {
		return reason
	}
	reason += " This run allows:"
	for _, pattern := range r.agent.Policy.Commands {
		reason += "\n" + pattern.String()
	}
	return reason
}
