package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"patchbay/internal/settings"
)

var errNothingEntered = errors.New("cancelled; nothing was stored")

// readHidden asks for a value at the terminal, and does not show it. The terminal's own hidden input would cut a long
// value short, and would leave the later lines of a paste for the shell to run.
func (c *console) readHidden(ctx context.Context, question string) (string, error) {
	before, err := term.MakeRaw(c.inFile.Fd())
	if err != nil {
		return "", fmt.Errorf("cannot hide what you type: %w. Send the value to stdin", err)
	}
	// A terminal that cannot be restored or written to has gone, and nobody is left to tell.
	defer func() {
		_ = term.Restore(c.inFile.Fd(), before)
		_, _ = fmt.Fprintln(c.errFile)
	}()
	if term.IsTerminal(c.errFile.Fd()) {
		_, _ = io.WriteString(c.errFile, ansi.SetModeBracketedPaste)
		defer func() { _, _ = io.WriteString(c.errFile, ansi.ResetModeBracketedPaste) }()
	}
	_, _ = io.WriteString(c.errFile, question)
	return collectHidden(ctx, readChunks(c.inFile))
}

// readChunks delivers what arrives, until the input ends. A read cannot be cancelled, so its goroutine is left behind.
func readChunks(input io.Reader) <-chan []byte {
	const chunkSize = 4096
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for {
			chunk := make([]byte, chunkSize)
			count, err := input.Read(chunk)
			if err != nil {
				return
			}
			chunks <- chunk[:count]
		}
	}()
	return chunks
}

// collectHidden takes keys until enter. Not every terminal marks a paste, so a line break counts as enter only if
// nothing follows it at once.
func collectHidden(ctx context.Context, chunks <-chan []byte) (string, error) {
	var input hiddenInput
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-quiet:
			return string(input.text), nil
		case chunk, open := <-chunks:
			for _, key := range chunk {
				input.press(key)
			}
			if !open || input.cancelled {
				return "", errNothingEntered
			}
			quiet = nil
			if input.entered {
				quiet = time.After(pasteDelay)
			}
		}
	}
}

// hiddenInput is the text that some keys have made.
type hiddenInput struct {
	text    []byte
	pasting bool
	// entered means that the last key may have ended the value.
	entered   bool
	cancelled bool
	// sequence is an escape sequence that has begun.
	sequence []byte
}

func (h *hiddenInput) press(key byte) {
	const ctrlC, ctrlD, ctrlU = ansi.ETX, ansi.EOT, ansi.NAK
	h.entered = false
	switch {
	case key == ctrlC:
		h.cancelled = true
	case key == ansi.ESC || h.continuesSequence(key):
		h.extendSequence(key)
	case h.pasting:
		h.add(key)
	case key == ctrlD:
		h.entered = true
	case key == ctrlU:
		h.text = nil
	case key == ansi.DEL || key == ansi.BS:
		_, size := utf8.DecodeLastRune(h.text)
		h.text = h.text[:len(h.text)-size]
	default:
		h.add(key)
		h.entered = key == '\r' || key == '\n'
	}
}

// add stops keeping a text that is far too large, which is then refused.
func (h *hiddenInput) add(key byte) {
	h.sequence = nil
	if len(h.text) <= 2*settings.MaxSecretBytes {
		h.text = append(h.text, key)
	}
}

// continuesSequence is false of an ordinary key that follows a press of escape.
func (h *hiddenInput) continuesSequence(key byte) bool {
	if len(h.sequence) == 1 {
		return key == '[' || key == 'O'
	}
	return h.sequence != nil && key >= ' '
}

// extendSequence follows the marks around a paste, and drops any other sequence, such as an arrow's.
func (h *hiddenInput) extendSequence(key byte) {
	if key == ansi.ESC {
		h.sequence = nil
	}
	h.sequence = append(h.sequence, key)
	isComplete := len(h.sequence) > len("\x1b[") && key >= '@'
	if !isComplete {
		return
	}
	if bytes.Equal(h.sequence, []byte(ansi.BracketedPasteStart)) {
		h.pasting = true
	} else if bytes.Equal(h.sequence, []byte(ansi.BracketedPasteEnd)) {
		h.pasting = false
	}
	h.sequence = nil
}
