package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"patchbay/internal/text/textfile"
)

const (
	// A burst of changes is over after quietDelay without one, or at the latest after burstLimit.
	quietDelay = 150 * time.Millisecond
	burstLimit = 3 * time.Second
	// maxFolders keeps a tree from using up the watches that the system allows one user.
	maxFolders = 5000
)

// stamp tells one version of a file from the next.
type stamp struct {
	modified, size int64
}

// Tree watches source code: files of any kind that are named, and the source files at any depth of folders.
//
// An event only marks a path. Once a burst is over, the marked paths are compared with what was there before, so it
// does not matter in which steps an editor saves.
type Tree struct {
	events  *fsnotify.Watcher
	roots   []string
	folders map[string]bool
	files   map[string]stamp
	marked  map[string]bool
}

// NewTree starts to watch paths, which are absolute. The caller must close the tree.
func NewTree(paths []string) (*Tree, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	t := &Tree{events: events, folders: map[string]bool{}, files: map[string]stamp{}, marked: map[string]bool{}}
	for _, path := range paths {
		t.roots = append(t.roots, textfile.Resolve(path))
	}
	for _, root := range t.roots {
		t.watchAbove(root)
		if err := t.scan(root, t.files); err != nil {
			t.Close()
			return nil, err
		}
	}
	return t, nil
}

// Close gives the watches back to the system.
func (t *Tree) Close() {
	// Nothing was written, so nothing can be lost.
	_ = t.events.Close()
}

// Run calls changed after each burst, with the files that were written, added or removed. Its error means that some
// folders could not be watched. Run returns when ctx ends.
func (t *Tree) Run(ctx context.Context, changed func(files []string, err error)) {
	var quiet, overdue <-chan time.Time
	for {
		isOver := false
		isMarked := false
		select {
		case <-ctx.Done():
			return
		case event := <-t.events.Events:
			isMarked = t.mark(event.Name)
		case <-t.events.Errors:
			// Events have been lost, so anything may have changed.
			for _, root := range t.roots {
				t.marked[root] = true
			}
			isMarked = true
		case <-quiet:
			isOver = true
		case <-overdue:
			isOver = true
		}
		if isMarked {
			quiet = time.After(quietDelay)
		}
		if isMarked && overdue == nil {
			overdue = time.After(burstLimit)
		}
		if isOver {
			quiet = nil
			overdue = nil
			t.report(changed)
		}
	}
}

// mark notes a path to look at, and reports whether it is of any interest.
func (t *Tree) mark(path string) bool {
	isMarked := false
	for _, root := range t.roots {
		if textfile.Within(path, root) {
			t.marked[root] = true
			isMarked = true
		}
	}
	if isMarked || !t.folders[filepath.Dir(path)] {
		return isMarked
	}
	_, isKnown := t.files[path]
	info, err := os.Stat(path)
	isNew := err == nil && (isSource(info) || info.IsDir() && !isIgnoredFolder(path))
	if isKnown || isNew || t.folders[path] {
		t.marked[path] = true
		return true
	}
	return false
}

func (t *Tree) report(changed func([]string, error)) {
	before := map[string]stamp{}
	for path := range t.marked {
		t.forget(path, before)
	}
	after := map[string]stamp{}
	var failure error
	for _, root := range t.roots {
		// A root may lie in a folder that the scan of another leaves out.
		if t.isBelowMarked(root) {
			t.marked[root] = true
		}
		t.watchAbove(root)
	}
	for path := range t.marked {
		if err := t.scan(path, after); err != nil {
			failure = err
		}
	}
	clear(t.marked)
	maps.Copy(t.files, after)

	var files []string
	for path, now := range after {
		if old, existed := before[path]; !existed || old != now {
			files = append(files, path)
		}
		delete(before, path)
	}
	files = slices.AppendSeq(files, maps.Keys(before))
	slices.Sort(files)
	if len(files) > 0 || failure != nil {
		changed(files, failure)
	}
}

func (t *Tree) isBelowMarked(root string) bool {
	for path := range t.marked {
		if textfile.Within(path, root) {
			return true
		}
	}
	return false
}

// forget stops watching a path and all below it, and moves their stamps to forgotten.
func (t *Tree) forget(path string, forgotten map[string]stamp) {
	if old, ok := t.files[path]; ok {
		forgotten[path] = old
		delete(t.files, path)
	}
	if !t.folders[path] {
		return
	}
	for folder := range t.folders {
		if textfile.Within(path, folder) {
			// The watch of a folder that was deleted is gone already.
			_ = t.events.Remove(folder)
			delete(t.folders, folder)
		}
	}
	for file, old := range t.files {
		if textfile.Within(path, file) {
			forgotten[file] = old
			delete(t.files, file)
		}
	}
}

// watchAbove watches the folder that holds a root, since editors replace files and builds replace whole folders.
func (t *Tree) watchAbove(root string) { watchNearestFolder(t.events, filepath.Dir(root)) }

// scan watches each folder before it reads it, so that no file can fall between the two.
func (t *Tree) scan(top string, found map[string]stamp) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		isRoot := slices.Contains(t.roots, path)
		switch {
		case err != nil:
			// What has just vanished, or may not be read, is no source of the program either.
		case entry.IsDir() && !isRoot && isIgnoredFolder(path):
			return fs.SkipDir
		case entry.IsDir():
			return t.watchFolder(path, isRoot)
		case isRoot || mayBeSource(entry.Name()):
			if info, err := os.Stat(path); err == nil && (isRoot || isSource(info)) {
				found[path] = stamp{modified: info.ModTime().UnixNano(), size: info.Size()}
			}
		}
		return nil
	})
}

func (t *Tree) watchFolder(path string, isRoot bool) error {
	if len(t.folders) >= maxFolders {
		return fmt.Errorf("there are more than %d folders to watch; name only those that hold the source", maxFolders)
	}
	err := t.events.Add(path)
	if !isRoot && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
		return fs.SkipDir
	}
	if err != nil {
		return fmt.Errorf("cannot watch %s (%w); name only the folders that hold the source", path, err)
	}
	t.folders[path] = true
	return nil
}
