package overview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"patchbay/internal/presence"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/ui"
	"patchbay/ui/views"
)

const (
	// fixedWidth is what the other columns, a latency and the gaps take.
	fixedWidth   = 54
	minSparkline = 4
	maxSparkline = 16
)

// table holds the widths of the columns that depend on the data.
type table struct {
	name, status, tools, sparkline int
	// showsOrigin means that there is room for the columns VIA and FROM.
	showsOrigin bool
	showsMemory bool
	usages      usages
}

func newTable(servers []*workspace.Server, width int) table {
	t := table{name: len("SERVER"), status: len("STATUS"), tools: len("TOOLS")}
	for _, server := range servers {
		t.name = max(t.name, min(len(server.Label()), width/5))
		t.status = max(t.status, statusOf(server).Width())
		t.tools = max(t.tools, len(views.ToolCount(server.Catalog)))
	}
	t.sparkline = min(width-t.name-t.status-t.tools-fixedWidth, maxSparkline)
	t.showsOrigin = t.sparkline >= minSparkline
	if !t.showsOrigin {
		t.sparkline += len("stdio  project  ")
	}
	return t
}

// addMemory takes a column from the sparkline, if that can spare it and some server is local.
func (t *table) addMemory(servers []*workspace.Server, measured usages) {
	rest := t.sparkline - memoryWidth - len("  ")
	isLocal := func(server *workspace.Server) bool { return !server.Entry.Remote() }
	if rest >= minSparkline && slices.ContainsFunc(servers, isLocal) {
		t.sparkline = rest
		t.showsMemory = true
		t.usages = measured
	}
}

func (t table) memory(size ui.Span) ui.Line {
	if !t.showsMemory {
		return nil
	}
	return ui.RightCell(size, memoryWidth)
}

func (t table) identity(name ui.Span, status ui.Line, via, from ui.Span) ui.Line {
	line := slices.Concat(ui.Cell(name, t.name), status.Fit(t.status), ui.Line{ui.Space(2)})
	if t.showsOrigin {
		line = slices.Concat(line, ui.Cell(via, len("stdio")), ui.Cell(from, len("project")))
	}
	return line
}

func (t table) figures(tools, tokens, calls, errors ui.Span) ui.Line {
	return slices.Concat(
		ui.RightCell(tools, t.tools),
		ui.RightCell(tokens, len("TOKENS")),
		ui.RightCell(calls, len("CALLS")),
		ui.RightCell(errors, len("ERR")),
	)
}

func (t table) header() ui.Line {
	return slices.Concat(
		t.identity(ui.Faint("SERVER"), ui.Line{ui.Faint("STATUS")}, ui.Faint("VIA"), ui.Faint("FROM")),
		t.figures(ui.Faint("TOOLS"), ui.Faint("TOKENS"), ui.Faint("CALLS"), ui.Faint("ERR")),
		t.memory(ui.Faint("MEMORY")),
		ui.Line{ui.Faint("LATENCY")},
	)
}

func (t table) row(server *workspace.Server) ui.Line {
	via := ui.Muted(string(server.Transport()))
	from := ui.Muted(string(server.Entry.Scope))
	identity := t.identity(ui.Strong(server.Label()), statusOf(server), via, from)
	if server.Status != mcp.OK {
		// The detail below names the folder, and the row has no room for it.
		reason := strings.TrimSuffix(server.Headline(), " (in "+server.Dir+")")
		return append(identity, ui.Muted(ui.Brief(reason)))
	}
	tools := ui.Text(views.ToolCount(server.Catalog))
	tokens := ui.Muted(ui.Tokens(server.Catalog.Tokens))
	calls := ui.Faint("·")
	if server.Stats.Calls > 0 {
		calls = ui.Text(ui.Amount(server.Stats.Calls))
	}
	errors := ui.Faint("·")
	if server.Stats.Errors > 0 {
		errors = ui.Error(ui.Amount(server.Stats.Errors))
	}
	figures := t.figures(tools, tokens, calls, errors)
	process, _ := presence.ProcessOf(server)
	memory := t.memory(ui.Muted(t.usages.total(process)))
	return slices.Concat(identity, figures, memory, t.latency(server.Stats.Latencies), attention(server))
}

// statusOf also marks a server whose process serves all clients, and one that is confined.
func statusOf(server *workspace.Server) ui.Line {
	status := ui.Line{views.Status(server.Status)}
	if server.Entry.Sharing.On {
		status = append(status, ui.Accent(" shared"))
	}
	if server.Entry.Confinement.On {
		status = append(status, ui.Accent(" confined"))
	}
	return status
}

func (t table) latency(latencies []time.Duration) ui.Line {
	if len(latencies) == 0 {
		return nil
	}
	shown := min(len(latencies), max(t.sparkline, 1))
	recent := latencies[len(latencies)-shown:]
	latest := latencies[len(latencies)-1]
	return ui.Line{ui.Accent(ui.Sparkline(recent)), ui.Muted(" " + ui.Duration(latest) + "  ")}
}

func attention(server *workspace.Server) ui.Line {
	if changed := len(server.Catalog.Drifts); changed > 0 {
		return ui.Line{ui.Warn(fmt.Sprintf("! %d changed", changed))}
	}
	if len(server.Warnings) > 0 {
		return ui.Line{ui.Warn("! " + ui.Count(len(server.Warnings), "warning"))}
	}
	return nil
}
