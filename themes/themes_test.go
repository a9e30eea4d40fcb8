package themes

import (
	"testing"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// Over SSH a terminal seldom says that it has more than 256 colours.
func TestDefaultSelectionAndFaintTextStayGreyIn256Colours(t *testing.T) {
	const firstGrey = 232
	dark := palettes()[0]
	for _, hex := range []string{dark.selection, dark.faint, dark.border} {
		if got := colorprofile.ANSI256.Convert(lipgloss.Color(hex)).(ansi.IndexedColor); got < firstGrey {
			t.Errorf("%s becomes colour %d", hex, got)
		}
	}
}
