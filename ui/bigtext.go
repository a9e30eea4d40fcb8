package ui

import (
	"strings"

	"patchbay/themes"
)

// bigLetters holds the characters that a device code may have, and bigFont draws each in three rows of box lines.
const bigLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

func bigFont() [3]string {
	return [3]string{
		"┏━┓ ┳━┓ ┏━╸ ┳━┓ ┏━╸ ┏━╸ ┏━╸ ╻.╻ ╺┳╸ ..╻ ╻┏╸ ╻.. ┏┳┓ ┏┓╻ ┏━┓ ┏━┓ ┏━┓ ┏━┓ ┏━┓ ╺┳╸ ╻.╻ ╻.╻ ╻.╻ ╲.╱ ╻.╻ ╺━┓ ╭━╮ ╺┓. ╭━╮ ╺━╮ ╻.╻ ┏━╸ ╭━╸ ╺━┓ ╭━╮ ╭━╮ ...",
		"┣━┫ ┣━┫ ┃.. ┃.┃ ┣━. ┣━. ┃╺┓ ┣━┫ .┃. ..┃ ┣┻┓ ┃.. ┃┃┃ ┃┃┃ ┃.┃ ┣━┛ ┃┓┃ ┣┳┛ ┗━┓ .┃. ┃.┃ ┃┏┛ ┃╻┃ .╳. ┗┳┛ ┏━┛ ┃╱┃ .┃. ╭━╯ .━┫ ┗━┫ ┗━╮ ┣━╮ ..┃ ┣━┫ ╰━┫ ╺━╸",
		"╹.╹ ┻━┛ ┗━╸ ┻━┛ ┗━╸ ╹.. ┗━┛ ╹.╹ ╺┻╸ ┗━┛ ╹.╹ ┗━╸ ╹.╹ ╹┗┛ ┗━┛ ╹.. ┗┻┛ ╹┗╸ ┗━┛ .╹. ┗━┛ ┗┛. ┗┻┛ ╱.╲ .╹. ┗━╸ ╰━╯ ╺┻╸ ┗━╸ ╺━╯ ..╹ ╺━╯ ╰━╯ ..╹ ╰━╯ ╺━╯ ...",
	}
}

// Big draws a short code three rows high. It is nil for one that does not fit, or has other characters.
func Big(code string, width int) []Line {
	if strings.Trim(code, bigLetters) != "" || 4*len(code) > width {
		return nil
	}
	var lines []Line
	for _, row := range bigFont() {
		glyphs, text := strings.Fields(row), ""
		for _, letter := range code {
			text += glyphs[strings.IndexRune(bigLetters, letter)] + " "
		}
		lines = append(lines, Line{S(themes.Active, strings.ReplaceAll(text, ".", " "))})
	}
	return lines
}
