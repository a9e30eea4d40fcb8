package server

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// offersPane lists resources or prompts. It asks the server only once it is looked at.
type offersPane struct {
	screen.Browser
	*shared
	kind   string
	list   func(context.Context, mcp.Caller, string) ([]tool.Offer, error)
	offers []tool.Offer
	asked  offersVersion
}

// offersVersion tells a late reply from a current one.
type offersVersion struct {
	connection int64
	changes    int
}

func (p *offersPane) Refresh() tea.Cmd {
	version, name := offersVersion{p.server.Connection, p.server.OffersVersion}, p.server.Name
	switch {
	case p.server.Status != mcp.OK:
		p.asked = offersVersion{}
		p.show(nil, "Its "+p.kind+" appear here once it is connected.")
		return nil
	case p.asked == version:
		return nil
	}
	p.asked = version
	p.show(p.offers, "Asking the server…")
	return screen.Async(func() ([]tool.Offer, error) { return p.list(p.host.Context(), mcp.Caller{Label: "panel"}, name) }, func(offers []tool.Offer, err error) tea.Cmd {
		if p.asked == version && err != nil {
			p.show(nil, "Its "+p.kind+" could not be listed: "+err.Error(), "Press r to reconnect.")
		} else if p.asked == version {
			p.show(offers, "This server has no "+p.kind+".", "Press 1 for its tools.")
		}
		return nil
	})
}

func (p *offersPane) show(offers []tool.Offer, empty ...string) {
	p.offers = offers
	p.Load(screen.Items{
		Count: len(offers),
		Key:   func(i int) string { return offers[i].Name + offers[i].URI },
		Matches: func(i int, query string) bool {
			return screen.Contains(query, offers[i].Name, offers[i].URI, offers[i].Description)
		},
		Row: func(i, width int) ui.Line {
			note := ui.Muted(ui.Brief(cmp.Or(offers[i].URI, offers[i].Description)))
			if updates, following := p.server.Followed[offers[i].URI]; following {
				note = ui.S(themes.Accent, "following: "+ui.Count(updates, "update"))
			}
			return append(ui.Cell(ui.Text(ui.Brief(offers[i].Name)), min(width*2/5, 28)), note)
		},
		Detail: func(i int) *ui.Page {
			page := &ui.Page{}
			page.Line(ui.Strong(offers[i].Name), ui.Muted("  "+offers[i].MIME))
			page.Text(themes.Code, offers[i].URI)
			page.Text(themes.Text, offers[i].Description)
			views.Params(page, offers[i].Params)
			return page
		},
		Empty: empty,
	})
}

func (p *offersPane) Keys() []keys.Offer {
	if _, ok := p.Current(); ok && !p.Typing() {
		return append([]keys.Offer{keys.As(keys.Enter, "open")}, p.Browser.Keys()...)
	}
	return p.Browser.Keys()
}

func (p *offersPane) Act(action keys.Action) tea.Cmd {
	if p.Take(action) {
		return nil
	}
	i, _ := p.Current()
	return p.host.UseOffer(p.server.Name, p.offers[i])
}
