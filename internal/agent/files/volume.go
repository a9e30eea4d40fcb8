package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"patchbay/internal/home"
	"patchbay/internal/textfile"
)

const maxFileBytes = 16 << 20

// volume is somewhere that files lie. Its names have forward slashes, from its own top.
type volume interface {
	read(ctx context.Context, name string) ([]byte, error)
	update(ctx context.Context, name string, change func(old string, exists bool) (string, error)) error
	// walk visits what lies below name, or name itself if it is a file. visit may return fs.SkipDir.
	walk(ctx context.Context, name string, visit func(name string, isDir bool) error) error
}

// disk is a folder that nothing can lead out of.
type disk struct{ root *os.Root }

func (d disk) read(_ context.Context, name string) ([]byte, error) {
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	file, err := d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	return io.ReadAll(io.LimitReader(file, maxFileBytes))
}

// update leaves the old content or the new, whenever it is cut short.
func (d disk) update(ctx context.Context, name string, change func(string, bool) (string, error)) error {
	mode, old := fs.FileMode(0o666), []byte(nil)
	info, err := d.root.Stat(name)
	exists := err == nil
	if exists {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return fmt.Errorf("%s is read-only", name)
		}
		if old, err = d.read(ctx, name); err != nil {
			return err
		}
	}
	content, err := change(string(old), exists)
	if err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), ".patchbay-"+rand.Text()+".tmp")
	if err = d.root.MkdirAll(path.Dir(name), 0o777); err == nil {
		err = d.root.WriteFile(temp, []byte(content), mode)
	}
	if err == nil && exists {
		err = d.root.Chmod(temp, mode)
	}
	if err == nil {
		err = d.root.Rename(temp, name)
	}
	if err != nil {
		_ = d.root.Remove(temp)
	}
	return err
}

func (d disk) walk(ctx context.Context, top string, visit func(string, bool) error) error {
	return fs.WalkDir(d.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == top && (err != nil || entry.IsDir()):
			return err
		case err != nil: // one unreadable folder does not end a search
			return nil
		}
		return cmp.Or(context.Cause(ctx), visit(name, entry.IsDir()))
	})
}

// place is a path that a call names.
type place struct {
	volume volume
	name   string // in the volume, with links resolved
	// names holds the path as the rules see it: as it was asked for, and as it really is.
	names []string
	real  string // on the disk; "" in memory
}

// locate finds a path in the root, or in memory.
func (s *session) locate(asked string) (place, error) {
	asked = filepath.ToSlash(home.ExpandTilde(cmp.Or(asked, "."), cmp.Or(s.user, "/home")))
	if name, inMemory := memoryName(asked); inMemory && s.Memory != nil {
		return s.child(place{volume: s.Memory}, name), nil
	}
	if s.root == nil {
		return place{}, errors.New("the only files here are those under " + MemoryDir + "/")
	}
	absolute := filepath.Join(s.dir, filepath.FromSlash(asked))
	if inside, mounted := strings.CutPrefix(path.Clean(asked)+"/", s.Mount+"/"); mounted && s.Mount != "" {
		absolute = filepath.Join(s.dir, filepath.FromSlash(inside))
	} else if filepath.IsAbs(asked) || path.IsAbs(asked) {
		absolute = filepath.Clean(asked)
	}
	real := textfile.Resolve(absolute)
	if !textfile.Within(s.dir, real) {
		return place{}, fmt.Errorf("%s is outside the project; give a path from its root", asked)
	}
	at := place{volume: disk{s.root}, name: s.relative(real), real: real}
	if textfile.Within(s.dir, absolute) {
		at.names = []string{s.relative(absolute)}
	}
	at.names = append(at.names, at.name)
	return at, nil
}

func (s *session) relative(absolute string) string {
	name, _ := filepath.Rel(s.dir, absolute) // the caller has checked that it is within
	return filepath.ToSlash(name)
}

// child is something that a walk from top has met.
func (s *session) child(top place, name string) place {
	if top.real == "" {
		return place{volume: top.volume, name: name, names: []string{path.Join(MemoryDir, name)}}
	}
	return place{volume: top.volume, name: name, names: []string{path.Join(top.names[0], below(top.name, name)), name}, real: filepath.Join(s.dir, filepath.FromSlash(name))}
}

// below is a name from the folder that holds it.
func below(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, dir), "/")
}
