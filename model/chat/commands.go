package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// command is something that the person types after a slash.
type command struct {
	name, help string
	// idleOnly means that it cannot be used while the agent is working.
	idleOnly bool
	run      func(m *Model, argument string) screen.Effects
}

func commands() []command {
	return []command{
		{name: "mcp", help: "Go to the Overview; /mcp login NAME logs in to a server", run: (*Model).mcpCommand},
		{name: "model", help: "Choose the model, or name one: /model provider:model", run: (*Model).modelCommand},
		{name: "mode", help: "Choose what asks: /mode manual, auto or yolo", idleOnly: true, run: (*Model).modeCommand},
		{name: "new", help: "Start a new thread", idleOnly: true, run: (*Model).newCommand},
		{name: "clear", help: "The same as /new", idleOnly: true, run: (*Model).newCommand},
		{name: "compact", help: "Summarise the thread, to make room", idleOnly: true, run: (*Model).compactCommand},
		{name: "threads", help: "Resume an earlier thread", idleOnly: true, run: (*Model).threadsCommand},
		{name: "help", help: "These commands", run: (*Model).helpCommand},
	}
}

// typedCommand is a message that starts with a slash.
type typedCommand struct {
	name, argument string
}

// isPrompt reports whether it names one of a server's prompts, as /SERVER:PROMPT.
func (c typedCommand) isPrompt() bool { return strings.Contains(c.name, ":") }

// parseCommand leaves a message that starts with a path, such as /etc/hosts, to the model.
func parseCommand(text string) (typed typedCommand, isCommand bool) {
	rest, hasSlash := strings.CutPrefix(text, "/")
	end := strings.IndexFunc(rest, unicode.IsSpace)
	if end < 0 {
		end = len(rest)
	}
	typed = typedCommand{name: rest[:end], argument: strings.TrimSpace(rest[end:])}
	return typed, hasSlash && !strings.Contains(typed.name, "/")
}

func fail(err error) screen.Effects { return screen.Send(screen.Fail{Err: err}) }

func (m *Model) runCommand(typed typedCommand, text string) screen.Effects {
	all := commands()
	at := slices.IndexFunc(all, func(c command) bool { return c.name == typed.name })
	if at < 0 {
		return fail(fmt.Errorf("There is no command /%s. /help lists them; put a path in quotes.", typed.name))
	}
	if all[at].idleOnly && m.run != nil {
		return fail(errors.New("The agent is still working. Press esc to interrupt it first."))
	}
	m.clearInput(text)
	return all[at].run(m, typed.argument)
}

func (m *Model) mcpCommand(argument string) screen.Effects {
	words := strings.Fields(argument)
	if len(words) == 0 {
		return screen.Send(screen.ShowOverview{})
	}
	if len(words) != 2 || words[0] != "login" {
		return fail(errors.New("The form is /mcp, or /mcp login NAME."))
	}
	server, err := m.snapshot.Find(words[1])
	if err != nil {
		return fail(err)
	}
	return screen.Send(screen.LogIn{Server: server})
}

func (m *Model) newCommand(string) screen.Effects { return m.openThread("") }

func (m *Model) helpCommand(string) screen.Effects {
	page := &ui.Page{}
	row := func(key, help string) { page.Hang(ui.Cell(ui.Accent(key), 26), ui.Text(help)) }
	for _, command := range commands() {
		row("/"+command.name, command.help)
	}
	row("/SERVER:PROMPT key=value", "Send one of a server's prompts")
	row("@PATH", "Attach a file or an image of the project")
	row("@SERVER:URI", "Attach one of a server's resources")
	page.Gap()
	row("ctrl+j", "A line break")
	row("↑  ↓", "Your earlier messages")
	row("pgup  pgdn", "Scroll")
	row("ctrl+o", "Open a tool call, with its result and its traffic")
	row("ctrl+y", "Copy the last answer")
	row("enter", "While the agent works, queue a message for its next step")
	row("esc", "Interrupt the agent")
	row("ctrl+c", "Interrupt the agent, or else clear the draft, or else quit")
	return screen.Send(screen.Open{Dialog: widget.NewNote("The chat", page)})
}
