package views

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/mcp/check"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	// A finding shows so many places that have details, a line each, or so many that have only a name.
	maxDetailedPlaces = 5
	maxNamedPlaces    = 10
	findingIndent     = 2
)

// CheckSummary says in one line how a check went.
func CheckSummary(report check.Report) ui.Line {
	verdict := ui.S(themes.OK, "✓ no faults")
	if len(report.Faults) > 0 {
		verdict = ui.Error("✕ " + ui.Count(len(report.Faults), "fault"))
	}
	return ui.Line{verdict, ui.Text(", " + ui.Count(len(report.Warnings), "warning"))}
}

// Check appends what a check found, from the size of the server's tools on.
func Check(page *ui.Page, report check.Report) {
	const facts = "Protocol %s, %s, %s tokens."
	page.Line(ui.Muted(fmt.Sprintf(facts, report.Protocol, ui.Count(report.Tools, "tool"), ui.Tokens(report.Tokens))))
	if len(report.Largest) > 1 {
		var costs []string
		for _, cost := range report.Largest {
			costs = append(costs, cost.Tool+" "+ui.Tokens(cost.Tokens))
		}
		page.Hang(ui.Line{ui.Muted("Largest: ")}, ui.Muted(strings.Join(costs, ", ")))
	}
	for _, fault := range report.Faults {
		finding(page, ui.Error("✕ fault: "), fault)
	}
	for _, warning := range report.Warnings {
		finding(page, ui.Warn("! warning: "), warning)
	}
}

func finding(page *ui.Page, mark ui.Span, found check.Finding) {
	page.Gap()
	page.Hang(ui.Line{mark}, ui.Strong(found.Cause))
	indent := ui.Line{ui.Space(findingIndent)}
	hasDetails := slices.ContainsFunc(found.Places, func(place check.Place) bool { return place.Detail != "" })
	limit := maxNamedPlaces
	if hasDetails {
		limit = maxDetailedPlaces
	}
	shown := found.Places[:min(len(found.Places), limit)]
	if hasDetails {
		for _, place := range shown {
			page.Hang(indent, detailedPlace(place)...)
		}
	} else if shown[0].Kind != check.Server {
		page.Hang(indent, namedPlaces(shown)...)
	}
	if more := len(found.Places) - len(shown); more > 0 {
		page.Hang(indent, ui.Muted(fmt.Sprintf("and %d more, which `mcp check --json` lists", more)))
	}
	page.Hang(ui.Line{ui.Space(findingIndent), ui.Accent("Mend: ")}, ui.Text(found.Mend))
}

func detailedPlace(place check.Place) ui.Line {
	if place.Kind == check.Server {
		return ui.Line{ui.Text(place.Detail)}
	}
	line := namedPlaces([]check.Place{place})
	if place.Detail == "" {
		return line
	}
	return append(line, ui.Text(": "+place.Detail))
}

// namedPlaces lists names, and says their kind wherever that changes.
func namedPlaces(places []check.Place) ui.Line {
	var line ui.Line
	for i, place := range places {
		if i > 0 {
			line = append(line, ui.Muted(", "))
		}
		if i == 0 || places[i-1].Kind != place.Kind {
			noun := string(place.Kind)
			if i+1 < len(places) && places[i+1].Kind == place.Kind {
				noun += "s"
			}
			line = append(line, ui.Muted(noun+" "))
		}
		line = append(line, ui.Code(place.Name))
	}
	return line
}
