package activity

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"patchbay/internal/text/textfile"
)

const (
	pollInterval = 200 * time.Millisecond
	// maxLineBytes is more than any line that a Recorder writes.
	maxLineBytes = 4096
	// longLineBytes is a generous length for a line, from which a follower reckons where the latest records begin.
	longLineBytes = 1024
	readBytes     = 64 << 10
	// markBytes of a file's start reach past the time of its first record.
	markBytes = 64
)

// All tells Follow to begin with every record.
const All = -1

// Update is what has changed in the store.
type Update struct {
	// Cleared means that the records of earlier updates have been removed.
	Cleared bool
	// Records holds the new ones, oldest first.
	Records []Record
}

// Follower reads each record once. It holds no open file, and is not safe for concurrent use.
type Follower struct {
	store  Store
	latest int
	// positions is by the number of a file, and is nil before the first reading.
	positions map[int]position
}

// position is how far a file has been read.
type position struct {
	offset int64
	// mark is how the file began. It tells the file from another of its name, made after the folder was deleted.
	mark []byte
}

// Follow returns a follower that begins with up to so many of the latest records, or with All. It touches no file.
func (s Store) Follow(latest int) *Follower { return &Follower{store: s, latest: latest} }

// Next waits for a change. It returns an error if ctx ends, or after a pause if the store cannot be read, and may then
// be called again.
func (f *Follower) Next(ctx context.Context) (Update, error) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return Update{}, ctx.Err()
		case <-ticker.C:
		}
		update, err := f.Poll()
		if err != nil || update.Cleared || len(update.Records) > 0 {
			return update, err
		}
	}
}

// Poll returns what has changed, without waiting. With an error it still returns all that it could read.
func (f *Follower) Poll() (Update, error) {
	isFirst := f.positions == nil
	var records []Record
	cleared, err := f.scan(func(record Record) { records = append(records, record) })
	if isFirst && f.latest != All {
		records = records[max(0, len(records)-f.latest):]
	}
	slices.SortStableFunc(records, func(a, b Record) int { return a.Time.Compare(b.Time) })
	return Update{Cleared: cleared, Records: records}, err
}

// scan visits the records that are new, and reports whether the store has been cleared.
func (f *Follower) scan(visit func(Record)) (bool, error) {
	files, err := f.store.list()
	if err != nil {
		return false, err
	}
	if f.positions == nil {
		f.positions = f.startingPositions(files)
	}
	before := f.positions
	f.positions = make(map[int]position, len(files))
	var failures []error
	survivors := 0
	for _, file := range files {
		if !file.isRegular {
			continue
		}
		at, wasKnown := before[file.number]
		replaced, err := at.advance(f.store.path(file), visit)
		if !textfile.Missing(err) {
			failures = append(failures, err)
		}
		if wasKnown && !replaced {
			survivors++
		}
		f.positions[file.number] = at
	}
	// Making room for new records removes files too, but it leaves the store full.
	cleared := survivors < len(before) && len(files) < keptSegments
	return cleared, errors.Join(failures...)
}

// startingPositions skips what is older than the latest records. To begin within a line only makes that a torn one.
func (f *Follower) startingPositions(files []segment) map[int]position {
	positions := map[int]position{}
	if f.latest == All {
		return positions
	}
	wanted := int64(f.latest) * longLineBytes
	for _, file := range slices.Backward(files) {
		info, err := os.Stat(f.store.path(file))
		if err != nil || !file.isRegular {
			continue
		}
		taken := min(wanted, info.Size())
		wanted -= taken
		positions[file.number] = position{offset: info.Size() - taken}
	}
	return positions
}

// advance visits the records after the position. If the file has been replaced, it reports that and starts over.
func (p *position) advance(path string, visit func(Record)) (bool, error) {
	file, size, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return false, err
	}
	defer file.Close()
	mark := make([]byte, markBytes)
	length, err := file.ReadAt(mark, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	replaced := size < p.offset || !bytes.HasPrefix(mark[:length], p.mark)
	if replaced {
		p.offset = 0
	}
	p.mark = mark[:length]
	if size == p.offset {
		return replaced, nil
	}
	return replaced, p.readLines(io.NewSectionReader(file, p.offset, size-p.offset), visit)
}

// readLines stops before a last line that has no end, since that may still be being written.
func (p *position) readLines(from *io.SectionReader, visit func(Record)) error {
	reader := bufio.NewReaderSize(from, int(min(from.Size()+1, readBytes)))
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		p.offset += int64(len(line))
		if len(line) > maxLineBytes {
			continue
		}
		if record, ok := parseRecord(string(line)); ok {
			visit(record)
		}
	}
}
