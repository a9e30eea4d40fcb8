package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/internal/text/sanitize"
	"patchbay/mcp"
	"patchbay/mcp/journal"
	"patchbay/ui"
)

// tracer prints a server's traffic and log on stderr as they happen. It reads the journal, which masks the secrets,
// and so a slow terminal never holds up the server.
type tracer struct {
	console *console
	hub     *mcp.Hub
	server  string
	ended   chan struct{}
	running sync.WaitGroup

	// These count the items that have been dealt with since the journal began.
	exchangesRead int
	linesRead     int
	// unanswered reads the requests that had no reply when they were last read.
	unanswered []func() journal.Exchange
}

// traceLine is a line to print, with the time of what it tells.
type traceLine struct {
	time time.Time
	text string
}

func startTrace(console *console, hub *mcp.Hub, server string) *tracer {
	t := &tracer{console: console, hub: hub, server: server, ended: make(chan struct{})}
	t.running.Go(t.run)
	return t
}

// stop returns once all that has happened so far is printed.
func (t *tracer) stop() {
	close(t.ended)
	t.running.Wait()
}

func (t *tracer) run() {
	for {
		changed := t.hub.Changed.Next()
		t.printNews()
		select {
		case <-changed:
		case <-t.ended:
			t.printNews()
			return
		}
	}
}

func (t *tracer) printNews() {
	lines := t.newMessages(t.hub.Traffic(t.server))
	lines = append(lines, t.newReplies()...)
	lines = append(lines, t.newLogLines(t.hub.Log(t.server))...)
	slices.SortStableFunc(lines, func(a, b traceLine) int { return a.time.Compare(b.time) })
	for _, line := range lines {
		t.console.warn("%s", line.text)
	}
}

func (t *tracer) newMessages(traffic journal.View[journal.Exchange]) []traceLine {
	first, lines := firstUnread(traffic, t.exchangesRead, "message")
	for i := first; i < traffic.Len; i++ {
		exchange := traffic.At(i)
		lines = append(lines, traceLine{time: exchange.Time, text: describeMessage(exchange)})
		if exchange.ID != "" {
			t.unanswered = append(t.unanswered, func() journal.Exchange { return traffic.At(i) })
		}
	}
	t.exchangesRead = traffic.Dropped + traffic.Len
	return lines
}

func (t *tracer) newReplies() []traceLine {
	var lines []traceLine
	var stillUnanswered []func() journal.Exchange
	for _, read := range t.unanswered {
		exchange := read()
		if !exchange.Answered {
			stillUnanswered = append(stillUnanswered, read)
			continue
		}
		text := describeReply(exchange) +
			describeHeaders("sent", exchange.RequestHeaders()) +
			describeHeaders("received", exchange.ResponseHeaders())
		lines = append(lines, traceLine{time: exchange.Time.Add(exchange.Latency), text: text})
	}
	t.unanswered = stillUnanswered
	return lines
}

func (t *tracer) newLogLines(log journal.View[journal.Line]) []traceLine {
	first, lines := firstUnread(log, t.linesRead, "log line")
	for i := first; i < log.Len; i++ {
		line := log.At(i)
		lines = append(lines, traceLine{time: line.Time, text: describeLogLine(line)})
	}
	t.linesRead = log.Dropped + log.Len
	return lines
}

// firstUnread returns where the new items of a view start, and a note if some were dropped before they were read.
func firstUnread[T any](view journal.View[T], read int, noun string) (first int, notes []traceLine) {
	if missed := view.Dropped - read; missed > 0 {
		return 0, []traceLine{{text: "(" + ui.Count(missed, noun) + " came too fast to be shown)"}}
	}
	return read - view.Dropped, nil
}

// describeMessage returns, for example, `→ tools/call #3 {"name":"echo"}`.
func describeMessage(exchange journal.Exchange) string {
	return joinTrace(arrow(exchange.Incoming), exchangeLabel(exchange), exchange.Params)
}

// describeReply returns, for example, `← tools/call #3 (2 ms, 14 B, HTTP 200) {"content":[]}`.
func describeReply(exchange journal.Exchange) string {
	facts := []string{ui.Duration(exchange.Latency), ui.Bytes(exchange.ReplySize)}
	if exchange.HTTPStatus != 0 {
		facts = append(facts, fmt.Sprint("HTTP ", exchange.HTTPStatus))
	}
	summary := "(" + strings.Join(facts, ", ") + ")"
	body := cmp.Or(exchange.Body, exchange.Failure)
	return joinTrace(arrow(!exchange.Incoming), exchangeLabel(exchange), summary, body)
}

// describeHeaders starts a new line for each HTTP header.
func describeHeaders(direction string, headers []journal.Header) string {
	var text strings.Builder
	for _, header := range headers {
		text.WriteString("\n  " + joinTrace(direction, "|", header.Name+":", header.Value))
	}
	return text.String()
}

func exchangeLabel(exchange journal.Exchange) string {
	if exchange.ID == "" {
		return exchange.Method
	}
	return exchange.Method + " #" + exchange.ID
}

func arrow(fromServer bool) string {
	if fromServer {
		return "←"
	}
	return "→"
}

// joinTrace keeps each message on one line, however the server laid it out.
func joinTrace(parts ...string) string {
	return sanitize.Line(strings.TrimSpace(strings.Join(parts, " ")))
}
