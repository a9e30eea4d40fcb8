// Package metrics counts things, and writes them in Prometheus's text format, version 0.0.4.
//
// It does nothing until a Registry is made. Prometheus's own client and the lighter ones read files and build tables
// when they are loaded, which every command of a program would pay for.
package metrics

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ContentType is the type of what Registry.Text returns.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const (
	// maxSeries bounds the sets of label values that one metric keeps apart.
	maxSeries = 1000
	// overflow is the value of every label in the series that takes what comes after that.
	overflow = "other"
)

type kind string

const (
	counter   kind = "counter"
	gauge     kind = "gauge"
	histogram kind = "histogram"
)

// Registry is a list of metrics. Its zero value is empty. Add every metric before it is used concurrently.
type Registry struct{ metrics []*metric }

type metric struct {
	name, help string
	kind       kind
	labels     []string
	// bounds holds the upper ends of a histogram's buckets, in rising order.
	bounds []float64

	mu sync.Mutex
	// series is keyed by the labels as they are written.
	series map[string]*series
}

type series struct {
	// value is the sum of a histogram.
	value float64
	// counts has one item for each bound, and a last one for all that is larger.
	counts []uint64
}

// Counter is a number that only grows.
type Counter struct{ metric *metric }

// Gauge is a number that goes up and down.
type Gauge struct{ metric *metric }

// Histogram counts values by their size.
type Histogram struct{ metric *metric }

// Counter adds a counter, whose name should end in _total.
func (r *Registry) Counter(name, help string, labels ...string) Counter {
	return Counter{r.add(&metric{name: name, help: help, kind: counter, labels: labels})}
}

// Gauge adds a gauge.
func (r *Registry) Gauge(name, help string, labels ...string) Gauge {
	return Gauge{r.add(&metric{name: name, help: help, kind: gauge, labels: labels})}
}

// Histogram adds a histogram whose buckets end at bounds, which must rise.
func (r *Registry) Histogram(name, help string, bounds []float64, labels ...string) Histogram {
	return Histogram{r.add(&metric{name: name, help: help, kind: histogram, labels: labels, bounds: bounds})}
}

func (r *Registry) add(m *metric) *metric {
	m.series = map[string]*series{}
	if len(m.labels) == 0 {
		m.update(nil, func(*series) {})
	}
	r.metrics = append(r.metrics, m)
	return m
}

// Add takes one value for each of the counter's labels. Adding 0 makes a series known before its first event.
func (c Counter) Add(amount int, values ...string) {
	c.metric.update(values, func(s *series) { s.value += float64(max(amount, 0)) })
}

// Add takes one value for each of the gauge's labels.
func (g Gauge) Add(amount int, values ...string) {
	g.metric.update(values, func(s *series) { s.value += float64(amount) })
}

// SetFlag sets the gauge to 1 or 0.
func (g Gauge) SetFlag(on bool, values ...string) {
	g.metric.update(values, func(s *series) {
		s.value = 0
		if on {
			s.value = 1
		}
	})
}

// Observe takes one value for each of the histogram's labels.
func (h Histogram) Observe(amount float64, values ...string) {
	bucket, _ := slices.BinarySearch(h.metric.bounds, amount)
	h.metric.update(values, func(s *series) {
		s.value += amount
		s.counts[bucket]++
	})
}

func (m *metric) update(values []string, change func(*series)) {
	key := m.key(values)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.series[key] == nil && len(m.series) >= maxSeries {
		key = m.key(slices.Repeat([]string{overflow}, len(m.labels)))
	}
	if m.series[key] == nil {
		m.series[key] = &series{counts: make([]uint64, len(m.bounds)+1)}
	}
	change(m.series[key])
}

// key writes each label with a comma after it.
func (m *metric) key(values []string) string {
	var key strings.Builder
	for i, label := range m.labels {
		value := strings.ToValidUTF8(values[i], "\ufffd")
		value = strings.ReplaceAll(value, `\`, `\\`)
		value = strings.ReplaceAll(value, `"`, `\"`)
		value = strings.ReplaceAll(value, "\n", `\n`)
		key.WriteString(label + `="` + value + `",`)
	}
	return key.String()
}

// Text returns every metric as it is now.
func (r *Registry) Text() []byte {
	var out bytes.Buffer
	for _, m := range r.metrics {
		m.write(&out)
	}
	return out.Bytes()
}

func (m *metric) write(out *bytes.Buffer) {
	fmt.Fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", m.name, m.help, m.name, m.kind)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.series)) {
		if m.kind == histogram {
			m.writeHistogram(out, key)
		} else {
			writeSample(out, m.name, key, m.series[key].value)
		}
	}
}

func (m *metric) writeHistogram(out *bytes.Buffer, key string) {
	var total uint64
	for i, count := range m.series[key].counts {
		total += count
		bound := "+Inf"
		if i < len(m.bounds) {
			bound = formatNumber(m.bounds[i])
		}
		writeSample(out, m.name+"_bucket", key+`le="`+bound+`"`, float64(total))
	}
	writeSample(out, m.name+"_sum", key, m.series[key].value)
	writeSample(out, m.name+"_count", key, float64(total))
}

func writeSample(out *bytes.Buffer, name, labels string, value float64) {
	if labels != "" {
		name += "{" + strings.TrimSuffix(labels, ",") + "}"
	}
	fmt.Fprintf(out, "%s %s\n", name, formatNumber(value))
}

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
