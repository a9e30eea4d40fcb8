package journal

import (
	"bufio"
	"bytes"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"patchbay/internal/text/sanitize"
)

const (
	maxLogBytes  = 512 << 10
	maxLineBytes = 8 << 10
	// partialLineTimeout is how long half a line waits for the rest. It may be a question that the server is stuck on.
	partialLineTimeout = 500 * time.Millisecond
)

// These are the sources of log lines. A line that came as a protocol message has its level as its source.
const (
	Stderr   = "stderr"
	Stdout   = "stdout"
	Patchbay = "patchbay"
)

// Line is one line of a server's log.
type Line struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Text   string    `json:"text"`
}

// storedLine is a line whose secrets are not masked yet.
type storedLine struct {
	Line
	wasCut bool
}

func (j *Journal) maskedLine(stored storedLine) Line {
	line := stored.Line
	line.Text = j.mask(line.Text, stored.wasCut)
	return line
}

// Print adds a line.
func (j *Journal) Print(source, text string) { j.PrintAt(time.Now(), source, text) }

// PrintAt adds a line that was written at another moment.
func (j *Journal) PrintAt(written time.Time, source, text string) {
	text = strings.TrimRight(text, "\r\n")
	wasCut := len(text) >= maxLineBytes
	if wasCut {
		// The copy lets the rest of the text be freed.
		text = strings.Clone(text[:maxLineBytes])
	}
	line := Line{Time: written, Source: source, Text: sanitize.StripColor(text)}
	stored := storedLine{Line: line, wasCut: wasCut}
	j.mu.Lock()
	j.log.add(stored, len(line.Text))
	j.noteComplaint(stored)
	j.mu.Unlock()
	if debugging() {
		slog.Debug("log", "server", j.server, "source", source, "text", j.maskedLine(stored).Text)
	}
	j.changed()
}

// Copy adds the lines of a pipe until it ends. Of a line that is too long it keeps the start.
func (j *Journal) Copy(source string, pipe *os.File) {
	reader := bufio.NewReaderSize(pipe, maxLineBytes)
	inLongLine := false
	for {
		line, err := readLine(reader, pipe)
		if len(line) > 0 && !inLongLine {
			j.Print(source, string(line))
		}
		inLongLine = errors.Is(err, bufio.ErrBufferFull)
		timedOut := errors.Is(err, os.ErrDeadlineExceeded)
		if err != nil && !inLongLine && !timedOut {
			return
		}
	}
}

// readLine waits as long as it takes for a line to start, and then up to partialLineTimeout for its end.
func readLine(reader *bufio.Reader, pipe *os.File) ([]byte, error) {
	// If these fail, so does the read below.
	_, _ = reader.Peek(1)
	buffered, _ := reader.Peek(reader.Buffered())
	if bytes.IndexByte(buffered, '\n') >= 0 {
		return reader.ReadSlice('\n')
	}
	// Pipes on Windows have no deadlines, so there half a line goes on waiting.
	_ = pipe.SetReadDeadline(time.Now().Add(partialLineTimeout))
	line, err := reader.ReadSlice('\n')
	_ = pipe.SetReadDeadline(time.Time{})
	return line, err
}

// Log returns the lines so far.
func (j *Journal) Log() View[Line] {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.viewOf(j.log)
}

func (j *Journal) viewOf(kept ring[storedLine]) View[Line] {
	lines := kept.items
	return View[Line]{
		Dropped: kept.dropped,
		Len:     len(lines),
		At:      func(i int) Line { return j.maskedLine(lines[i]) },
	}
}

// Tail returns the last lines, blank ones aside, that the server wrote to stderr since a moment.
func (j *Journal) Tail(since time.Time, limit int) []string {
	var tail []string
	log := j.Log()
	for i := log.Len - 1; i >= 0 && len(tail) < limit; i-- {
		line := log.At(i)
		if line.Time.Before(since) {
			break
		}
		if line.Source == Stderr && strings.TrimSpace(line.Text) != "" {
			tail = append(tail, line.Text)
		}
	}
	slices.Reverse(tail)
	return tail
}

// Mentions reports whether the server wrote a line that matches to stderr since a moment.
func (j *Journal) Mentions(since time.Time, matches func(line string) bool) bool {
	j.mu.Lock()
	lines := j.log.items
	j.mu.Unlock()
	return slices.ContainsFunc(lines, func(line storedLine) bool {
		return line.Source == Stderr && !line.Time.Before(since) && matches(line.Text)
	})
}
