// Package chat is the tab in which a person talks to the agent.
package chat

import (
	"cmp"
	"context"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/agent"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/threads"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// Agent runs the conversation. Its methods may block.
type Agent interface {
	Begin(context.Context, agent.Request) (*agent.Run, error)
	Compact(context.Context, agent.Request) (agent.Outcome, error)
	Threads(context.Context) ([]threads.Thread, error)
	History(ctx context.Context, limit int) ([]string, error)
}

// Files lists and reads the project's files, for @PATH. Its methods may block.
type Files interface {
	ProjectFiles(ctx context.Context, limit int) ([]string, error)
	Attach(ctx context.Context, names []string) ([]files.Attachment, error)
}

// Hub is what the chat needs of the Hub. Traffic only reads memory, and the other methods may block.
type Hub interface {
	Settle(context.Context) error
	Resources(ctx context.Context, caller mcp.Caller, server string) ([]tool.Listing, error)
	Prompts(ctx context.Context, caller mcp.Caller, server string) ([]tool.Listing, error)
	Read(ctx context.Context, caller mcp.Caller, server, uri string) (tool.Result, error)
	Prompt(
		ctx context.Context, caller mcp.Caller, server, name string, arguments map[string]string,
	) (tool.Result, error)
	Tagged(server, tag string) []journal.Exchange
}

// Consent saves the person's lasting approval of a tool. It may block.
type Consent interface {
	AllowTool(name, identity string) error
}

// Services is what the chat works with.
type Services struct {
	// Context ends when the panel quits.
	Context  context.Context
	Agent    Agent
	Models   Models
	Hub      Hub
	Consent  Consent
	Defaults Defaults
	Secrets  *redact.Redactor
	// Files is nil if the agent does not work in the project.
	Files Files
}

// Options is how the chat starts.
type Options struct {
	// Model is the one that the command line or the agent's folder names. It comes before the default.
	Model string
	// Thread is the id of a thread to resume, or "".
	Thread   string
	Mode     agent.Mode
	Allow    []string
	Context  map[string]string
	MaxTurns int
	// Intros holds, by a model's name, the paragraphs that an empty chat shows while that model is chosen.
	Intros map[string][]string
}

// Model is the Chat tab.
type Model struct {
	services Services
	options  Options
	snapshot *workspace.Snapshot

	thread string
	mode   agent.Mode
	// chosenModel is the one that was chosen with /model, or "".
	chosenModel string

	transcript *transcript
	pager      ui.Pager
	// reasoningRows show what the model is thinking, until it answers.
	reasoningRows []ui.Line
	// browsing means that the cursor is among the tool calls, and not in the input.
	browsing bool

	// run is nil while the agent is idle.
	run *run
	// awaitsServers means that the run is still waiting for servers to connect.
	awaitsServers bool
	spinner       widget.Spinner
	// compacting means that the run is one of /compact, and interrupting that it has been told to stop.
	compacting, interrupting bool
	// queue is shared with the run, and queued is what it held at the last update.
	queue  *queue
	queued []queuedMessage
	// waiting holds the calls that wait for the person. It is nil if none does.
	waiting *threads.Plan

	input   *widget.Editor
	history history
	menu    menu
	size    ui.Size
}

// New returns the tab, and the effects that resume its thread if it has one.
func New(services Services, options Options, snapshot *workspace.Snapshot) (Model, screen.Effects) {
	m := Model{
		services: services,
		options:  options,
		snapshot: snapshot,
		mode:     options.Mode,
		queue:    &queue{},
		input:    widget.NewEditor("", "Ask anything. / for commands, @ to attach a file or a resource"),
	}
	effects := m.openThread(options.Thread)
	return m, effects
}

// Title implements screen.Screen.
func (m Model) Title() string { return "Chat" }

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action { return wheel.DetailAction() }

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	effects := m.handle(msg)
	m.queued = m.queue.all()
	m.fit()
	return m, effects
}

func (m *Model) handle(msg tea.Msg) screen.Effects {
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.refresh(msg.Snapshot)
	case screen.Typed:
		m.history.stepsOwed = 0
		m.input.Type(msg.Input)
		return m.suggest()
	case keys.Action:
		return m.act(msg)
	case suggestionsListed:
		m.menu.add(msg)
	case fileList:
		return m.menu.addFiles(msg)
	case filesMatched:
		m.menu.addMatches(msg)
	case historyRead:
		return m.takeHistory(msg)
	case spinner.TickMsg:
		if m.run != nil {
			return screen.Run(m.spinner.Tick(msg))
		}
	case runReported:
		return m.takeReport(msg)
	case callsDecided:
		return m.resume(msg)
	default:
		return m.handleChoice(msg)
	}
	return nil
}

// refresh follows an edit of the default model. Being the later word, that also replaces a choice made with /model.
func (m *Model) refresh(snapshot *workspace.Snapshot) {
	before := m.configuredModel()
	m.snapshot = snapshot
	if m.configuredModel() != before {
		m.chosenModel = ""
	}
}

func (m Model) configuredModel() string {
	return cmp.Or(m.options.Model, m.snapshot.Policy.Settings.Models.Default)
}

func (m Model) modelName() string { return cmp.Or(m.chosenModel, m.configuredModel()) }

// openThread empties the transcript, and loads a stored thread into it. The id "" starts a new thread.
func (m *Model) openThread(id string) screen.Effects {
	m.takeBack("")
	m.thread = id
	m.waiting = nil
	m.transcript = newTranscript(m.services.Secrets)
	m.pager = ui.Pager{Follow: true}
	m.pager.Show(m.transcript)
	withdrawn := screen.Send(screen.Withdraw{})
	if id == "" {
		return withdrawn
	}
	return withdrawn.And(m.start(runPlan{request: agent.Request{RecoverOnly: true}}))
}
