package views

import (
	"fmt"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool/changes"
	"patchbay/ui"
)

// shownEdits keeps the changes from crowding out the tools. The log has them all.
const shownEdits = 4

// Watched adds what is watched for a server, and how its tools changed at the latest restart.
func Watched(page *ui.Page, server *workspace.Server) {
	watch := server.Watch
	if watch == nil {
		return
	}
	page.Hang(ui.Line{ui.Faint("↻ ")}, ui.Muted(WatchNews(server)))
	if watch.Warning != "" {
		Warning(page, watch.Warning)
	}
	if watch.Pending || server.Status != mcp.OK {
		return
	}
	for _, change := range watch.Changes[:min(len(watch.Changes), shownEdits)] {
		if change.Breaking {
			page.Hang(ui.Line{ui.Error("  ✕ ")}, ui.Text(change.String()))
		} else {
			page.Hang(ui.Line{ui.Faint("  · ")}, ui.Text(change.String()))
		}
	}
	if more := len(watch.Changes) - shownEdits; more > 0 {
		page.Line(ui.Muted(fmt.Sprintf("    and %d more, under Logs", more)))
	}
}

// WatchNews says in one sentence where a watched server stands.
func WatchNews(server *workspace.Server) string {
	watch := server.Watch
	restarted := "Restarted"
	if watch.Cause != "" {
		restarted = "Restarted for " + watch.Cause
	}
	switch {
	case watch.Pending && server.Status == mcp.Connecting:
		return "Restarting for " + watch.Cause + "…"
	case watch.Pending:
		return "It did not start after the change to " + watch.Cause + ". The next save tries again."
	case watch.Round == 0:
		return "Watching " + watch.Paths
	case watch.IsFirstStart:
		return "Started after the change to " + watch.Cause + "."
	case len(watch.Changes) == 0:
		return restarted + ": its tools are the same."
	}
	news := restarted + ": " + ui.Count(len(watch.Changes), "change") + " to its tools"
	// The breaking changes come first.
	if !watch.Changes[0].Breaking {
		return news + "."
	}
	return fmt.Sprintf("%s, %d breaking.", news, changes.CountBreaking(watch.Changes))
}
