//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAFormSendsAnEmptyTextAndALargeIntegerThroughBothViews(t *testing.T) {
	const ctrlR, ctrlT = "\x12", "\x14"
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	term := m.open().sees("Loaded 15")
	term.tool("echo")
	term.sees("‹string›").press(ctrlR).sees(`"text": ""`, "text  string · required")
	term.press(ctrlR, enter).sees("text is required")
	term.press(ctrlT, tab, backspace).paste("9007199254740993")
	term.press(ctrlR).sees(`"count": 9007199254740993`)
	term.press(ctrlR, enter).sees("● done")
	Equal(t, term.copied("y"), `{"text":"","count":9007199254740993}`)
}
