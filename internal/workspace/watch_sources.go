package workspace

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/internal/sys/watch"
	"patchbay/mcp"
	"patchbay/mcp/config"
)

// WatchSources restarts local servers when their source changes, until stop is called. Each request is a PATH, or
// SERVER=PATH. It comes before Start, so that no edit is missed.
func (w *Workspace) WatchSources(requests []string) (stop func(), err error) {
	targets, err := w.watchTargets(requests)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	stop = func() {
		cancel()
		running.Wait()
	}
	for name, paths := range targets {
		tree, err := watch.NewTree(paths)
		if err != nil {
			stop()
			return nil, fmt.Errorf("--watch: %w", err)
		}
		source := w.newWatchedSource(name, paths)
		running.Go(func() {
			defer tree.Close()
			defer source.cancelRestart()
			tree.Run(ctx, source.handleChange)
		})
	}
	return stop, nil
}

// watchedSource restarts one server. Only the goroutine of its tree uses it, but for the count of restarts.
type watchedSource struct {
	w     *Workspace
	entry config.Entry
	paths []string
	label string
	guard loopGuard
	// restart is the timer of the latest restart, which may not be due yet.
	restart *time.Timer
	// restarts counts those that have come due.
	restarts atomic.Int64
}

func (w *Workspace) newWatchedSource(name string, paths []string) *watchedSource {
	var labels []string
	for _, path := range paths {
		labels = append(labels, w.Sources.Shorten(path))
	}
	w.mu.Lock()
	plan, _ := findPlan(w.plans, name)
	w.mu.Unlock()
	source := &watchedSource{w: w, entry: plan.entry, paths: paths, label: strings.Join(labels, ", ")}
	w.Hub.Watch(name, source.label)
	return source
}

func (s *watchedSource) handleChange(files []string, watchErr error) {
	s.followSave()
	hub := s.w.Hub
	name := s.entry.Name
	state, err := hub.State(name)
	if err != nil {
		// The server is switched off or not trusted, and a change to its source starts nothing.
		return
	}
	verdict := s.guard.judge(files, startState{
		number:     int(s.restarts.Load()),
		isStarting: state.Status == mcp.Connecting || time.Since(state.Watch.Settled) < startGrace,
		settled:    state.Watch.Settled,
	})
	switch {
	case watchErr != nil:
		hub.WarnOfWatch(name, "Some changes will be missed: "+watchErr.Error()+".")
	case len(verdict.ignored) > 0:
		const format = "%s changes whenever the server starts, so that no longer restarts it."
		hub.WarnOfWatch(name, fmt.Sprintf(format, s.describe(verdict.ignored)))
	}
	if len(verdict.edited) == 0 {
		return
	}
	s.cancelRestart()
	cause := s.describe(verdict.edited)
	s.restart = time.AfterFunc(verdict.delay, func() {
		s.restarts.Add(1)
		hub.SourceChanged(name, cause)
	})
}

func (s *watchedSource) cancelRestart() {
	if s.restart != nil {
		s.restart.Stop()
	}
}

// followSave goes on with the entry that the server of the command line was saved as, if that has another name.
func (s *watchedSource) followSave() {
	if s.entry.Scope != config.AdHoc {
		return
	}
	snapshot := s.w.Snapshot()
	if _, err := snapshot.Find(s.entry.Name); err == nil {
		return
	}
	if names, err := s.w.serversRunFrom(snapshot, s.paths[0]); err == nil {
		s.entry.Name = names[0]
		s.w.Hub.Watch(s.entry.Name, s.label)
	}
}

func (s *watchedSource) describe(files []string) string {
	first := s.w.Sources.Shorten(files[0])
	if len(files) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(files)-1)
}
