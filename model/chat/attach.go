package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/shellwords"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
)

func chatCaller() mcp.Caller { return mcp.Caller{Label: "chat"} }

// attach fetches the prompt that a message names, or the resources and the files that it mentions.
func attach(
	ctx context.Context, services Services, snapshot *workspace.Snapshot, message llm.Message,
) (llm.Message, error) {
	hub := services.Hub
	if typed, isCommand := parseCommand(message.Text); isCommand {
		result, err := getPrompt(ctx, hub, typed)
		content := tools.FromResult(result)
		message.Attached = content.Text
		message.Images = content.Images
		return message, err
	}
	for word := range strings.FieldsSeq(message.Text) {
		server, uri, isMention := parseMention(word, snapshot)
		if !isMention {
			continue
		}
		result, err := hub.Read(ctx, chatCaller(), server, uri)
		if err != nil {
			return message, fmt.Errorf("cannot attach %s: %w", word, err)
		}
		content := tools.FromResult(result)
		message.Attached += fmt.Sprintf("<resource server=%q uri=%q>\n%s\n</resource>\n", server, uri, content.Text)
		message.Images = append(message.Images, content.Images...)
	}
	return attachFiles(ctx, services.Files, message)
}

// parseMention reads @SERVER:URI. A word that names no known server is ordinary text.
func parseMention(word string, snapshot *workspace.Snapshot) (server, uri string, isMention bool) {
	word = strings.TrimRight(strings.TrimLeft(word, "("), ",;.?!")
	if strings.Count(word, ")") > strings.Count(word, "(") {
		// That parenthesis belongs to the sentence, and not to the URI.
		word = strings.TrimSuffix(word, ")")
	}
	mention, hasAt := strings.CutPrefix(word, "@")
	server, uri, _ = strings.Cut(mention, ":")
	if !hasAt || uri == "" {
		return "", "", false
	}
	_, err := snapshot.Find(server)
	return server, uri, err == nil
}

func getPrompt(ctx context.Context, hub Hub, typed typedCommand) (tool.Result, error) {
	server, name, _ := strings.Cut(typed.name, ":")
	prompts, err := hub.Prompts(ctx, chatCaller(), server)
	if err != nil {
		return tool.Result{}, err
	}
	at := slices.IndexFunc(prompts, func(prompt tool.Listing) bool { return prompt.Name == name })
	if at < 0 {
		return tool.Result{}, fmt.Errorf("%s has no prompt %q", server, name)
	}
	values, err := promptArguments(prompts[at].Params, typed.argument)
	if err != nil {
		return tool.Result{}, err
	}
	return hub.Prompt(ctx, chatCaller(), server, name, values)
}

// promptArguments takes arguments as key=value, or in their order. The last takes all the words that remain.
func promptArguments(params []tool.Param, typed string) (map[string]string, error) {
	words, err := shellwords.Split(typed)
	if err != nil {
		// An unclosed quote is most likely an apostrophe in ordinary words.
		words = strings.Fields(typed)
	}
	values := map[string]string{}
	position := 0
	for _, word := range words {
		key, value, hasEquals := strings.Cut(word, "=")
		isNamed := hasEquals && slices.ContainsFunc(params, func(param tool.Param) bool { return param.Name == key })
		if isNamed {
			values[key] = value
		} else if len(params) > 0 {
			name := params[min(position, len(params)-1)].Name
			values[name] = strings.TrimSpace(values[name] + " " + word)
			position++
		}
	}
	for _, param := range params {
		if param.Required && values[param.Name] == "" {
			return nil, fmt.Errorf("the prompt needs %s=VALUE", param.Name)
		}
	}
	return values, nil
}
