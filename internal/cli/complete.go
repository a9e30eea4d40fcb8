package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
)

const (
	// firstCompletionTimeout is how long a press of Tab waits for a server whose tools are not known yet, and
	// completionTimeout how long for one whose remembered tools can stand in.
	firstCompletionTimeout = 2 * time.Second
	completionTimeout      = 500 * time.Millisecond
	// completionExitTimeout is how long a local server then has to end by itself.
	completionExitTimeout = 200 * time.Millisecond
)

// completeTool offers a server, and then one of its tools.
func (a *app) completeTool(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch {
	case isPastDashes(command, args):
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) == 0:
		return a.completeServer(command, args, typed)
	case len(args) > 1:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var found []candidate
	for _, definition := range a.toolsToOffer(command.Context(), args[0], firstCompletionTimeout) {
		found = append(found, candidate{word: definition.Name, help: definition.Description})
	}
	return offer(a.secrets, found, typed), cobra.ShellCompDirectiveNoFileComp
}

// completeCall goes on from completeTool with the tool's arguments, and their values.
func (a *app) completeCall(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const wordsBeforePairs = 2
	if len(args) < wordsBeforePairs || isPastDashes(command, args) {
		return a.completeTool(command, args, typed)
	}
	tools := a.toolsToOffer(command.Context(), args[0], firstCompletionTimeout)
	at := slices.IndexFunc(tools, func(definition tool.Definition) bool { return definition.Name == args[1] })
	if at < 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	params := tool.Params(tools[at].Schema)
	if key, _, hasValue := strings.Cut(typed, "="); hasValue {
		return offer(a.secrets, valueCandidates(params, key), typed), cobra.ShellCompDirectiveNoFileComp
	}
	keys := keyCandidates(params, args[wordsBeforePairs:])
	return offer(a.secrets, keys, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// isPastDashes reports whether the line has reached a server's own command. While it completes, cobra also finds
// dashes at the end of a line that has none.
func isPastDashes(command *cobra.Command, args []string) bool {
	at := command.ArgsLenAtDash()
	return at >= 0 && at < len(args)
}

// keyCandidates leaves out the keys that are given already, but for those of arrays.
func keyCandidates(params []tool.Param, given []string) []candidate {
	var found []candidate
	for _, param := range params {
		word := param.Name + "="
		isGiven := slices.ContainsFunc(given, func(pair string) bool { return strings.HasPrefix(pair, word) })
		if isGiven && !param.Is("array") || strings.Contains(param.Name, "=") {
			continue
		}
		help := param.TypeName()
		if param.Required {
			help += ", required"
		}
		if param.Description != "" {
			help += ": " + param.Description
		}
		found = append(found, candidate{word: word, help: help})
	}
	return found
}

func valueCandidates(params []tool.Param, key string) []candidate {
	at := slices.IndexFunc(params, func(param tool.Param) bool { return param.Name == key })
	if at < 0 {
		return nil
	}
	param := params[at]
	if param.Is("array") && param.Items != nil {
		param = *param.Items
	}
	var found []candidate
	for _, choice := range param.Choices {
		found = append(found, candidate{word: key + "=" + jsontext.Plain(gjson.Parse(choice.Value))})
	}
	if found == nil && param.Is("boolean") {
		return []candidate{{word: key + "=true"}, {word: key + "=false"}}
	}
	return found
}

// toolsToOffer asks a server for its tools, and falls back on those that are remembered. A line that has not been
// entered is no consent, so nothing on it can make a server start: no flag, no file that it names, and no URL.
func (a *app) toolsToOffer(ctx context.Context, name string, firstTimeout time.Duration) []tool.Definition {
	a.flags.trustProject = false
	work, err := a.openWorkspace(workspace.Options{})
	if err != nil {
		return nil
	}
	server, err := work.Snapshot().Find(name)
	if err != nil {
		work.Close()
		return nil
	}
	defer closeAfterCompletion(work, server.Entry)

	// A completion has nowhere to report a failure.
	remembered, _ := work.RememberedTools(name)
	isFromTheLine := server.Entry.Scope == config.Explicit || a.flags.agentDir != ""
	if isFromTheLine || !server.Allowed {
		return remembered
	}
	timeout := completionTimeout
	if len(remembered) == 0 {
		timeout = firstTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	server, err = work.Connect(ctx, name)
	if err != nil {
		return remembered
	}
	return server.Catalog.Enabled
}

// closeAfterCompletion leaves a local server that is slow to end to the watchdog, which ends it when patchbay exits.
// It waits for a remote one, whose login may be in the middle of a renewal.
func closeAfterCompletion(work *workspace.Workspace, entry config.Entry) {
	if entry.Remote() {
		work.Close()
		return
	}
	closed := make(chan struct{})
	go func() {
		work.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(completionExitTimeout):
	}
}
