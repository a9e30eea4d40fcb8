package server

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

// listVersion tells a late reply from a current one.
type listVersion struct {
	connection int64
	changes    int
}

// listed brings a pane the server's resources or prompts.
type listed struct {
	pane     paneIndex
	version  listVersion
	listings []tool.Listing
	err      error
}

// listingsPane lists the server's resources, or its prompts. It asks the server only once it is looked at.
type listingsPane struct {
	ctx    context.Context
	hub    Hub
	index  paneIndex
	server *workspace.Server

	asked    listVersion
	listings []tool.Listing
	advice   []string
	browser  widget.Browser
	size     ui.Size
}

func (p listingsPane) Title() string {
	if p.index == resourcesIndex {
		return "Resources"
	}
	return "Prompts"
}

func (p listingsPane) noun() string    { return strings.ToLower(p.Title()) }
func (p listingsPane) Typing() bool    { return p.browser.Typing() }
func (p listingsPane) View() []ui.Line { return p.browser.View() }

func (p listingsPane) position() ui.Line { return p.browser.Position() }

func (p listingsPane) WheelAction(wheel screen.Wheel) keys.Action {
	return p.browser.WheelAction(wheel)
}

func (p listingsPane) Keys() []keys.Shortcut {
	if _, ok := p.browser.Current(); ok && !p.Typing() {
		return append([]keys.Shortcut{keys.Enter.As("open")}, p.browser.Keys()...)
	}
	return p.browser.Keys()
}

func (p listingsPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.server = msg.server
		effects = p.refresh()
	case listed:
		p.takeList(msg)
	case screen.Typed:
		p.browser.Type(msg.Input)
	case keys.Action:
		effects = p.act(msg)
	}
	p.browser.Fit(p.size)
	return p, effects
}

func (p *listingsPane) refresh() screen.Effects {
	if p.server.Status != mcp.OK {
		p.asked = listVersion{}
		p.show(nil, "Its "+p.noun()+" appear here once it is connected.")
		return nil
	}
	version := listVersion{connection: p.server.Connection, changes: p.server.ListingsVersion}
	if version == p.asked {
		// The rows count the updates of followed resources.
		p.show(p.listings, p.advice...)
		return nil
	}
	p.asked = version
	p.show(p.listings, "Asking the server…")
	return screen.Run(p.list)
}

func (p listingsPane) list() tea.Msg {
	request := p.hub.Prompts
	if p.index == resourcesIndex {
		request = p.hub.Resources
	}
	listings, err := request(p.ctx, mcp.Caller{Label: "panel"}, p.server.Name)
	return listed{pane: p.index, version: p.asked, listings: listings, err: err}
}

func (p *listingsPane) takeList(msg listed) {
	if msg.version != p.asked {
		return
	}
	if msg.err != nil {
		p.show(nil, "Its "+p.noun()+" could not be listed: "+msg.err.Error(), "Press r to reconnect.")
		return
	}
	p.show(msg.listings, "This server has no "+p.noun()+".", "Press 1 for its tools.")
}

func (p *listingsPane) show(listings []tool.Listing, advice ...string) {
	p.listings = listings
	p.advice = advice
	p.browser.Load(listingItems{listings: listings, followed: p.server.Followed}, advice...)
}

func (p *listingsPane) act(action keys.Action) screen.Effects {
	taken := p.browser.Act(action)
	if taken {
		return nil
	}
	i, _ := p.browser.Current()
	return screen.Send(screen.Fetch{Server: p.server.Name, Listing: p.listings[i]})
}

// listingItems implements widget.Items.
type listingItems struct {
	listings []tool.Listing
	// followed counts the updates of each resource that is being followed, by its URI.
	followed map[string]int
}

func (l listingItems) Len() int         { return len(l.listings) }
func (l listingItems) Key(i int) string { return l.listings[i].Name + l.listings[i].URI }

func (l listingItems) Matches(i int, query string) bool {
	return widget.ContainsWords(query, l.listings[i].Name, l.listings[i].URI, l.listings[i].Description)
}

func (l listingItems) Rank(i int, query string) widget.Rank {
	return min(widget.RankName(query, l.listings[i].Name), widget.RankName(query, l.listings[i].URI))
}

func (l listingItems) Row(i, width int) ui.Line {
	listing := l.listings[i]
	note := ui.Muted(ui.Brief(listing.URI))
	if listing.URI == "" {
		note = ui.Muted(markdown.Summary(listing.Description))
	}
	if updates, following := l.followed[listing.URI]; following {
		note = ui.Accent("following: " + ui.Count(updates, "update"))
	}
	return append(ui.Cell(ui.Text(ui.Brief(listing.Name)), min(width*2/5, 28)), note)
}

func (l listingItems) Detail(i int) *ui.Page {
	listing := l.listings[i]
	page := &ui.Page{}
	page.Line(ui.Strong(listing.Name), ui.Muted("  "+listing.MIME))
	page.Text(themes.Code, listing.URI)
	markdown.Description(page, themes.Text, 0, listing.Description)
	views.Params(page, listing.Params)
	return page
}
