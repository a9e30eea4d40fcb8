package lists

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// FreshFor is how long after a check of a server's lists no other is made.
const FreshFor = 5 * time.Minute

const (
	maxFiles     = 256
	maxFileBytes = 8 << 20
	maxAllBytes  = 64 << 20
	privateFile  = 0o600
	extension    = ".json"
)

// Store is the folder of remembered lists. It is safe for concurrent use, by several processes too.
type Store struct {
	dir     string
	secrets *redact.Redactor
	// key is random, so that a file's name cannot be used to test guesses at a secret in its launch.
	key func() (string, error)
	// turn has room for the one goroutine of this process that checks a server, or waits for the lock to do so.
	turn chan struct{}
}

// NewStore reads and writes nothing yet.
func NewStore(home settings.Home, secrets *redact.Redactor) *Store {
	record := settings.Record[string]{Path: home.StatePath("lists-key.json")}
	return &Store{
		dir:     home.StatePath("lists"),
		secrets: secrets,
		key:     sync.OnceValues(func() (string, error) { return loadKey(record) }),
		turn:    make(chan struct{}, 1),
	}
}

func loadKey(record settings.Record[string]) (string, error) {
	key, err := record.Load()
	if err != nil || key != "" {
		return key, err
	}
	err = record.Update(func(stored *string) {
		*stored = cmp.Or(*stored, rand.Text())
		key = *stored
	})
	return key, err
}

// File is the place of one launch's lists, which need not exist.
type File struct {
	store *Store
	path  string
}

// File finds the place for a launch. The program is the file that a local server's command leads to.
func (s *Store) File(launch config.Launch, program string) (File, error) {
	key, err := s.key()
	if err != nil {
		return File{}, err
	}
	parts := []string{string(launch.Transport), launch.URL, program, launch.Dir, strconv.FormatBool(launch.Roots)}
	if launch.Roots {
		// The server learns of the project by asking, so nothing else in its launch need name that.
		parts = append(parts, launch.Place.Project)
	}
	if confinement := launch.Confinement; confinement.On {
		// What a server can reach may decide what it offers.
		grants := confinement.Grants
		reach := fmt.Sprintf("%q %q %q %t", grants.Read, grants.Write, grants.Hosts, grants.Network)
		parts = append(parts, confinement.Folder, confinement.Project, reach)
	}
	digest := hmac.New(sha256.New, []byte(key))
	// The lists are quoted, so no two launches give the same text.
	described := fmt.Sprintf("%q %q %q %q", parts, launch.Args, launch.Env, launch.Headers)
	digest.Write([]byte(described))
	return File{store: s, path: filepath.Join(s.dir, hex.EncodeToString(digest.Sum(nil))+extension)}, nil
}

// read returns "" for a file that cannot be read, since its server is then only listed again.
func (f File) read() string {
	raw, err := textfile.ReadBytes(f.path, maxFileBytes)
	if err != nil {
		return ""
	}
	return string(raw)
}

// Load reports false if nothing usable is remembered.
func (f File) Load() (Lists, bool) { return decode(f.read()) }

// Checked returns when the lists were last seen to be right, or the zero time if there are none.
func (f File) Checked() time.Time {
	info, err := os.Stat(f.path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// MarkChecked notes when the server gave all of these lists.
func (f File) MarkChecked(when time.Time) error {
	if err := os.Chtimes(f.path, when, when); !textfile.Missing(err) {
		return err
	}
	return nil
}

// Save writes the lists if they have changed, which makes a check due. A list that is Unknown stays as it was.
func (f File) Save(offered Lists) (changed bool, err error) {
	before := f.read()
	if versionOf(before) > formatVersion {
		return false, nil
	}
	if !offered.Complete() {
		earlier, _ := decode(before)
		offered.Resources = cmp.Or(offered.Resources, earlier.Resources)
		offered.Prompts = cmp.Or(offered.Prompts, earlier.Prompts)
	}
	// The usual case needs no search for secrets.
	if offered.encode() == before {
		return false, nil
	}
	offered, err = offered.masked(f.store.secrets)
	if err != nil {
		return false, errors.Join(err, f.Forget())
	}
	after := offered.encode()
	if after == before {
		return false, nil
	}
	if len(after) > maxFileBytes || !jsontext.Valid(after) {
		refusal := fmt.Errorf("its lists are larger than %d MiB, or are not valid JSON", maxFileBytes>>20)
		return false, errors.Join(refusal, f.Forget())
	}
	if err := textfile.Replace(f.path, []byte(after), privateFile); err != nil {
		return false, err
	}
	f.store.prune()
	return true, f.MarkChecked(time.Now().Add(-FreshFor))
}

// Forget deletes the lists, unless a newer patchbay wrote them.
func (f File) Forget() error {
	if versionOf(f.read()) > formatVersion {
		return nil
	}
	if err := os.Remove(f.path); !textfile.Missing(err) {
		return err
	}
	return nil
}

// prune deletes the files that were checked longest ago, until the rest are within the limits.
func (s *Store) prune() {
	// What cannot be read or deleted now is tried again at the next write.
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, file := range files {
		size += file.Size()
		if i >= maxFiles || size > maxAllBytes {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}

// AwaitTurn waits until no other server is being checked, in any process. It fails only if ctx ends. The function
// that it returns ends the turn, and may be called more than once.
func (s *Store) AwaitTurn(ctx context.Context) (func(), error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		<-s.turn
		return nil, err
	}
	return sync.OnceFunc(func() {
		unlock()
		<-s.turn
	}), nil
}

// lock rests between its tries, since the wait can be long and must cost next to nothing.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	const (
		tryTimeout = 4 * time.Millisecond
		retryDelay = 100 * time.Millisecond
	)
	for ctx.Err() == nil {
		try, cancel := context.WithTimeout(ctx, tryTimeout)
		unlock, err := textfile.Lock(try, filepath.Join(s.dir, "check.lock"))
		cancel()
		if err == nil {
			return unlock, nil
		}
		if ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
			// Where nothing can be locked, a check out of turn is better than a list that stays wrong.
			return func() {}, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryDelay):
		}
	}
	return nil, context.Cause(ctx)
}
