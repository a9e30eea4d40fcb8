package chat

import (
	"cmp"
	"time"

	"patchbay/internal/agent"
	"patchbay/mcp"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	maxInputRows = 8
	// statusRows is the status line, and the gap above it.
	statusRows = 2
	// ruleRows is the rule below the tabs.
	ruleRows = 1
	// frameRows is the top and the bottom of the input's frame.
	frameRows = 2
)

// Badge follows the tab's name, so that it shows on every screen.
func (m Model) Badge() ui.Line {
	var badge ui.Line
	if m.mode == agent.Yolo {
		badge = ui.Line{ui.Space(1), ui.S(themes.Alarm, " YOLO ")}
	}
	switch {
	case m.run != nil:
		return append(badge, ui.Accent(" ◌"))
	case m.waiting != nil:
		return append(badge, ui.Warn(" ?"))
	default:
		return badge
	}
}

func (m *Model) fit() {
	if m.size == (ui.Size{}) {
		// The tab has not been shown yet.
		return
	}
	m.reasoningRows = layOutReasoning(m.transcript.reasoning, m.services.Secrets, m.size.Width)
	third := m.size.Height / 3
	m.input.Fit(m.size.Inside().Narrower(ui.Margin + 2).WithHeight(min(maxInputRows, third)))
	m.menu.fit(m.size.WithHeight(min(third+frameRows, m.conversationSize().Height+ruleRows)))
	m.pager.Fit(m.conversationSize())
	if !m.pager.HasMore() && !m.browsing {
		// Scrolling down to the end follows the answer again.
		m.pager.Follow = true
	}
}

func (m Model) conversationSize() ui.Size {
	below := len(m.reasoningRows) + statusRows + min(len(m.queued), maxQueueRows) + len(m.input.View()) + frameRows
	return m.size.Shorter(ruleRows + below)
}

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	height := m.conversationSize().Height
	menu := m.menu.view()
	lines := ui.Height(append([]ui.Line{ui.Rule(m.size.Width)}, m.conversation()...), ruleRows+height)
	lines = append(ui.AtMost(lines, len(lines)-len(menu)), menu...)
	lines = append(lines, nil)
	lines = append(lines, m.reasoningRows...)
	lines = append(lines, m.status())
	lines = append(lines, m.queueView()...)
	return append(lines, m.inputPane()...)
}

// inputPane frames the input. The conversation has no frame, so that selecting its text copies nothing else.
func (m Model) inputPane() []ui.Line {
	var lines []ui.Line
	for i, line := range m.input.View() {
		prompt := ui.Space(ui.Margin)
		if i == 0 && !m.browsing {
			prompt = ui.Accent("› ")
		}
		lines = append(lines, append(ui.Line{ui.Space(1), prompt}, line...))
	}
	pane := ui.Pane{Size: m.size.WithHeight(len(lines) + frameRows), Focused: !m.browsing}
	return pane.View(lines)
}

func (m Model) conversation() []ui.Line {
	if m.transcript.Len() > 0 {
		return m.pager.View()
	}
	return append([]ui.Line{nil}, ui.Notice(m.size.Width, m.welcome()...)...)
}

func (m Model) welcome() []string {
	if m.modelName() == "" {
		return []string{
			"No model is set. Press enter to choose one.",
			`Or start with -M provider:model, or set default = "provider:model" under [models] in ` +
				"~/.deepagents/config.toml. Keys such as ANTHROPIC_API_KEY come from your shell or " +
				"~/.deepagents/.env; Ollama and llama.cpp need none.",
		}
	}
	if intro, found := m.options.Intros[m.modelName()]; found {
		return intro
	}
	tools, _ := m.snapshot.Tools()
	return []string{
		"Ask for something. The agent has " + ui.Count(tools, "MCP tool") + ", and its own for files and commands.",
		describeMode(m.mode) + ". /help lists the commands.",
	}
}

// status shows what is going on at the left, and as many facts as fit at the right.
func (m Model) status() ui.Line {
	width := m.size.Width
	activity := m.activity()
	mode := ui.Muted(string(m.mode))
	if m.mode == agent.Yolo {
		mode = ui.S(themes.Alarm, " YOLO: nothing asks ")
	}
	facts := ui.Join(ui.Line{ui.Muted(cmp.Or(m.modelName(), "no model"))}, ui.Line{mode})
	for _, count := range m.tokenCounts() {
		more := ui.Join(facts, ui.Line{ui.Muted(count)})
		if more.Width()+activity.Width()+2 < width {
			facts = more
		}
	}
	facts = append(facts, ui.Space(1))
	return ui.Spread(activity, facts.Truncate(max(width-activity.Width()-1, width/3)), width)
}

func (m Model) tokenCounts() []string {
	usage := m.transcript.usage
	if usage.Input == 0 {
		return nil
	}
	counts := []string{ui.Amount(usage.Input) + " in, " + ui.Amount(usage.Output) + " out"}
	if m.transcript.contextTokens > 0 {
		counts = append(counts, ui.Amount(m.transcript.contextTokens)+" in context")
	}
	return counts
}

func (m Model) activity() ui.Line {
	switch {
	case m.run != nil:
		elapsed := m.spinner.Elapsed().Truncate(time.Second)
		line := append(ui.Line{ui.Space(ui.Margin)}, m.spinner.View()...)
		return append(line, ui.Text(" "+m.doing()+" "), ui.Muted(elapsed.String()))
	case m.waiting != nil:
		return ui.Line{ui.Warn("  A call waits for you.")}
	case m.transcript.isUnanswered():
		return ui.Line{ui.Muted("  Press enter to go on.")}
	default:
		return nil
	}
}

func (m Model) doing() string {
	switch {
	case m.awaitsServers:
		return "Waiting for " + ui.Count(m.snapshot.Count(mcp.Connecting), "server")
	case m.compacting:
		return "Summarising"
	case m.transcript.reasoning != "":
		return "Reasoning"
	default:
		return "Working"
	}
}
