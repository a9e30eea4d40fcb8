package overview

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/presence"
	"patchbay/model/screen"
)

const (
	// measureDelay merges the starts of several servers into one measurement.
	measureDelay = 100 * time.Millisecond
	// After a measurement, calls cause no other for minMeasureRest, or for measureRestFactor times its own duration.
	// That keeps it cheap among thousands of processes.
	minMeasureRest    = 5 * time.Second
	measureRestFactor = 500
)

// meter plans the measurements of memory. That changes when a server starts or works, so it is seldom read otherwise.
type meter struct {
	// task is nil while no measurement is planned.
	task  *task
	roots []int
	// isQuiet means that the planned measurement is a quietInterval away.
	isQuiet   bool
	restUntil time.Time
}

// measured brings the memory of each process tree, by its root.
type measured struct {
	task      *task
	usages    usages
	restUntil time.Time
}

// followProcesses measures afresh if other processes run than are being measured. It waits for the first look, as that
// waits for the servers.
func (m *Model) followProcesses() screen.Effects {
	if m.watching == nil || !m.feed.isRead || m.services.Measure == nil {
		return nil
	}
	roots := distinctPIDs(append(processesOf(m.clients), presence.ProcessesOf(m.snapshot)...))
	if slices.Equal(roots, m.meter.roots) {
		return nil
	}
	m.meter.roots = roots
	m.meter.isQuiet = false
	return m.planMeasurement(measureDelay)
}

func (m *Model) measureAfterCall() screen.Effects {
	if !m.meter.isQuiet {
		return nil
	}
	m.meter.isQuiet = false
	return m.planMeasurement(min(m.meter.restUntil.Sub(m.now), quietInterval))
}

func (m *Model) takeMeasured(msg measured) screen.Effects {
	if msg.task != m.meter.task {
		return nil
	}
	m.usages = msg.usages
	m.meter.restUntil = msg.restUntil
	m.meter.isQuiet = true
	return m.planMeasurement(quietInterval)
}

// planMeasurement replaces the measurement that was planned.
func (m *Model) planMeasurement(delay time.Duration) screen.Effects {
	effects := m.meter.task.stop()
	m.meter.task = nil
	roots := m.meter.roots
	if len(roots) == 0 {
		return effects
	}
	planned := newTask(m.watching.ctx)
	m.meter.task = planned
	measure := m.services.Measure
	return effects.And(screen.Run(func() tea.Msg {
		if !planned.pause(delay) {
			return nil
		}
		began := time.Now()
		found := measure(planned.ctx, roots)
		rest := max(minMeasureRest, time.Since(began)*measureRestFactor)
		return measured{task: planned, usages: found, restUntil: began.Add(rest)}
	}))
}
