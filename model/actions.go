package model

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/decisions"
	"patchbay/model/keys"
	"patchbay/model/login"
	"patchbay/model/review"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
)

func (m *Model) globalKeys() []keys.Offer {
	offers := []keys.Offer{
		{Action: keys.NextTab}, {Action: keys.PreviousTab, Quiet: true}, {Action: keys.Trust},
		{Action: keys.Theme, Quiet: true}, {Action: keys.Help}, {Action: keys.Quit},
	}
	if m.tab != overviewTab {
		offers = append(offers, keys.Offer{Action: keys.Back, Quiet: true})
	}
	return offers
}

// serverKeys work on a server's row in the Overview and in its tab alike.
func (m *Model) serverKeys() []keys.Offer {
	server := m.currentTab().Subject()
	if server == nil || m.currentTab().Typing() {
		return nil
	}
	var offers []keys.Offer
	if label, _ := m.opening(server); label != "" {
		offers = append(offers, keys.As(keys.Open, label))
	}
	return append(offers,
		keys.If(server.Journal != nil, keys.Reconnect, server.Name+" cannot start: "+server.Headline()),
		keys.If(server.Entry.Remote() && server.Journal != nil, keys.Login, "Only a remote server that is allowed to start can log in.").Unless(true),
		keys.If(server.Review != nil, keys.Review, "Nothing of this name waits for your review.").Unless(server.Journal == nil))
}

// opening is what enter does with a server.
func (m *Model) opening(server *workspace.Server) (label string, open func() tea.Cmd) {
	switch {
	case server.Review != nil && (server.Status == mcp.Untrusted || server.Status == mcp.Denied):
		return "review", func() tea.Cmd { return m.act(keys.Review) }
	case server.UsesOAuth() && (m.tab == overviewTab || server.Status == mcp.Unauthenticated):
		return "log in", func() tea.Cmd { return m.act(keys.Login) }
	case m.tab == overviewTab:
		return "open", func() tea.Cmd {
			m.tab = server.Name
			return nil
		}
	}
	return "", nil
}

func (m *Model) act(action keys.Action) tea.Cmd {
	switch action {
	case keys.Quit, keys.Interrupt:
		return tea.Quit
	case keys.Suspend:
		return tea.Suspend
	case keys.NextTab:
		m.showTab(m.tabIndex() + 1)
	case keys.PreviousTab:
		m.showTab(m.tabIndex() - 1)
	case keys.Back:
		m.tab = overviewTab
	case keys.Help:
		return m.Open(screen.NewNote(m, "Keys", helpPage()))
	case keys.Trust:
		return m.Open(decisions.New(m, m.work, m.shorten))
	case keys.Theme:
		return m.nextTheme()
	default:
		return m.actOn(m.currentTab().Subject(), action)
	}
	return nil
}

func (m *Model) actOn(server *workspace.Server, action keys.Action) tea.Cmd {
	switch action {
	case keys.Open:
		_, open := m.opening(server)
		return open()
	case keys.Login:
		if server.Status != mcp.OK {
			return login.Open(m, m.work, server.Name, "")
		}
		return login.Open(m, m.work, server.Name, server.Login)
	case keys.Review:
		m.prompts.review = review.New(m, m.work, m.shorten, []trust.Review{*server.Review})
		return m.Open(m.prompts.review)
	default:
		m.work.Reconnect(server.Name)
		return nil
	}
}

func helpPage() *ui.Page {
	page := &ui.Page{}
	for _, group := range keys.Table() {
		page.Heading(group.Title)
		for _, binding := range group.Bindings {
			page.Hang(ui.Cell(ui.S(themes.Accent, strings.Join(binding.Names(), "  ")), 18), ui.Text(binding.Help))
		}
	}
	return page
}

func (m *Model) chooseTheme() {
	name := m.snapshot.Policy.Settings.Theme
	if name == m.pickedTheme {
		m.pickedTheme = ""
	}
	switch {
	case m.noColor:
		name = themes.NoColor
	case m.pickedTheme != "":
		name = m.pickedTheme
	case slices.Contains(themes.Names(), name):
	case m.lightTerminal:
		name = "light"
	default:
		name = "dark"
	}
	if m.theme == nil || m.theme.Name != name {
		m.theme = themes.New(name)
	}
}

func (m *Model) nextTheme() tea.Cmd {
	if m.noColor {
		m.Say("NO_COLOR is set, so there are no colours to change.")
		return nil
	}
	name := themes.Next(m.theme.Name)
	m.pickedTheme = name
	m.chooseTheme()
	return screen.Attempt(m, "Theme: "+name+".", func() error { return m.work.SetOption("patchbay", "theme", name) })
}
