package overview

import (
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/ui"
)

// Heights include a pane's frame.
const (
	frameRows = 2
	// sideBySideWidth is the width from which two panes share their rows.
	sideBySideWidth = 110
	maxDetailWidth  = 84
	minClientsWidth = 44
	maxClientsWidth = 72
	// minDetailRows shows a working server's command, source and process.
	minDetailRows  = 5
	minToolsRows   = 6
	minFeedRows    = 3
	usefulFeedRows = 5
	// goodFeedRows is what the feed keeps before the tools or the clients get a pane above or below it.
	goodFeedRows = 8
)

// layout holds the sizes of the panes below the table. One that is left out has no height.
type layout struct {
	detail, tools, feed, clients ui.Size
	// detailLines is the content of the detail, whose length decides its height.
	detailLines []ui.Line
}

func (m Model) layout() layout {
	var panes layout
	room := m.size
	if !m.enlarged {
		server := m.Selected()
		if server == nil {
			return panes
		}
		room = room.Shorter(len(m.notices()) + tableFrameRows + m.tableRows())
		room = room.Shorter(m.placeServer(&panes, server, room))
	}
	m.placeActivity(&panes, room)
	return panes
}

// placeServer sizes the detail and the tools, and returns the rows that they take. Where there is room, that is the
// same for all servers, so that the feed stays where it is while the cursor moves.
func (m Model) placeServer(panes *layout, server *workspace.Server, room ui.Size) int {
	hasTools := len(server.Catalog.Enabled) > 0
	toolsBeside := hasTools && room.Width >= sideBySideWidth
	panes.detail = room
	if toolsBeside {
		panes.detail.Width = min(room.Width*11/20, maxDetailWidth)
	}
	panes.detailLines = m.detail(server).Indented(panes.detail.Inside().Width)
	needed := len(panes.detailLines) + frameRows
	height := max(needed, min(room.Height*2/5, room.Height-goodFeedRows))
	// What is wrong with a server, and the next step, matter more than the feed. Its other details matter less.
	if server.Status == mcp.OK && attention(server) == nil {
		height = min(height, max(room.Height-usefulFeedRows, minDetailRows))
	}
	if room.Height-height < minFeedRows {
		height = room.Height
	}
	panes.detail.Height = height
	switch {
	case toolsBeside:
		panes.tools = room.Narrower(panes.detail.Width).WithHeight(height)
	case hasTools && height-needed >= minToolsRows:
		panes.detail.Height = needed
		panes.tools = room.WithHeight(height - needed)
	}
	return height
}

func (m Model) placeActivity(panes *layout, room ui.Size) {
	panes.feed = room
	if room.Width >= sideBySideWidth {
		panes.feed = room.Narrower(min(max(room.Width*7/20, minClientsWidth), maxClientsWidth))
		panes.clients = room.Narrower(panes.feed.Width)
		return
	}
	wanted := len(m.clientRows(room)) + frameRows
	height := min(wanted, room.Height/2, room.Height-goodFeedRows)
	if height >= min(wanted, max(len(m.clients), 2)+frameRows) || m.enlarged {
		panes.clients = room.WithHeight(max(height, frameRows+1))
		panes.feed = room.Shorter(panes.clients.Height)
	}
}
