package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/text/textfile"
)

// fileSet is a set of files, which it recognises whichever link leads to them.
// A folder in the set stands for all that it holds.
type fileSet struct {
	// paths have their links resolved, and are in lower case, since some file systems ignore case.
	paths map[string]bool
	// hardLinked holds the members that have another name. It is mostly empty, and then contains touches no disk.
	hardLinked []fs.FileInfo
}

func newFileSet(paths ...string) *fileSet {
	set := &fileSet{paths: map[string]bool{}}
	for _, path := range paths {
		set.add(path)
	}
	return set
}

// add adds what path leads to, even if that does not exist yet.
func (s *fileSet) add(path string) {
	if path == "" {
		return
	}
	resolved := textfile.Resolve(path)
	s.paths[strings.ToLower(resolved)] = true
	s.noteHardLinks(resolved)
}

func (s *fileSet) noteHardLinks(resolved string) {
	if info, err := os.Lstat(resolved); err == nil && textfile.HardLinked(resolved, info) {
		s.hardLinked = append(s.hardLinked, info)
	}
}

// addTree adds path, and also what the links below path lead to, at any depth. It does not look into
// the folders in skip. Nor does it follow a link to a folder that holds the project: the person who keeps a skill
// in a repository, and starts the agent there, means it to work on that repository.
func (s *fileSet) addTree(path, project string, skip ...string) {
	if path == "" {
		return
	}
	s.add(path)
	entered := map[string]bool{}
	for _, dir := range skip {
		entered[textfile.Resolve(dir)] = true
	}
	pending := []string{textfile.Resolve(path)}
	for len(pending) > 0 {
		dir := pending[0]
		pending = pending[1:]
		if !entered[dir] {
			entered[dir] = true
			pending = append(pending, s.addEntries(dir, project)...)
		}
	}
}

// addEntries adds the links in one folder, and returns the paths that may be folders in their turn.
func (s *fileSet) addEntries(dir, project string) []string {
	// A link may lead to a named pipe, which must not be opened.
	if !textfile.IsFolder(dir) {
		return nil
	}
	var next []string
	children, _ := os.ReadDir(dir) // This process cannot follow links in a folder that it cannot list.
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		switch {
		case child.Type().IsRegular():
			s.noteHardLinks(path)
		case isBulkFolder(child.Name()):
			continue
		case child.IsDir():
			next = append(next, path)
		default:
			target := textfile.Resolve(path)
			if !textfile.Within(target, project) {
				s.add(target)
				next = append(next, target)
			}
		}
	}
	return next
}

// contains reports whether a path, whose links must be resolved, is in the set under any name.
func (s *fileSet) contains(resolved string) bool {
	return s.containsPath(resolved) || s.containsHardLinkTo(resolved)
}

// containsPath looks for the path itself, and for each folder above it.
func (s *fileSet) containsPath(resolved string) bool {
	path := strings.ToLower(resolved)
	for !s.paths[path] {
		end := strings.LastIndexByte(path, filepath.Separator)
		if end < 0 {
			return false
		}
		path = path[:end]
	}
	return true
}

func (s *fileSet) containsHardLinkTo(resolved string) bool {
	if s.hardLinked == nil {
		return false
	}
	info, err := os.Lstat(resolved)
	if err != nil || !textfile.HardLinked(resolved, info) {
		return false
	}
	return slices.ContainsFunc(s.hardLinked, func(member fs.FileInfo) bool { return os.SameFile(member, info) })
}

// isBulkFolder reports whether a name is that of a large folder which programs fill.
func isBulkFolder(name string) bool { return name == ".git" || name == "node_modules" }
