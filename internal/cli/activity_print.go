package cli

import (
	"bytes"
	"encoding/json"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/text/sanitize"
	"patchbay/mcp/activity"
	"patchbay/ui"
)

// maxActivityColumn keeps one long name from widening every row. Such a name pushes only its own row along.
const maxActivityColumn = 40

// activityPrinter prints calls in batches. Its columns only ever widen, so that later batches line up with the first.
type activityPrinter struct {
	console *console
	home    settings.Home
	json    bool
	// follows means that more batches will come.
	follows bool

	hasPrinted bool
	widths     []int
}

type activityReport struct {
	Time       time.Time        `json:"time"`
	Client     string           `json:"client"`
	Project    string           `json:"project"`
	Server     string           `json:"server"`
	Tool       string           `json:"tool"`
	DurationMs float64          `json:"durationMs"`
	Bytes      int              `json:"bytes"`
	Outcome    activity.Outcome `json:"outcome"`
}

func (p *activityPrinter) print(records []activity.Record) error {
	if len(records) == 0 {
		return nil
	}
	if p.json {
		return p.printJSON(records)
	}
	var rows [][]string
	if !p.hasPrinted {
		rows = append(rows, p.beginTable())
	}
	p.hasPrinted = true
	for _, record := range records {
		rows = append(rows, p.cells(record))
	}
	return p.printRows(rows)
}

// beginTable returns the headings. When more batches will come, it leaves room for what they usually hold.
func (p *activityPrinter) beginTable() []string {
	columns := []struct {
		heading    string
		usualWidth int
	}{
		{heading: "TIME"},
		{heading: "CLIENT", usualWidth: 12},
		{heading: "SERVER", usualWidth: 10},
		{heading: "TOOL", usualWidth: 24},
		{heading: "OUTCOME", usualWidth: len(activity.Cancelled)},
		{heading: "TOOK", usualWidth: len("999 ms")},
		{heading: "SIZE", usualWidth: len("999.9 kB")},
		{heading: "PROJECT"},
	}
	p.widths = make([]int, len(columns))
	headings := make([]string, len(columns))
	for i, column := range columns {
		headings[i] = column.heading
		if p.follows {
			p.widths[i] = column.usualWidth
		}
	}
	return headings
}

func (p *activityPrinter) cells(record activity.Record) []string {
	return []string{
		record.Time.Local().Format(time.DateTime),
		record.Client,
		record.Server,
		record.Tool,
		string(record.Outcome),
		ui.Duration(record.Duration),
		ui.Bytes(record.Bytes),
		p.home.Abbreviate(record.Project),
	}
}

func (p *activityPrinter) printRows(rows [][]string) error {
	const gap = 2
	for _, row := range rows {
		for column, text := range row {
			if width := (ui.Line{ui.Text(text)}).Width(); width <= maxActivityColumn {
				p.widths[column] = max(p.widths[column], width)
			}
		}
	}
	lines := make([]ui.Line, len(rows))
	for i, row := range rows {
		for column, text := range row {
			cell := ui.Text(text)
			padding := max(0, p.widths[column]-ui.Line{cell}.Width())
			lines[i] = append(lines[i], cell, ui.Space(padding+gap))
		}
	}
	return p.console.lines(lines)
}

func (p *activityPrinter) printJSON(records []activity.Record) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, record := range records {
		report := activityReport{
			Time:       record.Time.UTC(),
			Client:     record.Client,
			Project:    record.Project,
			Server:     record.Server,
			Tool:       record.Tool,
			DurationMs: float64(record.Duration) / float64(time.Millisecond),
			Bytes:      record.Bytes,
			Outcome:    record.Outcome,
		}
		if err := encoder.Encode(report); err != nil {
			return err
		}
	}
	return p.console.write(sanitize.JSON(text.String()))
}
