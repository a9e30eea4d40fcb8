package link

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/journal"
)

// stdoutReader passes a local server's messages on to mcp-go, and its other output to the log.
type stdoutReader struct {
	link   *Link
	lines  lineReader
	pieces pieceReader
	// block has the lines so far of what may be indented JSON.
	block      []string
	blockBytes int
	// ended is closed once mcp-go has read everything.
	ended chan struct{}
}

func newStdoutReader(l *Link, stdout io.Reader) *stdoutReader {
	r := &stdoutReader{link: l, ended: make(chan struct{})}
	r.lines.source = bufio.NewReaderSize(stdout, lineBufferBytes)
	r.pieces.next = r.nextMessages
	return r
}

func (r *stdoutReader) Read(p []byte) (int, error) {
	n, err := r.pieces.Read(p)
	if err != nil {
		close(r.ended)
		return 0, io.EOF
	}
	return n, nil
}

// nextMessages reads a line, and returns what mcp-go gets for it.
func (r *stdoutReader) nextMessages() (string, error) {
	line, err := r.lines.next()
	if errors.Is(err, transport.ErrMessageTooLarge) || r.blockBytes > MaxMessageBytes {
		tooLarge := fmt.Errorf("it sent a message larger than the limit of %d MiB", maxMessageMiB)
		r.link.life.abort(tooLarge)
		return "", tooLarge
	}
	r.noteFraming(line, err)
	messages := r.takeLine(strings.TrimPrefix(line, byteOrderMark))
	if err != nil {
		messages += r.endBlock()
	}
	return messages, err
}

// noteFraming records the lapses that show in how a line begins.
func (r *stdoutReader) noteFraming(line string, readErr error) {
	switch {
	case r.lines.runsOn:
		r.link.lapses.note(UnendedMessage, "")
	case strings.HasPrefix(line, byteOrderMark):
		r.link.lapses.note(ByteOrderMark, "")
	case readErr == nil && trimText(line) == "":
		r.link.lapses.note(StrayOutput, "")
	}
}

// takeLine gathers indented JSON, which runs from a bracket alone on a line to the next line that is not indented.
func (r *stdoutReader) takeLine(line string) string {
	text := trimText(line)
	isIndented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
	inBlock := len(r.block) > 0
	if inBlock && isIndented && !strings.HasPrefix(text, messageStart) {
		r.extendBlock(line)
		return ""
	}
	if inBlock && (text == "}" || text == "]") {
		r.extendBlock(line)
		return r.endBlock()
	}
	before := r.endBlock()
	if text == "{" || text == "[" {
		r.extendBlock(line)
		return before
	}
	return before + r.messagesIn(text)
}

func (r *stdoutReader) extendBlock(line string) {
	r.block = append(r.block, line)
	r.blockBytes += len(line)
}

func (r *stdoutReader) endBlock() string {
	lines := r.block
	r.block = nil
	r.blockBytes = 0
	if len(lines) == 0 {
		return ""
	}
	text := trimText(strings.Join(lines, "\n"))
	if jsontext.Valid(text) {
		if slices.ContainsFunc(framesIn(text), frame.isMessage) {
			r.link.lapses.note(SplitMessage, "")
		}
		return r.messagesInJSON(text)
	}
	r.log(text)
	return ""
}

// messagesIn returns the messages in a line of output, each on a line of its own. It logs whatever else is there.
func (r *stdoutReader) messagesIn(line string) string {
	if jsontext.Valid(line) {
		return r.messagesInJSON(line)
	}
	// A banner or a message with no line break runs into the next one.
	var messages strings.Builder
	for line != "" {
		start := max(strings.Index(line, messageStart), 0)
		value, rest, ok := cutValue(line[start:])
		if !ok || !parseFrame(value).isMessage() {
			r.log(line)
			messages.WriteString(asLine(r.link.receiveBroken(line, route{main: true})))
			break
		}
		r.log(line[:start])
		messages.WriteString(r.messagesInJSON(value))
		line = trimText(rest)
		if line != "" {
			r.link.lapses.note(UnendedMessage, "")
		}
	}
	return messages.String()
}

func (r *stdoutReader) messagesInJSON(valid string) string {
	frames := framesIn(valid)
	if !slices.ContainsFunc(frames, frame.isMessage) {
		r.log(valid)
		return ""
	}
	if !isObject(valid) {
		r.link.lapses.note(Batch, "")
	}
	var messages strings.Builder
	for _, message := range frames {
		if message.isMessage() {
			messages.WriteString(asLine(r.link.receive(message, route{main: true})))
		}
	}
	return messages.String()
}

func asLine(message string) string {
	if message == "" {
		return ""
	}
	return message + "\n"
}

func (r *stdoutReader) log(text string) {
	for line := range strings.Lines(text) {
		r.link.lapses.note(StrayOutput, trimText(line))
		r.link.opts.Journal.Print(journal.Stdout, line)
	}
}
