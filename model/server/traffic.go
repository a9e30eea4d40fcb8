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
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// trafficPane keeps the newest exchange under the cursor until the person pauses or moves.
type trafficPane struct {
	screen.Browser
	*shared
	paused  bool
	traffic journal.View[journal.Exchange]
}

func (p *trafficPane) Refresh() tea.Cmd {
	if p.paused {
		return nil
	}
	if p.server.Journal != nil {
		p.traffic = p.server.Journal.Traffic()
	}
	traffic := p.traffic
	p.Load(screen.Items{
		Count: traffic.Len,
		Key:   func(i int) string { return strconv.Itoa(traffic.Dropped + i) },
		Matches: func(i int, query string) bool {
			e := traffic.At(i)
			return screen.Contains(query, e.Method, e.Caller, e.Tag, e.Failure, e.Params, e.Body)
		},
		Row: func(i, width int) ui.Line { return exchangeRow(traffic.At(i), width) },
		Detail: func(i int) *ui.Page {
			page := &ui.Page{}
			views.Exchange(page, traffic.At(i))
			return page
		},
		Empty: []string{"Nothing has been sent.", "Each request appears here with its reply once the server runs."},
	})
	p.End()
	return nil
}

// Below this width a row gives up the reply's size, and a call its method, to show which tool and who asked.
const roomForAll = 64

func exchangeRow(e journal.Exchange, width int) ui.Line {
	arrow, outcome := ui.Faint("→ "), ui.Line{}
	if e.Incoming {
		arrow = ui.S(themes.Accent, "← ")
	}
	switch {
	case e.Failure != "":
		outcome = ui.Line{ui.S(themes.Error, "✕ "+ui.Duration(e.Latency))}
	case e.Answered:
		outcome = ui.Line{ui.Muted(fmt.Sprintf("%6s", ui.Duration(e.Latency)))}
		if width >= roomForAll {
			outcome = slices.Insert(outcome, 0, ui.Faint(fmt.Sprintf("%7s  ", ui.Bytes(e.ReplySize))))
		}
	case e.ID != "":
		outcome = ui.Line{ui.Muted("waiting")}
	}
	outcome = slices.Concat(ui.Line{ui.Muted(ui.Brief(e.Caller))}.Truncate(width/4), ui.Line{ui.Space(1)}, outcome)
	subject := gjson.GetMany(e.Params, "name", "uri")
	method := ui.Text(ui.Brief(e.Method) + " ")
	if width < roomForAll && e.Method == "tools/call" {
		method = ui.Span{}
	}
	line := ui.Line{ui.Faint(e.Time.Format(time.TimeOnly) + " "), arrow, method, ui.S(themes.Code, ui.Brief(subject[0].Str+subject[1].Str))}
	return ui.Spread(line, outcome, width)
}

func (p *trafficPane) Keys() []keys.Offer {
	if p.Typing() || p.traffic.Len == 0 {
		return p.Browser.Keys()
	}
	return slices.Concat(followKeys(!p.paused), p.Browser.Keys(), keys.Show(keys.Copy))
}

func (p *trafficPane) Act(action keys.Action) tea.Cmd {
	switch i, ok := p.Current(); {
	case action == keys.Pause:
		p.paused = !p.paused
	case action == keys.Save:
		return export(p.shared, "traffic", p.traffic)
	case action == keys.Copy && ok:
		e := p.traffic.At(i)
		return screen.Copy(p.host, "the frame", cmp.Or(e.Body, e.Params))
	case p.Take(action) && (action.Move() != 0 || action == keys.DetailDown):
		p.paused = action != keys.Bottom
	}
	return p.Refresh()
}

func (p *trafficPane) View(width, height int) []ui.Line {
	return ui.Stack(width, height, nil, p.Browser.View, pausedLine(!p.paused))
}

func export[T any](s *shared, what string, view journal.View[T]) tea.Cmd {
	stem := s.server.Name + "-" + what
	return screen.Report(s.host, func() (string, error) {
		name, err := s.backend.SaveFile(stem, ".jsonl", view.JSONLines())
		return "Exported " + ui.Count(view.Len, "line") + " to " + name + " in the working directory.", err
	})
}
