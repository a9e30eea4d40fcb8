package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/model/filter"
	"patchbay/model/keys"
	"patchbay/model/manage"
	"patchbay/model/overview"
	"patchbay/model/screen"
	"patchbay/model/server"
	"patchbay/model/widget/confinement"
	"patchbay/trust"
)

// selectedServer returns the server that the server keys act on, or nil.
func (m *Model) selectedServer() *workspace.Server {
	switch tab := m.tab.screen.(type) {
	case overview.Model:
		return tab.Selected()
	case server.Model:
		return tab.Server()
	default:
		return nil
	}
}

// serverKeys work on a server's row in the Overview and in its tab alike.
func (m *Model) serverKeys() []keys.Shortcut {
	s := m.selectedServer()
	if s == nil || m.tab.screen.Typing() {
		return nil
	}
	onOverview := m.tab == m.overview
	serverTab, _ := m.tab.screen.(server.Model)
	var shortcuts []keys.Shortcut
	if action, label := m.enterAction(s); action != 0 {
		shortcuts = append(shortcuts, keys.Open.As(label))
	}
	shortcuts = append(shortcuts,
		keys.Mend.Shown().
			OnlyIf(s.Entry.Ambiguous != nil, "It has no relative path to mend."),
		keys.Filter.Shown().HiddenIf(!onOverview && !serverTab.ShowsTools()).
			OnlyIf(len(s.Catalog.Tools) > 0, s.Name+" has listed no tools to filter."),
		keys.Reconnect.Shown().HiddenIf(!onOverview && s.Status == mcp.OK).
			OnlyIf(s.Allowed, s.Name+" cannot start: "+s.Headline()),
		keys.Login.Hidden().
			OnlyIf(s.Allowed && s.Entry.Remote(), "Only a remote server that is allowed to start can log in."),
		keys.Review.Shown().HiddenIf(!s.Allowed).
			OnlyIf(s.Review != nil, "Nothing of this name waits for your review."),
		keys.EditFile.Shown().HiddenIf(s.Status != mcp.Failed).
			OnlyIf(s.Entry.Scope != config.Plugin, "It belongs to a plugin, whose files dcode manages."),
		keys.Switch.As("switch on").HiddenIf(s.Status != mcp.Disabled),
		shareKey(s),
		confineKey(s),
		keys.Remove.Hidden().
			OnlyIf(s.Entry.Scope != config.Connector, "It is the agent's connector. Press e to edit its file."),
	)
	return withAdHocKeys(s, shortcuts)
}

// enterAction returns what enter does with a server: review it, ask for a variable, log in, or else open its tab.
func (m *Model) enterAction(s *workspace.Server) (action keys.Action, label string) {
	onOverview := m.tab == m.overview
	switch {
	case s.Review != nil && (s.Status == mcp.Untrusted || s.Status == mcp.Denied):
		return keys.Review, "review"
	case s.NeedsVariable():
		return keys.Enter, "set variable"
	case s.UsesOAuth() && (onOverview || s.Status == mcp.Unauthenticated):
		return keys.Login, "log in"
	case onOverview:
		return keys.Open, "open"
	default:
		return 0, ""
	}
}

func (m *Model) actOnServer(s *workspace.Server, action keys.Action) tea.Cmd {
	if action == keys.Open {
		action, _ = m.enterAction(s)
	}
	switch action {
	case keys.Open:
		return m.showServer(s)
	case keys.Enter:
		return m.askForVariables(s)
	case keys.Reconnect:
		return m.perform(rootID, screen.Do(func() { m.work.Hub.BeginRestart(s.Name) }))
	case keys.Login:
		return m.logIn(s)
	case keys.Review:
		prompt := m.newReview([]trust.Review{*s.Review})
		m.prompts.reviewDialog = m.open(rootID, prompt)
	case keys.Filter:
		m.open(rootID, filter.New(m.work.Edits, s))
	case keys.SaveServer:
		m.open(rootID, manage.NewSave(m.work.Edits, s))
	case keys.Mend:
		return manage.PickMend(m.work.Edits, s.Entry)
	case keys.Switch:
		return m.perform(rootID, switchOnOrOff(m.work.Edits, s.Name))
	case keys.Confine:
		m.open(rootID, confinement.Change(m.confinementServices(), s))
	case keys.Share:
		return m.perform(rootID, toggleSharing(m.work.Edits, s.Name))
	case keys.Remove:
		return m.grant(rootID, screen.ConfirmEdit{
			Edit:  m.work.Edits.Removing(s.Entry),
			Title: "Remove " + s.Name + "?",
			Verb:  "remove",
			Done:  "Removed " + s.Name + ".",
		})
	case keys.EditFile:
		return editFile(m.editors, s.Entry.Path)
	}
	return nil
}

func (m *Model) askForVariables(s *workspace.Server) tea.Cmd {
	names := s.Entry.MissingVariables(m.snapshot.Policy.Settings.Env)
	if len(names) == 0 {
		// They have been set since the server failed.
		return m.actOnServer(s, keys.Reconnect)
	}
	m.open(rootID, manage.NewVariables(m.ctx, m.work.Edits, s.Entry, names))
	return nil
}

func switchOnOrOff(edits *workspace.Edits, name string) screen.Effects {
	return screen.Report(func() (string, error) {
		on, err := edits.Toggle(name)
		if on {
			return "Switched " + name + " on.", err
		}
		return "Switched " + name + " off. Press d to switch it on again.", err
	})
}

func shareKey(s *workspace.Server) keys.Shortcut {
	if err := s.Entry.CheckShareable(); err != nil {
		return keys.Share.Hidden().OnlyIf(false, "It stays unshared: "+err.Error()+".")
	}
	if s.Entry.Sharing.On {
		return keys.Share.As("stop sharing").HiddenIf(true)
	}
	return keys.Share.Hidden()
}

func toggleSharing(edits *workspace.Edits, name string) screen.Effects {
	return screen.Report(func() (string, error) {
		on, err := edits.ToggleSharing(name)
		if on {
			return "Shared " + name + ": one process serves all your clients. Press H to end that.", err
		}
		return name + " is not shared: each client starts a process of its own.", err
	})
}
