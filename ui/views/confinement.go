package views

import (
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/text/sanitize"
	"patchbay/mcp/config"
	"patchbay/mcp/denial"
	"patchbay/mcp/reach"
	"patchbay/ui"
)

// Reach adds in plain words all that a confined server can reach.
func Reach(page *ui.Page, confinement config.Confinement, home settings.Home) {
	for _, line := range reach.Describe(confinement, home) {
		page.Field(strings.ToLower(line.Label), ui.Text(sanitize.Strict(line.Text)))
	}
	if confinement.Project == "" {
		page.Field("project", ui.Text("not read, since it holds your home or the server serves all projects"))
	}
}

// GrantTarget draws what a grant opens, with nothing invisible.
func GrantTarget(grant denial.Grant, home settings.Home) ui.Span {
	switch grant.Kind {
	case denial.Network:
		return ui.Text("all of the network")
	case denial.Host:
		return ui.Code(sanitize.Strict(grant.Target))
	default:
		return ui.Code(sanitize.Strict(home.Abbreviate(grant.Target)))
	}
}

// Grants writes what a confined server has been granted, in one line.
func Grants(grants confine.Grants, home settings.Home) ui.Line {
	var parts []ui.Line
	for _, grant := range denial.Split(grants) {
		parts = append(parts, ui.Line{ui.Muted(grant.Verb() + " "), GrantTarget(grant, home)})
	}
	if len(parts) == 0 {
		return ui.Line{ui.Muted("with no grants")}
	}
	return ui.Join(parts...)
}
