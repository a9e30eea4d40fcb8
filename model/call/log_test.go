package call

import (
	"testing"
	"time"

	"patchbay/mcp/journal"
)

func TestALogHoldsTheLinesFromTheRequestUntilJustAfterItsReply(t *testing.T) {
	reply := time.Now()
	delays := []time.Duration{-time.Hour, -time.Millisecond, lateLogDelay / 2, 2 * lateLogDelay}
	all := journal.View[journal.Line]{
		Len: len(delays),
		At:  func(i int) journal.Line { return journal.Line{Time: reply.Add(delays[i])} },
	}
	tests := map[string]struct {
		ended requestEnded
		log   journal.View[journal.Line]
		want  int
	}{
		"a late line counts":       {ended: requestEnded{at: reply}, log: all, want: 2},
		"not after a failed start": {ended: requestEnded{at: reply, didNotStart: true}, log: all, want: 1},
		"the first was dropped":    {ended: requestEnded{at: reply}, log: all.Slice(2, 4), want: 1},
		"the server is gone":       {ended: requestEnded{at: reply}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			log := newRequestLog(all.Slice(0, 1))
			log.until = test.ended.logEnd()
			log.take(test.log)
			if log.lines.Len != test.want {
				t.Errorf("got %d lines, want %d", log.lines.Len, test.want)
			}
		})
	}
}
