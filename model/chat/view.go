package chat

import (
	"cmp"
	"slices"
	"time"

	"patchbay/internal/agent"
	"patchbay/mcp"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

const maxInputRows = 8

// Badge follows the tab's name, so that it shows on every screen.
func (t *Tab) Badge() ui.Line {
	var badge ui.Line
	if t.Mode == agent.Yolo {
		badge = ui.Line{ui.Space(1), ui.S(themes.Alarm, " YOLO ")}
	}
	switch {
	case t.run != nil:
		return append(badge, ui.S(themes.Accent, " ◌"))
	case t.waiting != nil:
		return append(badge, ui.S(themes.Warn, " ?"))
	}
	return badge
}

// View implements screen.Screen.
func (t *Tab) View(width, height int) []ui.Line {
	input := t.input.View(width-3, min(maxInputRows, height/3))
	for i := range input {
		input[i] = append(ui.Line{ui.S(themes.Accent, map[bool]string{true: "› ", false: "  "}[i == 0 && !t.browsing])}, input[i]...)
	}
	below := slices.Concat(t.menu.view(width, height/3), []ui.Line{nil, t.status(width), ui.Rule(width)}, input)
	return ui.Stack(width, height, nil, t.conversation, below)
}

func (t *Tab) conversation(width, height int) []ui.Line {
	switch {
	case t.transcript.Len() > 0:
		lines := t.pager.View(width, height, t.transcript)
		// Scrolling down to the end follows the answer again.
		t.pager.Follow = t.pager.Follow || !t.pager.More && !t.browsing
		return lines
	case t.modelName() == "":
		return append([]ui.Line{nil}, ui.Notice(width, "No model is set. Press enter to choose one.",
			`Or start with -M provider:model, or set default = "provider:model" under [models] in ~/.deepagents/config.toml. `+
				"Keys such as ANTHROPIC_API_KEY come from your shell or ~/.deepagents/.env; Ollama and llama.cpp need none.")...)
	}
	count, _ := t.host.Snapshot().Tools()
	return append([]ui.Line{nil}, ui.Notice(width, "Ask for something. The agent has "+ui.Count(count, "MCP tool")+", and its own for files and commands.", describeMode(t.Mode)+". /help lists the commands.")...)
}

func describeMode(mode agent.Mode) string {
	return map[agent.Mode]string{
		agent.Manual: "It asks you before any call that is not read-only",
		agent.Auto:   "A model approves what you evidently asked for, and you are asked about the rest",
		agent.Yolo:   "Every call runs without asking",
	}[mode]
}

func (t *Tab) status(width int) ui.Line {
	mode := ui.Muted(string(t.Mode))
	if t.Mode == agent.Yolo {
		mode = ui.S(themes.Alarm, " YOLO: nothing asks ")
	}
	facts := ui.Join(ui.Line{ui.Muted(cmp.Or(t.modelName(), "no model"))}, ui.Line{mode})
	activity := t.activity()
	if usage := t.transcript.usage; usage.Input > 0 {
		spent := ui.Line{ui.Muted(ui.Amount(usage.Input) + " in, " + ui.Amount(usage.Output) + " out")}
		for _, part := range []ui.Line{spent, {ui.Muted(ui.Amount(t.transcript.context) + " in context")}} {
			if more := ui.Join(facts, part); more.Width()+activity.Width()+2 < width {
				facts = more
			}
		}
	}
	return ui.Spread(activity, append(facts, ui.Space(1)).Truncate(max(width-activity.Width()-1, width/3)), width)
}

func (t *Tab) activity() ui.Line {
	switch {
	case t.run == nil && t.waiting != nil:
		return ui.Line{ui.S(themes.Warn, "  A call waits for you.")}
	case t.run == nil && t.transcript.unanswered():
		return ui.Line{ui.Muted("  Press enter to go on.")}
	case t.run == nil:
		return nil
	}
	doing, elapsed := "Working", time.Since(t.run.started)
	if t.run.settling.Load() {
		doing = "Waiting for " + ui.Count(t.host.Snapshot().Count(mcp.Connecting), "server")
	} else if t.transcript.thinking {
		doing = "Reasoning"
	}
	return ui.Line{ui.Space(2), ui.Spinner(elapsed), ui.Text(" " + doing + " "), ui.Muted(elapsed.Truncate(time.Second).String())}
}

// describe is what a folded call opens to.
func (t *Tab) describe(e *entry) *ui.Page {
	page := &ui.Page{}
	page.Heading("Arguments")
	views.Body(page, t.backend.Mask(e.call.Arguments))
	if page.Heading("Result"); e.result == nil {
		page.Line(ui.Muted("There is none yet."))
	} else {
		views.Body(page, t.backend.Mask(e.result.Text))
	}
	for _, server := range t.host.Snapshot().Servers {
		if server.Journal == nil {
			continue
		}
		for _, exchange := range server.Journal.Tagged(e.call.ID) {
			page.Heading("Traffic with " + server.Name)
			views.Exchange(page, exchange)
		}
	}
	return page
}
