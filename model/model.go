// Package model is the panel's root. It routes keys and messages to the screens, keeps the tabs and the stack of
// dialogs, and grants what the screens request. Package screen describes how they work together.
package model

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/sys/editor"
	"patchbay/internal/workspace"
	"patchbay/model/call"
	"patchbay/model/chat"
	"patchbay/model/images"
	"patchbay/model/keys"
	"patchbay/model/overview"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
)

// snapshotInterval merges a flood of changes into about one snapshot for each frame.
const snapshotInterval = 12 * time.Millisecond

// firstSnapshotTimeout is how long the servers have to connect before the panel shows their progress.
const firstSnapshotTimeout = 50 * time.Millisecond

// Options is what the panel needs from outside.
type Options struct {
	Workspace *workspace.Workspace
	Agent     chat.Agent
	Models    chat.Models
	Files     chat.Files
	Editors   *editor.Launcher
	Chat      chat.Options
	NoColor   bool
	// Gateway is the address that the gateway listens on, if it does.
	Gateway string
}

// Model implements tea.Model.
type Model struct {
	// WantsDemo means that the person quit in order to try the demo.
	WantsDemo bool

	ctx      context.Context
	work     *workspace.Workspace
	editors  *editor.Launcher
	keys     keys.Map
	snapshot *workspace.Snapshot
	// startup is what the first screens asked for. Init returns it.
	startup tea.Cmd

	size  ui.Size
	theme *themes.Theme
	look  look
	// message is shown above the footer until the next key.
	message    ui.Span
	confirming *confirmation

	lastID     screenID
	overview   *slot
	chat       *slot
	serverTabs map[string]*slot
	tab        *slot
	tabBar     ui.Tabs
	dialogs    []*dialog
	// overviewInView is what the Overview was last told.
	overviewInView bool

	prompts prompts
	gallery images.Gallery
	calls   call.History
}

// snapshotTaken brings the latest snapshot.
type snapshotTaken struct {
	snapshot *workspace.Snapshot
	// changed is closed once there is something newer.
	changed <-chan struct{}
}

// New returns the panel for a workspace. ctx ends when the panel quits.
func New(ctx context.Context, opts Options) *Model {
	work := opts.Workspace
	m := &Model{
		ctx:        ctx,
		work:       work,
		editors:    opts.Editors,
		keys:       keys.NewMap(),
		snapshot:   work.Snapshot(),
		look:       look{noColor: opts.NoColor},
		serverTabs: map[string]*slot{},
	}
	services := chat.Services{
		Context:  ctx,
		Agent:    opts.Agent,
		Models:   opts.Models,
		Hub:      work.Hub,
		Consent:  work.Consent,
		Defaults: work.Edits,
		Secrets:  work.Secrets,
		Files:    opts.Files,
	}
	chatTab, effects := chat.New(services, opts.Chat, m.snapshot)
	m.overview = m.newSlot(overview.New(overviewServices(ctx, work), m.snapshot, opts.Gateway))
	m.chat = m.newSlot(chatTab)
	m.tab = m.overview
	if opts.Chat.Thread != "" {
		m.tab = m.chat
	}
	m.startup = m.perform(m.chat.id, effects)
	m.applyTheme()
	return m
}

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd {
	return tea.Batch(m.takeFirstSnapshot, tea.RequestBackgroundColor, m.startup)
}

// takeFirstSnapshot skips the frames that would show quick servers half started. Nobody could read those, and
// drawing them takes the processor from the servers.
func (m *Model) takeFirstSnapshot() tea.Msg {
	ctx, cancel := context.WithTimeout(m.ctx, firstSnapshotTimeout)
	defer cancel()
	// A slower server is shown as connecting.
	_ = m.work.Hub.Settle(ctx)
	return m.takeSnapshot()
}

// takeSnapshot is a command, so it reads only what never changes in the model.
func (m *Model) takeSnapshot() tea.Msg {
	changed := m.work.Hub.Changed.Next()
	return snapshotTaken{snapshot: m.work.Snapshot(), changed: changed}
}

func (m *Model) takeSnapshotAfter(changed <-chan struct{}) tea.Cmd {
	return func() tea.Msg {
		time.Sleep(snapshotInterval)
		select {
		case <-changed:
			return m.takeSnapshot()
		case <-m.ctx.Done():
			return nil
		}
	}
}

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.updateImages(msg)
	handled := m.handle(msg)
	settled := m.settle()
	return m, tea.Batch(handled, settled, m.showImages())
}

func (m *Model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = ui.Size{Width: msg.Width, Height: msg.Height}
	case tea.BackgroundColorMsg:
		m.look.lightTerminal = !msg.IsDark()
		m.applyTheme()
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		return m.typeText(msg)
	case tea.MouseWheelMsg:
		return m.turnWheel(msg.Mouse())
	case tea.MouseClickMsg:
		return m.click(msg.Mouse())
	case snapshotTaken:
		refreshed := m.refresh(msg.snapshot)
		return tea.Batch(refreshed, m.takeSnapshotAfter(msg.changed))
	case pauseEnded:
		return m.endPause(msg)
	case importsFound:
		m.showImports(msg)
	case addressed:
		return m.route(msg.to, msg.msg)
	case screen.Request:
		return m.grant(rootID, msg)
	}
	return nil
}

// refresh gives a new snapshot to the screens that act on it out of view. The others get it when they are shown.
func (m *Model) refresh(snapshot *workspace.Snapshot) tea.Cmd {
	m.announceRestarts(snapshot)
	m.snapshot = snapshot
	m.applyTheme()
	m.closeTabsOfRemovedServers()
	slots := []*slot{m.chat}
	for _, d := range m.dialogs {
		slots = append(slots, d.slot)
	}
	var cmds []tea.Cmd
	for _, s := range slots {
		cmds = append(cmds, m.sendSnapshot(s))
	}
	return tea.Batch(cmds...)
}

// settle prepares the frame. It opens the prompts that are due, and brings the screens that are drawn up to date.
// That may close one or change its room, so it goes on until nothing is left to do.
func (m *Model) settle() tea.Cmd {
	var cmds []tea.Cmd
	for {
		cmds = append(cmds, m.promptForTrust(), m.promptForAnswer(), m.tellOverview())
		drawn := m.base()
		size := m.bodySize()
		isCurrent := drawn.snapshot == m.snapshot && drawn.size == size
		if d := m.overlay(); d != nil && isCurrent {
			drawn = d.slot
			size = m.overlayRoom(d)
		}
		switch {
		case drawn.snapshot != m.snapshot:
			cmds = append(cmds, m.sendSnapshot(drawn))
		case drawn.size != size:
			drawn.size = size
			cmds = append(cmds, m.send(drawn, screen.Resize{Size: size}))
		default:
			m.fitTabBar()
			m.drawScreens()
			return tea.Batch(cmds...)
		}
	}
}
