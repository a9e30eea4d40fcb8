//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	. "patchbay/internal/test/kit"
)

// terminal is the panel in a pseudo-terminal, as an emulator shows it.
type terminal struct {
	t   testing.TB
	cmd *exec.Cmd
	pty *os.File
	// drained is closed once all of the process's output has been read.
	drained chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

// open runs patchbay in a terminal of the usual size.
func (m machine) open(args ...string) *terminal { return m.openAt(120, 36, args...) }

func (m machine) openAt(width, height int, args ...string) *terminal {
	m.T.Helper()
	return m.attach(m.command(args...), width, height)
}

// attach starts a command in a terminal until the test ends.
func (m machine) attach(cmd *exec.Cmd, width, height int) *terminal {
	m.T.Helper()
	term := &terminal{t: m.T, cmd: cmd, emulator: vt.NewEmulator(width, height), drained: make(chan struct{})}
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor")
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	Must(m.T, err)

	// The emulator answers the program's queries, as a real terminal does.
	go func() { _, _ = io.Copy(term.pty, term.emulator) }()
	go func() {
		_, _ = io.Copy(term, term.pty)
		close(term.drained)
	}()
	m.T.Cleanup(func() {
		_ = term.cmd.Process.Signal(syscall.SIGTERM)
		term.wait()
		_ = term.pty.Close()
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(p)
	return term.emulator.Write(p)
}

// wholeScreen is what the terminal shows now.
func (term *terminal) wholeScreen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// screen leaves out what the default theme dims behind an overlay, so that waiting for a screen's text also waits
// for the overlay above it to close.
func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	rows := make([]string, term.emulator.Height())
	for y := range rows {
		var row strings.Builder
		for x := range term.emulator.Width() {
			cell := term.emulator.CellAt(x, y)
			if isDimmed(cell.Style.Fg) {
				row.WriteString(strings.Repeat(" ", cell.Width))
			} else {
				row.WriteString(cell.Content)
			}
		}
		rows[y] = strings.TrimRight(row.String(), " ")
	}
	return strings.Join(rows, "\n")
}

// isDimmed reports whether a colour is that of themes.Dimmed in the dark theme.
func isDimmed(foreground color.Color) bool {
	return foreground != nil && color.RGBAModel.Convert(foreground) == color.RGBA{R: 0x58, G: 0x5c, B: 0x66, A: 0xff}
}

// output is every byte that the program has written.
func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

func (term *terminal) press(keys ...string) *terminal {
	_, err := term.pty.WriteString(strings.Join(keys, ""))
	Must(term.t, err)
	return term
}

func (term *terminal) paste(text string) *terminal {
	return term.press("\x1b[200~", text, "\x1b[201~")
}

// until waits for the screen to meet a condition.
func (term *terminal) until(what string, holds func(screen string) bool) *terminal {
	term.t.Helper()
	if !Await(func() bool { return holds(term.screen()) }) {
		term.t.Fatalf("gave up waiting for %s on:\n%s", what, term.screen())
	}
	return term
}

// sees waits until the screen shows all of texts at once.
func (term *terminal) sees(texts ...string) *terminal {
	term.t.Helper()
	return term.until(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// loses waits until the screen no longer shows text.
func (term *terminal) loses(text string) *terminal {
	term.t.Helper()
	return term.until(fmt.Sprintf("%q to go", text), func(screen string) bool {
		return !strings.Contains(screen, text)
	})
}

func (term *terminal) resize(width, height int) *terminal {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	Must(term.t, pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	return term
}

// wait waits for the program to end, and returns its exit code.
func (term *terminal) wait() int {
	_ = term.cmd.Wait() // A second call fails, and the state stays.
	<-term.drained
	return term.cmd.ProcessState.ExitCode()
}

// quit ends the panel, which must exit cleanly.
func (term *terminal) quit() {
	term.t.Helper()
	// Before it quits, ctrl+c may stop a run, take back a queue, and clear a draft.
	Equal(term.t, term.press(ctrlC, ctrlC, ctrlC, ctrlC).wait(), 0)
}

// back presses esc, and waits until the terminal cannot take the next key for part of it.
func (term *terminal) back(to string) *terminal {
	term.t.Helper()
	return term.press(esc).sees(to)
}

// copied presses a key, waits for the panel to put something new on the clipboard, and returns that.
func (term *terminal) copied(key string) string {
	term.t.Helper()
	seen := len(term.output())
	term.press(key)
	setClipboard := regexp.MustCompile("\x1b]52;c;([^\a\x1b]*)[\a\x1b]")
	var match []string
	term.until("the clipboard", func(string) bool {
		match = setClipboard.FindStringSubmatch(term.output()[seen:])
		return match != nil
	})
	text, err := base64.StdEncoding.DecodeString(match[1])
	Must(term.t, err)
	return string(text)
}
