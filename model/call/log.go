package call

import (
	"sort"
	"time"

	"patchbay/mcp/journal"
	"patchbay/model/widget"
	"patchbay/ui/views"
)

// lateLogDelay is how long after a reply a line still counts as the request's. Stderr is a pipe of its own, so what
// was written before the reply may be read after it.
const lateLogDelay = time.Second

// requestLog shows what a server logged while one request ran.
type requestLog struct {
	// first is the number of the first line, counted from the start of the run.
	first int
	// until is zero while the request runs.
	until time.Time
	// complete means that a later line has been seen, so no more of the request's can come.
	complete bool

	lines  journal.View[journal.Line]
	reader widget.Reader
}

// newRequestLog starts after the lines that are in the log now.
func newRequestLog(log journal.View[journal.Line]) requestLog {
	l := requestLog{first: log.Dropped + log.Len}
	l.reader.Pager.Follow = true
	return l
}

// take picks the request's lines from the server's log. It keeps those that it has once the log has dropped them.
func (l *requestLog) take(log journal.View[journal.Line]) {
	if l.complete {
		return
	}
	from := min(max(l.first-log.Dropped, 0), log.Len)
	lines := log.Slice(from, log.Len)
	if !l.until.IsZero() {
		inTime := sort.Search(lines.Len, func(i int) bool { return lines.At(i).Time.After(l.until) })
		l.complete = inTime < lines.Len
		lines = lines.Slice(0, inTime)
	}
	if lines.Len > 0 {
		l.lines = lines
		l.reader.Pager.Show(views.Log{View: lines, Untimed: true})
	}
}

// rows counts the rows that the lines take at a width, up to a limit.
func (l requestLog) rows(width, limit int) int {
	log := views.Log{View: l.lines, Untimed: true}
	rows := 0
	for i := 0; i < log.Len() && rows < limit; i++ {
		rows += len(log.Lines(i, width))
	}
	return min(rows, limit)
}
