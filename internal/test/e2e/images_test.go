//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const (
	// pixelColor paints the test server's image, one half-transparent red pixel, over grey.
	pixelColor       = "48;2;191;64;64"
	askForVersion    = "\x1b[>q"
	kittySequence    = "\x1b_G"
	kittyPlaceholder = "\U0010EEEE"
)

func (term *terminal) writes(text string) *terminal {
	term.t.Helper()
	Eventually(term.t, "the output holds "+text, func() bool { return strings.Contains(term.output(), text) })
	return term
}

func TestAnImageShowsInlineAndOpensInTheViewer(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	for _, opener := range []string{"bin/xdg-open", "bin/open"} {
		m.Write(opener, "#!/bin/sh\necho \"$1\" > "+m.Path("opened"))
		Must(t, os.Chmod(m.Path(opener), 0o700))
	}
	m.Env = append(m.Env, "PATH="+m.Path("bin")+":"+os.Getenv("PATH"))
	term := m.open().sees("Loaded 15")
	term.tool("media")
	Lacks(t, term.output(), askForVersion)
	term.press(enter).sees("[image, image/png", "1×1", "open image").writes(pixelColor).writes(askForVersion)

	term.press("o").sees("Asked the system to open")
	m.awaitText("opened", ".png")
	path := strings.TrimSpace(m.Read("opened"))
	info, err := os.Stat(path)
	Must(t, err)
	Equal(t, info.Mode().Perm(), 0o600)
	term.press(ctrlC).wait()
	_, err = os.Stat(path)
	Equal(t, os.IsNotExist(err), true)
	Lacks(t, term.output(), kittySequence)
}

func TestAnImageGoesToATerminalThatHasGraphics(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	term := m.open().sees("Loaded 15")
	term.tool("media")
	term.press(enter).writes(askForVersion)
	term.press("\x1bP>|kitty(0.41.1)\x1b\\").writes("i=16,U=1,c=1,r=1,a=T;").writes(kittyPlaceholder)

	const release = "i=16,d=I,a=d"
	before := strings.Count(term.output(), release)
	term.back("enter call")
	Eventually(t, "the image is released", func() bool { return strings.Count(term.output(), release) > before })
}

func TestAnImageOfAResourceIsShadedWithoutColour(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.Env = append(m.Env, "NO_COLOR=1")
	term := m.open().sees("Loaded 15")
	term.press("/", "media").sees("/ media").press(enter).sees("enter call")
	term.press("2").sees("test://logo").press("/", "logo", enter, enter).sees("1×1", "▒")
	Lacks(t, term.output(), askForVersion, pixelColor)
}

func TestAnImageShowsInAnOpenedCallOfTheChat(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	m.withModel(testmodel.Obedient)
	term := m.chat("--allow-tool", "s_media")
	term.say(`s_media {}`).sees("1 image", "You said")
	term.press(ctrlO).sees("back to typing")
	term.press(enter).sees("1×1", "open image").writes(pixelColor)
}
