// Package watch reports changes to files that may be replaced by a rename, may be links, or may not exist yet.
//
// It watches the folders that hold the files, because a watch on a file itself would not survive any of those.
// Run is for config files, and a Tree for source code.
package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"patchbay/internal/text/textfile"
)

const (
	// settleDelay lets an editor finish a save that takes several steps.
	settleDelay = 80 * time.Millisecond
	// maxExtraDelays is how many more of those delays a file that has vanished or been emptied gets to come back.
	maxExtraDelays = 8
)

// Run calls changed when any of the paths changes, or a file in one that is a folder. It also calls changed once when
// the watch is in place, for whatever changed before that. It returns when ctx ends.
func Run(ctx context.Context, paths func() []string, changed func()) error {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch the config files, so edits need a restart: %w", err)
	}
	defer events.Close()

	// The caller has just read the files, and is busy starting. Any edit would have waited this long too.
	w := &watcher{events: events, paths: paths, changed: changed, due: time.After(settleDelay)}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.due:
			w.reportOrDelay()
		case <-events.Errors:
			// Events have been lost, so anything may have changed.
			w.due = time.After(settleDelay)
		case event := <-events.Events:
			if w.due == nil && w.concerns(event.Name) {
				w.due = time.After(settleDelay)
			}
		}
	}
}

// watcher is the state of one Run.
type watcher struct {
	events  *fsnotify.Watcher
	paths   func() []string
	changed func()

	// targets are the paths, with their links resolved.
	targets []string
	// hadContent holds the paths that existed and were not empty at the last report.
	hadContent []string
	// due fires when a change is to be reported. It is nil while there is none.
	due         <-chan time.Time
	extraDelays int
}

// reportOrDelay reports a change, unless an editor seems to be in the middle of a save.
func (w *watcher) reportOrDelay() {
	if w.extraDelays < maxExtraDelays && slices.ContainsFunc(w.hadContent, isMissingOrEmpty) {
		w.extraDelays++
		w.due = time.After(settleDelay)
		return
	}
	w.extraDelays = 0
	w.due = nil
	w.targets = w.addWatches()
	w.hadContent = slices.DeleteFunc(slices.Clone(w.paths()), isMissingOrEmpty)
	w.changed()
	// The change may have named new files.
	w.targets = append(w.targets, w.addWatches()...)
}

func isMissingOrEmpty(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Size() == 0
}

// concerns reports whether an event is about a target, a folder above a target, or a file directly in one.
func (w *watcher) concerns(eventPath string) bool {
	return slices.ContainsFunc(w.targets, func(target string) bool {
		return textfile.Within(eventPath, target) || filepath.Dir(eventPath) == target
	})
}

// addWatches watches each path and what it links to, and returns them all.
func (w *watcher) addWatches() []string {
	var targets []string
	for _, path := range w.paths() {
		// If the path is a link, the link may change as well as the file that it leads to.
		dir := textfile.Resolve(filepath.Dir(path))
		link := filepath.Join(dir, filepath.Base(path))
		targets = append(targets, link)
		if resolved := textfile.Resolve(path); resolved != link {
			targets = append(targets, resolved)
		}
	}
	for _, target := range targets {
		// This is for a target that is a folder. It does no harm if the target is a file, or does not exist.
		_ = w.events.Add(target)
		watchNearestFolder(w.events, filepath.Dir(target))
	}
	return targets
}

// watchNearestFolder watches dir, or else the nearest folder above it that exists.
func watchNearestFolder(events *fsnotify.Watcher, dir string) {
	for {
		err := events.Add(dir)
		parent := filepath.Dir(dir)
		if err == nil || parent == dir {
			return
		}
		dir = parent
	}
}
