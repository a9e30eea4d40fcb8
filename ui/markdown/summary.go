package markdown

import (
	"strings"

	"patchbay/themes"
	"patchbay/ui"
)

// Summary returns the start of a description for a row of a list, without its marks of style.
func Summary(description string) string {
	brief := ui.Brief(description)
	// A list draws many rows at each key, and most descriptions have nothing to parse.
	if !strings.ContainsAny(brief, "*`#") && !strings.Contains(brief, "](") {
		return brief
	}
	block := descriptionBlock{source: brief, role: themes.Text}
	lines := block.layOut(unwrapped)
	if len(lines) != 1 {
		return brief
	}
	return lines[0].String()
}
