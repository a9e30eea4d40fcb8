package metrics

import (
	"strconv"
	"strings"
	"testing"
)

func TestTheTextFormat(t *testing.T) {
	var registry Registry
	calls := registry.Counter("calls_total", "Calls.", "tool")
	calls.Add(2, "a\"b\\c\nd\xff")
	calls.Add(0, "idle")
	registry.Gauge("up", "Up.").SetFlag(true)
	seconds := registry.Histogram("seconds", "Time.", []float64{0.5, 1})
	for _, value := range []float64{0.5, 0.75, 9} {
		seconds.Observe(value)
	}
	const want = `# HELP calls_total Calls.
# TYPE calls_total counter
calls_total{tool="a\"b\\c\nd�"} 2
calls_total{tool="idle"} 0
# HELP up Up.
# TYPE up gauge
up 1
# HELP seconds Time.
# TYPE seconds histogram
seconds_bucket{le="0.5"} 1
seconds_bucket{le="1"} 2
seconds_bucket{le="+Inf"} 3
seconds_sum 10.25
seconds_count 3
`
	if got := string(registry.Text()); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestSeriesAreBoundedAndNothingIsLost(t *testing.T) {
	var registry Registry
	calls := registry.Counter("calls_total", "Calls.", "tool")
	for i := range maxSeries + 7 {
		calls.Add(1, strconv.Itoa(i))
	}
	text := string(registry.Text())
	if strings.Count(text, "{") != maxSeries+1 || !strings.Contains(text, `{tool="other"} 7`) {
		t.Errorf("got:\n%s", text)
	}
}
