package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/recall"
	"patchbay/model/call"
	"patchbay/model/confirm"
	"patchbay/model/login"
	"patchbay/model/screen"
	"patchbay/ui"
)

// grant does what a screen has asked for.
func (m *Model) grant(from screenID, request screen.Request) tea.Cmd {
	switch request := request.(type) {
	case screen.Say:
		m.say(request.Text)
	case screen.Fail:
		m.fail(request.Err)

	case screen.Open:
		m.open(from, request.Dialog)
	case screen.Interrupt:
		_, pause := m.interrupt(from, request.Dialog)
		return pause
	case screen.Withdraw:
		m.withdraw(from)
	case screen.AwaitPause:
		return m.awaitPause(from)
	case screen.Close:
		return m.close(from, request.Result)

	case screen.ShowOverview:
		m.tab = m.overview
	case screen.ShowTool:
		return m.showTool(request.Server, request.Tool)
	case screen.ConfirmEdit:
		return address(from, confirm.Preview(m.work.Edits, request))
	case screen.LogIn:
		return m.logIn(request.Server)
	case screen.CallTool:
		dialog, effects := m.calls.OpenTool(m.callServices(), request.Server.Entry, request.Tool)
		return m.perform(m.open(from, dialog), effects)
	case screen.KeepForm:
		m.calls.Keep(request.Dialog)
	case screen.Fetch:
		return m.fetch(from, request)

	case screen.Copy:
		return m.copy(request)
	case screen.OpenLink:
		return openLink(m.work.Home.Shell, request.Link)
	case screen.EditJSON:
		return editJSON(m.editors, from, request.Text)
	case screen.Save:
		return save(m.snapshot.Sources.WorkDir, request)
	}
	return nil
}

func (m *Model) say(text string) {
	if text != "" {
		m.message = ui.Accent(text)
	}
}

func (m *Model) fail(err error) {
	m.message = ui.Error(m.work.Secrets.String(err.Error()))
}

func (m *Model) logIn(server *workspace.Server) tea.Cmd {
	dialog, effects := login.New(m.ctx, m.work.Logins, server)
	return m.perform(m.open(rootID, dialog), effects)
}

func (m *Model) fetch(from screenID, request screen.Fetch) tea.Cmd {
	server, err := m.snapshot.Find(request.Server)
	if err != nil {
		m.fail(err)
		return nil
	}
	dialog, effects := m.calls.OpenFetch(m.callServices(), server.Entry, request.Listing)
	return m.perform(m.open(from, dialog), effects)
}

func (m *Model) callServices() call.Services {
	calls := recall.NewStore(m.work.Home, m.snapshot.Sources.Project, m.work.Secrets)
	return call.Services{
		Context:     m.ctx,
		Hub:         m.work.Hub,
		Calls:       calls,
		Secrets:     m.work.Secrets,
		Confinement: m.confinementServices(),
	}
}
