package filter

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/screen"
	"patchbay/ui"
)

const (
	day    = 24 * time.Hour
	unused = "unused"
)

// usage is what the record of calls says of the server. It is the message of the command that reads it, too.
type usage struct {
	// calls has a count for each tool.
	calls []int
	// width is that of the widest count, as it is shown.
	width int
	// total includes the calls of tools that the server no longer has.
	total int
	// period reaches from the first call until the record was read.
	period    time.Duration
	recording bool
	err       error
}

func (m Model) readUsage() tea.Msg {
	counted, err := m.filters.Usage(m.server)
	if err != nil {
		return usage{err: err}
	}
	read := usage{total: counted.Total, period: time.Since(counted.Since), recording: m.filters.RecordsActivity()}
	for _, name := range m.names {
		calls := counted.Calls(name)
		read.calls = append(read.calls, calls)
		read.width = max(read.width, len(unused), len(ui.Count(calls, "call")))
	}
	return read
}

func (m *Model) askForUsage() screen.Effects {
	if m.askedForUsage {
		return nil
	}
	m.askedForUsage = true
	return screen.Run(m.readUsage)
}

func (m *Model) takeUsage(read usage) screen.Effects {
	m.usage = &read
	m.usedObstacle = m.findObstacle()
	if !m.wantsUsed {
		return nil
	}
	return m.keepUsed()
}

// keepUsed never brings back a tool that the filter in force hides, since that may have been hidden after its use.
func (m *Model) keepUsed() screen.Effects {
	if m.usage == nil {
		m.wantsUsed = true
		return nil
	}
	if m.usedObstacle != "" {
		return screen.Send(screen.Say{Text: m.usedObstacle})
	}
	m.keepOnly(m.isUsedAndOffered)
	return nil
}

func (m Model) isUsedAndOffered(i int) bool {
	return m.usage.calls[i] > 0 && m.server.Catalog.Matches[i].Kept
}

// findObstacle says why the record gives no tools to keep, or returns "".
func (m Model) findObstacle() string {
	switch {
	case m.usage.err != nil:
		return "Cannot read the record of calls: " + m.usage.err.Error()
	case m.usage.total == 0 && !m.usage.recording:
		return "Calls are not being recorded. `patchbay activity on` starts that."
	case m.usage.total == 0:
		return "No call of " + m.server.Name + " is recorded yet, so no tool would be left."
	}
	for i := range m.names {
		if m.isUsedAndOffered(i) {
			return ""
		}
	}
	return "Every recorded call is of a tool that is gone or filtered out."
}

func (m Model) usageLine() ui.Line {
	hint := ui.KeyHelp(ui.Key("ctrl+o", "keep only used tools"))
	return slices.Concat(ui.Line{ui.Space(ui.Margin)}, ui.Join(hint, m.usageSummary()))
}

func (m Model) usageSummary() ui.Line {
	switch {
	case m.usage == nil:
		return nil
	case m.usage.err != nil:
		return ui.Line{ui.Warn("the record of calls cannot be read")}
	}
	summary := ui.Line{ui.Muted("no calls recorded")}
	if m.usage.total > 0 {
		summary = ui.Line{ui.Text(ui.Count(m.usage.total, "call")), ui.Muted(" in the last " + period(m.usage.period))}
	}
	if !m.usage.recording {
		return ui.Join(summary, ui.Line{ui.Warn("recording is off")})
	}
	return summary
}

// callsCell takes no room while there is nothing to count.
func (m Model) callsCell(i int) ui.Line {
	if m.usage == nil || m.usage.total == 0 {
		return nil
	}
	if calls := m.usage.calls[i]; calls > 0 {
		return ui.RightCell(ui.Text(ui.Count(calls, "call")), m.usage.width)
	}
	return ui.RightCell(ui.Faint(unused), m.usage.width)
}

// period writes a length of time to follow "the last". It rounds up, so that every call lies within it.
func period(length time.Duration) string {
	switch {
	case length <= time.Minute:
		return "minute"
	case length <= 2*time.Hour:
		return ui.Count(unitsCovering(length, time.Minute), "minute")
	case length <= 2*day:
		return ui.Count(unitsCovering(length, time.Hour), "hour")
	default:
		return ui.Count(unitsCovering(length, day), "day")
	}
}

func unitsCovering(length, unit time.Duration) int { return int((length-1)/unit) + 1 }
