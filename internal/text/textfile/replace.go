package textfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// SaveOptions is how a file is saved. One that exists always keeps its owner and its group.
type SaveOptions struct {
	// FileMode and FolderMode are for what has to be created, less the umask.
	FileMode, FolderMode fs.FileMode
	// ResetMode gives FileMode to a file that exists too, which otherwise keeps its own.
	ResetMode bool
	// ThroughHardLinks changes a file under all of its names. Otherwise the others keep the old content.
	ThroughHardLinks bool
}

// Replace saves one of the program's own files, which gets mode whatever it had before.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return SaveOptions{FileMode: mode, FolderMode: privateFolder, ResetMode: true}.Save(path, data)
}

// Save is SaveIn for a path. It writes through a symbolic link, since dotfiles are often linked.
func (s SaveOptions) Save(path string, data []byte) error {
	root, name, err := openAbove(path)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, withoutPath(err))
	}
	defer root.Close()
	if err := s.SaveIn(root, name, data); err != nil {
		return fmt.Errorf("cannot save %s: %w", filepath.Join(root.Name(), name), err)
	}
	return nil
}

// SaveIn leaves either the old content or the new, whenever it is cut short. Where a rename would change the
// file's owner, or part it from hard links that it must keep, the file is written in place instead, with a
// whole copy of the new content beside it until that is done. Errors leave out the name.
func (s SaveOptions) SaveIn(root *os.Root, name string, data []byte) error {
	name = filepath.FromSlash(name)
	old, err := root.Stat(name)
	if err != nil && !Missing(err) {
		return withoutPath(err)
	}
	if err := makeFolders(root, filepath.Dir(name), s.FolderMode); err != nil {
		return withoutPath(err)
	}
	draft := filepath.Join(filepath.Dir(name), ".patchbay-"+rand.Text()+".tmp")
	sameOwner, err := s.writeDraft(root, draft, data, old)
	linked := old != nil && HardLinked(filepath.Join(root.Name(), name), old)
	switch {
	case err != nil:
		// The draft is removed below.
	case linked && !s.ThroughHardLinks && !sameOwner:
		err = errors.New("it has other hard links and another owner or group; save it as its owner")
	case linked && s.ThroughHardLinks, !sameOwner:
		return s.overwrite(root, name, draft, data)
	default:
		err = rename(root, draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return withoutPath(err)
}

// writeDraft writes the file that is to take the place of old, which is nil if there is none.
func (s SaveOptions) writeDraft(root *os.Root, draft string, data []byte, old fs.FileInfo) (sameOwner bool, err error) {
	mode := s.FileMode
	if old != nil {
		mode = privateFile // Until it has the old file's group, that file's mode could show it to the wrong people.
	}
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return false, err
	}
	if old == nil {
		giveToFolderOwner(root, draft, file)
		return true, file.Sync()
	}
	if err := giveTo(file, old); err != nil {
		return false, file.Sync()
	}
	// The mode comes last, since a change of owner clears the set-id bits.
	if err := file.Chmod(s.modeAfter(old)); err != nil {
		return false, err
	}
	return true, file.Sync()
}

func (s SaveOptions) modeAfter(old fs.FileInfo) fs.FileMode {
	if s.ResetMode {
		return s.FileMode
	}
	return old.Mode()
}

// overwrite writes into the file itself. It removes the draft, unless that is the only whole copy.
func (s SaveOptions) overwrite(root *os.Root, name, draft string, data []byte) error {
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		_ = root.Remove(draft)
		return fmt.Errorf("%w; save it as its owner, or make it writable", withoutPath(err))
	}
	defer file.Close()
	if s.ResetMode {
		if err := file.Chmod(s.FileMode); err != nil {
			_ = root.Remove(draft)
			return fmt.Errorf("it is another user's, and cannot be made private (%w); delete it", withoutPath(err))
		}
	}
	_, err = file.Write(data)
	if err == nil {
		err = errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	if err != nil {
		return fmt.Errorf("%w; the whole new content is in %s beside it", withoutPath(err), filepath.Base(draft))
	}
	return root.Remove(draft)
}
