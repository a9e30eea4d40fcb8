package link

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/text/jsontext"
)

const (
	lineBufferBytes = 16 << 10
	// maxUnendedBytes bounds the lines that are checked for being whole before they end, since each check reads it all.
	maxUnendedBytes = 1 << 20
)

// lineReader splits a server's output into lines. A line that holds a whole message need not have ended.
type lineReader struct {
	source *bufio.Reader
	// events is for an event stream, where CR ends a line too, and a message follows the name of its field.
	events  bool
	afterCR bool
	// cutShort means that the last line was returned before its end came.
	cutShort bool
	// runsOn means that the last line followed a message with no line break between them.
	runsOn bool
}

// next returns a line without its end. The last one may come together with an error.
func (r *lineReader) next() (string, error) {
	wasCutShort := r.cutShort
	line, err := r.read()
	r.runsOn = wasCutShort && strings.TrimSpace(line) != ""
	if wasCutShort && !r.runsOn && err == nil {
		return r.read()
	}
	return line, err
}

func (r *lineReader) read() (string, error) {
	r.cutShort = false
	var chunks []string
	size := 0
	for {
		chunk, ended, err := r.readChunk()
		chunks = append(chunks, chunk)
		size += len(chunk)
		if size > MaxMessageBytes {
			return "", transport.ErrMessageTooLarge
		}
		if ended || err != nil {
			return strings.Join(chunks, ""), err
		}
		if size <= maxUnendedBytes && strings.HasSuffix(chunk, "}") {
			line := strings.Join(chunks, "")
			r.cutShort = r.isWholeMessage(line)
			if r.cutShort {
				return line, nil
			}
		}
	}
}

// readChunk returns what has arrived of the current line, and waits only if that is nothing.
func (r *lineReader) readChunk() (chunk string, ended bool, err error) {
	if _, err := r.source.Peek(1); err != nil {
		return "", false, err
	}
	// Neither Peek nor Discard can fail on bytes that are buffered.
	buffered, _ := r.source.Peek(r.source.Buffered())
	completesCRLF := r.afterCR && buffered[0] == '\n'
	r.afterCR = false
	if completesCRLF {
		_, _ = r.source.Discard(1)
		return "", false, nil
	}
	text, _, ended := bytes.Cut(buffered, []byte("\n"))
	if r.events {
		text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
		ended = ended || r.afterCR
	}
	chunk = string(text)
	_, _ = r.source.Discard(min(len(text)+1, len(buffered)))
	return chunk, ended, nil
}

func (r *lineReader) isWholeMessage(line string) bool {
	if r.events {
		line = strings.TrimPrefix(line, "data:")
	}
	line = trimText(line)
	return jsontext.Valid(line) && parseFrame(line).isMessage()
}

// pieceReader reads the pieces of text that a function returns, up to its first error.
type pieceReader struct {
	next   func() (string, error)
	unread string
	err    error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for r.unread == "" {
		if r.err != nil {
			return 0, r.err
		}
		r.unread, r.err = r.next()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
