package cli

import (
	"maps"
	"slices"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/check"
	"patchbay/mcp/tool/changes"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// checkResult is how one server's check went, in a word.
type checkResult string

const (
	checkPassed  checkResult = "passed"
	checkFailed  checkResult = "failed"
	checkSkipped checkResult = "skipped"
)

type checkReport struct {
	OK      bool           `json:"ok"`
	Servers []checkOutcome `json:"servers"`
	// Problems are faults in whole config files.
	Problems []string `json:"problems"`
	// compared means that the snapshot's file has been read, or written.
	compared bool
}

type checkOutcome struct {
	Name   string      `json:"name"`
	Result checkResult `json:"result"`
	Status mcp.Status  `json:"status,omitempty"`
	// Error says why there is no Report.
	Error string `json:"error,omitempty"`
	*check.Report
	Changes []changes.Change `json:"changes,omitempty"`
}

func (o checkOutcome) failed() bool { return o.Result == checkFailed }

// compare adds the changes since a snapshot. A breaking one fails its server, unless the file is being updated.
func (r *checkReport) compare(file changes.Snapshot, chosen []*workspace.Server, update bool) error {
	var listed []changes.Server
	for _, server := range chosen {
		listed = append(listed, changes.Server{
			Name:     server.Name,
			Tools:    server.Catalog.Tools,
			Unlisted: server.Status != mcp.OK,
		})
	}
	if !slices.ContainsFunc(listed, func(server changes.Server) bool { return !server.Unlisted }) {
		return nil
	}
	compare := file.Compare
	if update {
		compare = file.Update
	}
	byServer, err := compare(listed)
	if err != nil {
		return err
	}
	r.compared = true
	for _, name := range slices.Sorted(maps.Keys(byServer)) {
		outcome := r.outcomeOf(name)
		outcome.Changes = byServer[name]
		if !update && changes.CountBreaking(outcome.Changes) > 0 {
			outcome.Result = checkFailed
		}
	}
	return nil
}

// outcomeOf adds an outcome for a server that only the snapshot has.
func (r *checkReport) outcomeOf(name string) *checkOutcome {
	at := slices.IndexFunc(r.Servers, func(outcome checkOutcome) bool { return outcome.Name == name })
	if at < 0 {
		at = len(r.Servers)
		r.Servers = append(r.Servers, checkOutcome{Name: name, Result: checkSkipped, Error: "only the snapshot has it"})
	}
	return &r.Servers[at]
}

func (r *checkReport) print(console *console, opts checkOptions) error {
	if opts.json {
		return printJSON(console, r)
	}
	page := &ui.Page{}
	changed := 0
	for _, outcome := range r.Servers {
		outcome.addTo(page)
		changed += len(outcome.Changes)
	}
	if r.compared {
		page.Gap()
		page.Text(themes.Text, describeComparison(changed, opts))
	}
	return console.page(page)
}

func describeComparison(changed int, opts checkOptions) string {
	switch {
	case opts.update:
		return "Wrote " + opts.snapshot + "."
	case changed == 0:
		return "The tools match " + opts.snapshot + "."
	default:
		return ui.Count(changed, "change") + " since " + opts.snapshot + ". To accept, run this again with --update."
	}
}

func (o checkOutcome) addTo(page *ui.Page) {
	switch {
	case o.Report != nil:
		summary := views.CheckSummary(*o.Report)
		if o.failed() && len(o.Faults) == 0 {
			summary[0] = ui.Error("✕ " + ui.Count(changes.CountBreaking(o.Changes), "breaking change"))
		}
		page.Heading(o.Name+": ", summary...)
		views.Check(page, *o.Report)
	case o.failed():
		page.Heading(o.Name+": ", ui.Error("✕ not checked"))
		page.Text(themes.Text, o.Error)
	default:
		page.Heading(o.Name+": ", ui.Muted("skipped: "+o.Error))
	}
	if len(o.Changes) > 0 {
		page.Gap()
	}
	for _, change := range o.Changes {
		mark := ui.Muted("· changed: ")
		if change.Breaking {
			mark = ui.Error("✕ breaking: ")
		}
		page.Line(mark, ui.Text(change.String()))
	}
}
