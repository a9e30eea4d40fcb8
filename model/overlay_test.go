package model

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

func note(title, text string) widget.Note {
	page := &ui.Page{}
	page.Line(ui.Text(text))
	return widget.NewNote(title, page)
}

// rowOf returns the first row of the window that holds a text.
func (r root) rowOf(text string) int {
	r.t.Helper()
	above, _, _ := strings.Cut(r.sees(text).text(), text)
	return strings.Count(above, "\n")
}

func TestASmallOverlayIsAsTallAsItsContent(t *testing.T) {
	r := newRoot(t)
	r.Update(screen.Open{Dialog: note("Short", "one line")})
	Equal(t, r.rowOf("╰─ / search · esc back")-r.rowOf("╭─ Short"), 4)
	r.sees("STATUS")
}

func TestAnOverlayStandsAboveTheTiledDialogThatItConcerns(t *testing.T) {
	r := newRoot(t)
	r.Update(screen.Open{Dialog: note("", "the call").Placed(screen.Tiled)})
	r.Update(screen.Open{Dialog: note("Question", "the question")})
	r.sees("the call", "the question")
	Lacks(t, r.text(), "STATUS")
}

func TestAnInputStaysInPlaceWhileItsListShrinks(t *testing.T) {
	options := make([]widget.Option, 50)
	r := newRoot(t)
	r.Update(screen.Open{Dialog: widget.NewPicker("Choose", options)})
	top := r.rowOf("╭─ Choose")
	Equal(t, r.press("z").sees("Nothing matches").rowOf("╭─ Choose"), top)
}

func TestAMessageStandsInsideTheOverlay(t *testing.T) {
	r := newRoot(t)
	r.interruptWithAsker()
	r.pause().press("a").sees("│  For good?", "╰─ enter confirm")
}

func TestTheViewBehindAnOverlayStaysLive(t *testing.T) {
	r := newRoot(t)
	r.Update(screen.Open{Dialog: note("Short", "one line")})
	r.Update(snapshotTaken{snapshot: panel.Snapshot(panel.Server("third"))})
	r.sees("1 of 1")
}

func (r root) tabBarText() string { return r.tabBar.View().String() }

func TestADisabledServerHasATabOnlyWhileItIsOpen(t *testing.T) {
	off := panel.Server("off")
	off.Status = mcp.Disabled
	r := newRoot(t)
	r.Update(snapshotTaken{snapshot: panel.Snapshot(off, panel.Server("live"))})
	Lacks(t, r.tabBarText(), "off")
	Equal(t, r.press("tab tab").selectedServer().Name, "live")

	r.press("esc up enter").sees("Press d to switch it on")
	Contains(t, r.tabBarText(), "off")
	Equal(t, r.press("tab").selectedServer().Name, "live")
	Lacks(t, r.tabBarText(), "off")
}

func TestCrowdedTabsGiveUpTheirCountsAndKeepTheCurrentOneInView(t *testing.T) {
	var servers []*workspace.Server
	for i := range 20 {
		servers = append(servers, panel.Server(fmt.Sprint("mcp-", i)))
	}
	r := newRoot(t)
	r.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	r.Update(snapshotTaken{snapshot: panel.Snapshot(servers...)})
	Contains(t, r.tabBarText(), "Overview", "● mcp-4  ● mcp-5", "14 ›")
	r.press("tab")
	for _, server := range servers {
		Contains(t, r.press("tab").tabBarText(), server.Name+" ")
	}
}
