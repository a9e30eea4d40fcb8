package server

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/tidwall/gjson"

	"patchbay/mcp/journal"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/views"
)

// trafficPane keeps the newest exchange under the cursor until the person pauses or moves.
type trafficPane struct {
	hub     Hub
	server  string
	paused  bool
	traffic journal.View[journal.Exchange]
	browser widget.Browser
	size    ui.Size
}

func (p trafficPane) Title() string { return "Traffic" }
func (p trafficPane) Typing() bool  { return p.browser.Typing() }

func (p trafficPane) position() ui.Line { return p.browser.Position() }

func (p trafficPane) WheelAction(wheel screen.Wheel) keys.Action { return p.browser.WheelAction(wheel) }

func (p trafficPane) Keys() []keys.Shortcut {
	if p.Typing() || p.traffic.Len == 0 {
		return p.browser.Keys()
	}
	return slices.Concat(followKeys(!p.paused), p.browser.Keys(), keys.Shown(keys.Copy))
}

func (p trafficPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.server = msg.server.Name
		p.follow()
	case screen.Typed:
		p.browser.Type(msg.Input)
	case keys.Action:
		effects = p.act(msg)
	}
	p.browser.Fit(p.size.Shorter(len(pausedLine(!p.paused))))
	return p, effects
}

func (p *trafficPane) follow() {
	if p.paused {
		return
	}
	p.traffic = p.hub.Traffic(p.server)
	p.browser.Load(exchangeItems{traffic: p.traffic},
		"Nothing has been sent.", "Each request appears here with its reply once the server runs.")
	p.browser.SelectLast()
}

func (p *trafficPane) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Save:
		return export(p.server+"-traffic", p.traffic)
	case keys.Copy:
		return p.copyFrame()
	case keys.Pause:
		p.paused = !p.paused
	default:
		p.browser.Act(action)
		if action.Move() != 0 || action == keys.DetailDown {
			p.paused = action != keys.Bottom
		}
	}
	p.follow()
	return nil
}

func (p trafficPane) copyFrame() screen.Effects {
	i, ok := p.browser.Current()
	if !ok {
		return nil
	}
	exchange := p.traffic.At(i)
	return screen.Send(screen.Copy{What: "the frame", Text: cmp.Or(exchange.Body, exchange.Params)})
}

func (p trafficPane) View() []ui.Line {
	return append(p.browser.View(), pausedLine(!p.paused)...)
}

// exchangeItems implements widget.Items.
type exchangeItems struct {
	traffic journal.View[journal.Exchange]
}

func (e exchangeItems) Len() int         { return e.traffic.Len }
func (e exchangeItems) Key(i int) string { return strconv.Itoa(e.traffic.Dropped + i) }

func (e exchangeItems) Matches(i int, query string) bool {
	exchange := e.traffic.At(i)
	return widget.Contains(query,
		exchange.Method, exchange.Caller, exchange.Tag, exchange.Failure, exchange.Params, exchange.Body)
}

func (e exchangeItems) Detail(i int) *ui.Page {
	page := &ui.Page{}
	views.Exchange(page, e.traffic.At(i))
	return page
}

// wideRow is the width below which a row gives up the reply's size, and a call its method. That leaves room for
// which tool was called, and by whom.
const wideRow = 64

func (e exchangeItems) Row(i, width int) ui.Line {
	exchange := e.traffic.At(i)
	arrow := ui.Faint("→ ")
	if exchange.Incoming {
		arrow = ui.Accent("← ")
	}
	left := ui.Line{ui.Faint(exchange.Time.Format(time.TimeOnly) + " "), arrow}
	if width >= wideRow || exchange.Method != "tools/call" {
		left = append(left, ui.Text(ui.Brief(exchange.Method)+" "))
	}
	subject := gjson.Get(exchange.Params, "name").Str + gjson.Get(exchange.Params, "uri").Str
	left = append(left, ui.Code(ui.Brief(subject)))
	caller := ui.Line{ui.Muted(ui.Brief(exchange.Caller))}.Truncate(width / 4)
	right := slices.Concat(caller, ui.Line{ui.Space(1)}, exchangeOutcome(exchange, width))
	return ui.Spread(left, right, width)
}

func exchangeOutcome(exchange journal.Exchange, width int) ui.Line {
	latency := ui.Muted(fmt.Sprintf("%6s", ui.Duration(exchange.Latency)))
	switch {
	case exchange.Failure != "":
		return ui.Line{ui.Error("✕ " + ui.Duration(exchange.Latency))}
	case exchange.IsError:
		return ui.Line{ui.Error("isError "), latency}
	case exchange.Declined:
		return ui.Line{ui.Muted("declined")}
	case exchange.Answered && width >= wideRow:
		return ui.Line{ui.Faint(fmt.Sprintf("%7s  ", ui.Bytes(exchange.ReplySize))), latency}
	case exchange.Answered:
		return ui.Line{latency}
	case exchange.ID != "":
		return ui.Line{ui.Muted("waiting")}
	default:
		return nil
	}
}
