package model

import (
	"patchbay/internal/workspace"
	"patchbay/model/server"
	"patchbay/ui"
	"patchbay/ui/views"
)

// announceRestarts tells of a watched server's restart wherever the person is, unless its own tab shows that already.
// It comes before the new snapshot replaces the old one.
func (m *Model) announceRestarts(next *workspace.Snapshot) {
	for _, now := range next.Servers {
		if now.Watch == nil || now.Watch.Round == 0 && !now.Watch.Pending {
			continue
		}
		old, err := m.snapshot.Find(now.Name)
		news := views.WatchNews(now)
		if err == nil && old.Watch != nil && old.Watch.Round == now.Watch.Round && views.WatchNews(old) == news {
			continue
		}
		if tab, ok := m.inView().screen.(server.Model); !ok || tab.Server().Name != now.Name {
			m.message = ui.Accent(m.work.Secrets.String(now.Label() + ": " + news))
		}
	}
}
