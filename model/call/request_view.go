package call

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
)

// statusRows is the line that says how the request ended, and the gap below it.
const statusRows = 2

// resultPane is what a dialog adds to the pane of its request.
type resultPane struct {
	title string
	// note goes at the end of the outcome's first line.
	note string
	// preview is shown until something has been sent.
	preview []ui.Line
}

func (r *request) fit(size ui.Size, hasForm bool) {
	r.layout = newLayout(size, hasForm, *r)
	r.reader.Fit(r.layout.result.Inside().Shorter(statusRows + len(r.refusalLines())))
	r.log.reader.Fit(r.layout.log.Inside())
}

// view draws the pane of the wait or the outcome, and that of the log below it.
func (r request) view(result resultPane) []ui.Line {
	if r.layout.result.Height == 0 {
		return nil
	}
	pane := ui.NewPane(r.layout.result, result.title, r.focus == onResult)
	if r.status != mcp.OK && r.status != "" {
		pane.Note = ui.Line{ui.Warn("server: " + string(r.status))}
	}
	lines := pane.View(r.content(result))
	if r.layout.log.Height == 0 {
		return lines
	}
	log := ui.NewPane(r.layout.log, "Log", r.focus == onLog)
	log.Note = ui.Line{ui.Muted(ui.Count(r.log.lines.Len, "line"))}
	return slices.Concat(lines, log.View(r.log.reader.View()))
}

func (r request) content(result resultPane) []ui.Line {
	if !r.wasSent {
		return result.preview
	}
	if r.running {
		return ui.Indent(r.waitingView(), ui.Margin)
	}
	left := append(r.outcome.status(), ui.Faint("  "+result.note))
	status := ui.Spread(left, r.outcome.cost(), r.layout.result.Inside().Width-1)
	return slices.Concat([]ui.Line{status}, r.refusalLines(), []ui.Line{nil}, r.reader.View())
}

func (r request) refusalLines() []ui.Line {
	if !r.hasFailed() {
		return nil
	}
	return r.refusals.Lines(r.layout.result.Inside().Width)
}

func (e requestEnded) status() ui.Line {
	parts := []ui.Line{{ui.Space(ui.Margin), e.summary()}}
	if len(e.breaches) > 0 {
		parts = append(parts, ui.Line{ui.Warn("invalid result")})
	}
	if e.restarted {
		parts = append(parts, ui.Line{ui.Muted("restarted")})
	}
	return ui.Join(parts...)
}

// cost gives the time a fixed width, so that nothing moves when the request is sent again.
func (e requestEnded) cost() ui.Line {
	took := ui.Muted(fmt.Sprintf("%7s", ui.Duration(e.took)))
	if e.err != nil {
		return ui.Line{took}
	}
	return ui.Line{ui.Muted(ui.Bytes(len(e.result.Raw)) + " "), took}
}

func (e requestEnded) summary() ui.Span {
	_, isMisfit := errors.AsType[*misfitError](e.err)
	switch {
	case isMisfit:
		return ui.Warn("✕ not sent")
	case e.didNotStart:
		return ui.Error("✕ the server did not start")
	case e.err != nil:
		return ui.Error("✕ failed")
	case e.result.IsError:
		return ui.Error("✕ the tool reports an error")
	default:
		return ui.S(themes.OK, "● done")
	}
}

func (r request) waitingView() []ui.Line {
	elapsed := ui.Duration(r.spinner.Elapsed().Round(100 * time.Millisecond))
	doing := " Waiting for the server  "
	if r.status == mcp.Connecting {
		doing = " Waiting for the server to start  "
	}
	waiting := append(r.spinner.View(), ui.Text(doing), ui.Muted(elapsed))
	if r.progress == nil {
		return []ui.Line{waiting}
	}
	return []ui.Line{waiting, nil, progressLine(*r.progress, r.layout.result.Inside().Width)}
}

func progressLine(progress tool.Progress, width int) ui.Line {
	text := strings.TrimSpace(progress.Amount() + "  " + ui.Brief(progress.Message))
	if progress.Total <= 0 {
		return ui.Line{ui.Muted(text)}
	}
	bar := ui.Bar(progress.Done/progress.Total, min(width/2, 40))
	return append(bar, ui.Muted("  "+text))
}
