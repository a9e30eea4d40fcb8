//go:build unix

package activity_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/activity"
)

func TestRecordingGoesOnPastWhatIsInAFilesPlace(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	Must(t, os.WriteFile(outside, []byte(goodLine), 0o600))
	for name, put := range map[string]func(path string) error{
		"a pipe":   func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"a folder": func(path string) error { return os.Mkdir(path, 0o700) },
		"a link":   func(path string) error { return os.Symlink(outside, path) },
		"a read-only file": func(path string) error {
			return os.WriteFile(path, nil, 0o400)
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			Must(t, os.Mkdir(store.Dir, 0o700))
			Must(t, put(filepath.Join(store.Dir, firstFile)))
			record(store, "a")
			Equal(t, toolsOf(readAll(t, store)), "a")
			Must(t, store.Clear())
		})
	}
	text, err := os.ReadFile(outside)
	Must(t, err)
	Equal(t, string(text), goodLine)
}

func TestAPipeInTheFoldersPlaceBlocksNobody(t *testing.T) {
	store := newStore(t)
	Must(t, syscall.Mkfifo(store.Dir, 0o600))
	record(store, "a")
	_, err := store.Follow(activity.All).Poll()
	Fails(t, err, "not a directory")
}

func TestALockOnTheFileHoldsNothingUp(t *testing.T) {
	store := newStore(t)
	record(store, "a")
	file, err := os.Open(filepath.Join(store.Dir, firstFile))
	Must(t, err)
	defer file.Close()
	Must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	record(store, "b")
	Equal(t, toolsOf(readAll(t, store)), "a b")
}

func TestTheStoreIsPrivate(t *testing.T) {
	store := newStore(t)
	record(store, "a")
	for path, want := range map[string]os.FileMode{store.Dir: 0o700, filepath.Join(store.Dir, firstFile): 0o600} {
		info, err := os.Stat(path)
		Must(t, err)
		Equal(t, info.Mode().Perm(), want)
	}
}

func TestARunUnderSudoLeavesTheStoreToThePerson(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	const person = 4321
	store := newStore(t)
	Must(t, os.Chown(filepath.Dir(store.Dir), person, person))
	record(store, "a")
	for _, path := range []string{store.Dir, filepath.Join(store.Dir, firstFile)} {
		info, err := os.Stat(path)
		Must(t, err)
		Equal(t, info.Sys().(*syscall.Stat_t).Uid, person)
	}
}
