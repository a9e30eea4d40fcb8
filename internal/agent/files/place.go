package files

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
)

// place is a file or folder that a call names, or that a search has met.
type place struct {
	volume volume
	// name is its name in the volume, with links resolved.
	name string
	// spellings holds the names that the rules are applied to: first as it was asked for, then as it really is.
	spellings []string
	// diskPath is its full path with links resolved. It is "" in memory.
	diskPath string
}

// shown returns the name by which the model is told of the place.
func (p place) shown() string { return p.spellings[0] }

func (p place) inMemory() bool { return p.diskPath == "" }

func memoryPlace(memory volume, name string) place {
	return place{volume: memory, name: name, spellings: []string{path.Join(MemoryDir, name)}}
}

// locate finds a path in the root or in memory. It refuses a path that leads anywhere else.
func (s *session) locate(asked string) (place, error) {
	home := cmp.Or(s.guard.Home, "/home")
	asked = settings.ExpandTilde(cmp.Or(asked, "."), home)
	asked = filepath.ToSlash(asked)
	if name, inMemory := cutFolder(asked, MemoryDir); inMemory && s.Memory != nil {
		return memoryPlace(s.Memory, path.Clean(name)), nil
	}
	if s.root == nil {
		return place{}, errors.New("the only files here are those under " + MemoryDir + "/")
	}
	return s.locateOnDisk(asked)
}

func (s *session) locateOnDisk(asked string) (place, error) {
	absolute := s.absolute(asked)
	resolved := textfile.Resolve(absolute)
	if !textfile.Within(s.dir, resolved) {
		return place{}, fmt.Errorf("%s is outside the project; give a path from its root", asked)
	}
	at := place{volume: disk{s.root}, name: s.relative(resolved), diskPath: resolved}
	if textfile.Within(s.dir, absolute) {
		at.spellings = []string{s.relative(absolute)}
	}
	at.spellings = append(at.spellings, at.name)
	return at, nil
}

// absolute reads a path that starts at the sandbox's mount, at the top of the disk, or at the root.
func (s *session) absolute(asked string) string {
	if inside, mounted := cutFolder(asked, s.Mount); mounted {
		return filepath.Join(s.dir, filepath.FromSlash(inside))
	}
	if filepath.IsAbs(asked) || path.IsAbs(asked) {
		return filepath.Clean(asked)
	}
	return filepath.Join(s.dir, filepath.FromSlash(asked))
}

func (s *session) relative(absolute string) string {
	name, _ := filepath.Rel(s.dir, absolute) // The caller has checked that the path is within the root.
	return filepath.ToSlash(name)
}

// child returns the place of something that a walk from top has met.
func (s *session) child(top place, name string) place {
	if top.inMemory() {
		return memoryPlace(top.volume, name)
	}
	asAsked := path.Join(top.shown(), below(top.name, name))
	return place{
		volume:    top.volume,
		name:      name,
		spellings: []string{asAsked, name},
		diskPath:  filepath.Join(s.dir, filepath.FromSlash(name)),
	}
}

// cutFolder reports whether name is dir or lies in it. inside is the rest of name with a final slash, or "" for dir
// itself. Nothing lies in the dir "".
func cutFolder(name, dir string) (inside string, found bool) {
	if dir == "" {
		return "", false
	}
	return strings.CutPrefix(path.Clean(name)+"/", dir+"/")
}

// below returns name as seen from dir, which holds it.
func below(dir, name string) string {
	if dir == "." {
		return name
	}
	rest := strings.TrimPrefix(name, dir)
	return strings.TrimPrefix(rest, "/")
}
