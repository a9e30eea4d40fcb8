package textfile

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	// lockTimeout is longer than a token refresh takes, which holds a lock the longest.
	lockTimeout      = 45 * time.Second
	lockPollInterval = 5 * time.Millisecond
)

// Lock takes the advisory lock at path, which excludes other processes and goroutines alike.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := Ensure(path); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, withoutPath(err))
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// Edit replaces the text at path with change's answer while it holds the lock at
// lockPath. A missing file reads as empty, and gets mode. An unreadable one is left alone.
func Edit(path, lockPath string, mode os.FileMode, change func(text string) (string, error)) error {
	unlock, err := Lock(context.Background(), lockPath)
	if err != nil {
		return err
	}
	defer unlock()
	raw, err := ReadBytes(path, MaxSize)
	if err != nil && !Missing(err) {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	before, err := Decode(raw)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	after, err := change(before)
	if err != nil || after == before {
		return err
	}
	encoded, err := EncodeLike(raw, after)
	if err != nil {
		return err
	}
	if len(encoded) > MaxSize {
		return fmt.Errorf("%s would grow past the limit of %d MiB, so it was left as it is", path, MaxSize>>20)
	}
	saving := SaveOptions{FileMode: mode, FolderMode: privateFolder, ThroughHardLinks: true}
	return saving.Save(path, encoded)
}

// EncodeLike writes text in the encoding of raw, so that an edit leaves a file's other bytes as they were.
func EncodeLike(raw []byte, text string) ([]byte, error) {
	return encodingOf(raw).NewEncoder().Bytes([]byte(text))
}

func encodingOf(raw []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}
