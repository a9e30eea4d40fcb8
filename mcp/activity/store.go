package activity

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
)

const (
	// A file takes no more lines once it has segmentBytes, and only the latest keptSegments files are kept.
	segmentBytes = 1 << 20
	keptSegments = 8
	// segmentFormat is a file's name, from the version and the file's number.
	segmentFormat = "v%d-%08d.jsonl"
	// maxOpenTries allows for other processes that clear the store, or fill a file, at the same moment.
	maxOpenTries = 4
)

// Store is the folder of records. Its methods read and write the disk.
type Store struct {
	// Dir is the folder's path.
	Dir string
}

// NewStore returns the store of a home. It touches no file.
func NewStore(home settings.Home) Store { return Store{Dir: home.StatePath("activity")} }

// segment is one of the store's files.
type segment struct {
	version int
	number  int
	// isRegular is false for a pipe, a link or a folder that has such a name. Those are never opened.
	isRegular bool
}

func (s segment) name() string { return fmt.Sprintf(segmentFormat, s.version, s.number) }

func (s Store) path(file segment) string { return filepath.Join(s.Dir, file.name()) }

// listAll lists the files of every version, oldest first. A missing folder has none.
func (s Store) listAll() ([]segment, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []segment
	for _, entry := range entries {
		file := segment{isRegular: entry.Type().IsRegular()}
		_, scanErr := fmt.Sscanf(entry.Name(), "v%d-%d.jsonl", &file.version, &file.number)
		if scanErr == nil && file.name() == entry.Name() {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b segment) int { return cmp.Compare(a.number, b.number) })
	return files, err
}

// list lists the files of this version, oldest first.
func (s Store) list() ([]segment, error) {
	files, err := s.listAll()
	return slices.DeleteFunc(files, func(file segment) bool { return file.version != version }), err
}

// HasNewer reports whether a newer patchbay has files in the folder. Those are never read, written or removed.
func (s Store) HasNewer() bool {
	files, _ := s.listAll() // Reading the records reports a folder that cannot be listed.
	return slices.ContainsFunc(files, func(file segment) bool { return file.version > version })
}

// append adds lines in one write, which the system keeps apart from those of other processes.
func (s Store) append(lines []byte) error {
	for range maxOpenTries {
		files, err := s.list()
		if err != nil {
			return err
		}
		if file, hasRoom := s.openLatest(files); hasRoom {
			_, err := file.Write(lines)
			return errors.Join(err, file.Close())
		}
		if err := s.addSegment(files); err != nil {
			return err
		}
		// A file that cannot be removed now is tried again with the next one.
		_ = s.remove(files[:max(0, len(files)+1-keptSegments)])
	}
	return errors.New("no file of the activity record takes more lines")
}

// openLatest opens the newest file, if there is one that takes more lines.
func (s Store) openLatest(files []segment) (*os.File, bool) {
	if len(files) == 0 || !files[len(files)-1].isRegular {
		return nil, false
	}
	file, size, err := openRegular(s.path(files[len(files)-1]), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, false
	}
	if size >= segmentBytes {
		_ = file.Close() // Nothing was written.
		return nil, false
	}
	return file, true
}

// addSegment makes the file that comes after files. Processes that do so at once all arrive at the same one.
func (s Store) addSegment(files []segment) error {
	next := segment{version: version, number: 1}
	if len(files) > 0 {
		next.number = files[len(files)-1].number + 1
	}
	return textfile.Ensure(s.path(next))
}

func (s Store) remove(files []segment) error {
	var failures []error
	for _, file := range files {
		if err := os.Remove(s.path(file)); !textfile.Missing(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// Clear removes every record.
func (s Store) Clear() error {
	files, err := s.list()
	if err != nil || len(files) == 0 {
		return err
	}
	// The numbers go on, so that no follower takes a new file for one that it has read. A full disk may have no room
	// for that file, and is a good reason to clear the store.
	_ = s.addSegment(files)
	return s.remove(files)
}

// openRegular opens a regular file, and returns its size. It does not wait for the other end of a pipe.
func openRegular(path string, flags int) (*os.File, int64, error) {
	file, err := os.OpenFile(path, flags|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}
