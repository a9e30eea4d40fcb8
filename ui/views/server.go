// Package views lays out patchbay's own things as pages, for the panel and the commands alike.
package views

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
)

func statusLook(status mcp.Status) (role themes.Role, glyph string) {
	switch status {
	case mcp.OK:
		return themes.OK, "●"
	case mcp.Connecting:
		return themes.Accent, "◌"
	case mcp.Unauthenticated:
		return themes.Warn, "◐"
	case mcp.Failed:
		return themes.Error, "✕"
	case mcp.Untrusted:
		return themes.Warn, "?"
	case mcp.Denied:
		return themes.Muted, "⊘"
	default:
		return themes.Faint, "○"
	}
}

// Glyph draws the mark of a status, in its colour.
func Glyph(status mcp.Status) ui.Span { return ui.S(statusLook(status)) }

// Status draws the mark and the word of a status.
func Status(status mcp.Status) ui.Span {
	role, glyph := statusLook(status)
	return ui.S(role, glyph+" "+string(status))
}

// ToolCount writes "12/14" when a filter hides some tools, and otherwise "14".
func ToolCount(catalog *mcp.Catalog) string {
	if len(catalog.Enabled) == len(catalog.Tools) {
		return strconv.Itoa(len(catalog.Tools))
	}
	return fmt.Sprintf("%d/%d", len(catalog.Enabled), len(catalog.Tools))
}

// Warning adds a warning to a page.
func Warning(page *ui.Page, text string) {
	page.Hang(ui.Line{ui.Warn("! ")}, ui.Text(text))
}

// Trouble adds why a server is not working, what to do about it, and its warnings.
func Trouble(page *ui.Page, server *workspace.Server, sources config.Sources) {
	Watched(page, server)
	if server.Status != mcp.OK {
		failure(page, server, sources)
	}
	for _, warning := range slices.Concat(server.Warnings, server.SharingNotices()) {
		Warning(page, warning)
	}
	if changed := len(server.Catalog.Drifts); changed > 0 {
		Warning(page, ui.Count(changed, "tool")+" changed or appeared since you last accepted this server's tools")
	}
}

func failure(page *ui.Page, server *workspace.Server, sources config.Sources) {
	headline := strings.Replace(server.Headline(), server.Dir, sources.Shorten(server.Dir), 1)
	page.Hang(ui.Line{Status(server.Status), ui.Space(2)}, ui.Text(headline))
	if _, details, _ := strings.Cut(server.Reason, "\n"); details != "" {
		page.Gap()
		for line := range strings.SplitSeq(details, "\n") {
			page.Hang(ui.Line{ui.Faint("│ ")}, ui.Muted(line))
		}
		page.Gap()
	}
	if step := nextStep(server); step != "" {
		page.Line(ui.Muted(step))
	}
}

func nextStep(server *workspace.Server) string {
	switch {
	case server.Status == mcp.Unauthenticated:
		return "Press enter to log in."
	case server.Status == mcp.Untrusted || server.Status == mcp.Denied:
		return "Nothing has been started or contacted. Press enter to review it."
	case server.Status == mcp.Disabled:
		return "Press d to switch it on."
	case server.Status == mcp.Idle:
		return "The next call starts it again. Press r to start it now."
	case server.Entry.Err != nil:
		return "Press e to edit the file."
	case server.Rule == trust.Stopped:
		return ""
	case server.Entry.Ambiguous != nil:
		return "Press m to choose what the path means."
	case server.Status == mcp.Failed && server.LacksVariable:
		return "Press enter to give it a value, which is stored as a secret."
	case server.Status == mcp.Failed && server.Entry.Confinement.On:
		return "It is confined. Press b to see its grants, e to edit its entry, or r to try again."
	case server.Status == mcp.Failed && server.Retrying:
		return "patchbay will try again. Press r to try now, or e to edit its entry."
	case server.Status == mcp.Failed:
		return "Press e to edit its entry, or r to try again."
	default:
		return ""
	}
}

// Connection adds what a running server says of itself.
func Connection(page *ui.Page, server *workspace.Server, sources config.Sources) {
	if server.Status == mcp.OK {
		info := server.Info
		name := strings.TrimSpace(ui.Brief(info.Name) + " " + ui.Brief(info.Version))
		page.Field("server", ui.Text(name), ui.Muted("  MCP "+info.Protocol+" over "+string(info.Transport)))
	}
	if server.Login != "" {
		page.Field("login", ui.Text(server.Login))
	}
	if server.Dir != "" {
		page.Field("runs in", ui.Text(sources.Shorten(server.Dir)))
	}
}
