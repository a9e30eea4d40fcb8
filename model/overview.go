package model

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/presence"
	"patchbay/internal/sys/footprint"
	"patchbay/internal/workspace"
	"patchbay/mcp/activity"
	"patchbay/model/overview"
)

func overviewServices(ctx context.Context, work *workspace.Workspace) overview.Services {
	register := presence.In(work.Home)
	services := overview.Services{
		Context:     ctx,
		Calls:       activity.NewStore(work.Home),
		Register:    register,
		RegisterDir: register.Dir(),
		Settle:      work.Hub.Settle,
	}
	if footprint.Supported {
		services.Measure = footprint.Measure
	}
	return services
}

// tellOverview says when the Overview comes into view or leaves it, since it reads and measures only in between.
func (m *Model) tellOverview() tea.Cmd {
	inView := m.inView() == m.overview
	if inView == m.overviewInView {
		return nil
	}
	m.overviewInView = inView
	return m.send(m.overview, overview.Visibility{InView: inView})
}
