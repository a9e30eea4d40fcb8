package watch_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"patchbay/internal/sys/watch"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/textfile"
)

// watchTree returns a function that waits until exactly some files have been reported since its last call.
func watchTree(t *testing.T, w *World, names ...string) func(want ...string) {
	var paths []string
	for _, name := range names {
		paths = append(paths, w.Path(name))
	}
	tree, err := watch.NewTree(paths)
	Must(t, err)
	var mu sync.Mutex
	var reported []string
	record := func(files []string, _ error) {
		mu.Lock()
		defer mu.Unlock()
		for _, file := range files {
			reported = append(reported, filepath.ToSlash(strings.TrimPrefix(file, textfile.Resolve(w.Root)))[1:])
		}
		slices.Sort(reported)
		reported = slices.Compact(reported)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { tree.Run(ctx, record) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		tree.Close()
	})
	return func(want ...string) {
		t.Helper()
		Await(func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(reported) >= len(want)
		})
		mu.Lock()
		defer mu.Unlock()
		Equal(t, strings.Join(reported, " "), strings.Join(want, " "))
		reported = nil
	}
}

func TestATreeFollowsFoldersAsTheyComeMoveAndGo(t *testing.T) {
	w := NewWorld(t)
	w.Write("src/main.py", "1")
	reports := watchTree(t, w, "src")
	w.Write("src/a/b/new.py", "1")
	reports("src/a/b/new.py")
	Must(t, os.Rename(w.Path("src/a"), w.Path("src/c")))
	reports("src/a/b/new.py", "src/c/b/new.py")
	w.Write("src/c/b/new.py", "22")
	reports("src/c/b/new.py")
	Must(t, os.RemoveAll(w.Path("src")))
	reports("src/c/b/new.py", "src/main.py")
	w.Write("src/main.py", "22")
	reports("src/main.py")
	w.Write("src/main.py", "333")
	reports("src/main.py")
}

func TestATreeReportsOnlySourceAndNamedFiles(t *testing.T) {
	w := NewWorld(t)
	w.Write("src/env/pyvenv.cfg", "")
	w.Write("src/.data/tools.json", "1")
	reports := watchTree(t, w, "src", "src/.data/tools.json")
	const ignored = ".git/x.py node_modules/x/x.js __pycache__/x.py env/lib/x.py server.log state.json notes.db " +
		".main.py.swp main.py~ .#main.py .data/other.py ../beside.py"
	for name := range strings.FieldsSeq(ignored) {
		w.Write("src/"+name, "1")
	}
	w.Write("src/package.json", "1")
	reports("src/package.json")
	for _, text := range []string{"22", "333"} {
		w.Write("src/draft.tmp", text)
		Must(t, os.Rename(w.Path("src/draft.tmp"), w.Path("src/.data/tools.json")))
		reports("src/.data/tools.json")
	}
}
