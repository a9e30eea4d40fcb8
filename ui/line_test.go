package ui_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/ui"
)

func TestALineThatIsCutInTheMiddleFitsAndKeepsItsEnd(t *testing.T) {
	for _, text := range []string{"services/payments/a.go", "日本語/日本語/日本語/a.go"} {
		line := ui.Line{ui.Text(text)}
		for width := range line.Width() {
			cut := line.TruncateMiddle(width)
			Equal(t, cut.Width() <= width, true)
			if width >= 10 {
				Contains(t, cut.String(), "…", "a.go")
			}
		}
		Equal(t, line.TruncateMiddle(line.Width()).String(), text)
	}
}
