package ui

import (
	"strconv"
	"strings"

	"patchbay/themes"
)

const (
	bigLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	// bigFont has five rows of five pixels for each letter. A row is one digit in base 32.
	bigFont = "ehvhh uhuhu fgggf uhhhu vgugv vgugg fgjhf hhvhh v444v 111he hisih ggggv hrlhh hpljh ehhhe uhugg ehlid uhuih fge1u " +
		"v4444 hhhhe hhha4 hhlrh ha4ah ha444 v248v ejlpe 4c44e u1egv u1e1u iiv22 vgu1u eguhe v1244 ehehe ehf1e 00e00"
	bigWidth = 7
)

// Big draws a short code three rows high. It is nil for one that does not fit, or has other characters.
func Big(code string, width int) []Line {
	if strings.Trim(code, bigLetters) != "" || bigWidth*len(code) > width {
		return nil
	}
	glyphs := strings.Fields(bigFont)
	var lines []Line
	for row := 0; row < 5; row += 2 {
		var text []rune
		for _, letter := range code {
			glyph := glyphs[strings.IndexRune(bigLetters, letter)] + "0"
			upper, _ := strconv.ParseUint(glyph[row:row+1], 32, 8) // the font is a constant
			lower, _ := strconv.ParseUint(glyph[row+1:row+2], 32, 8)
			for bit := 4; bit >= 0; bit-- {
				text = append(text, []rune(" ▄▀█")[upper>>bit&1<<1|lower>>bit&1])
			}
			text = append(text, ' ', ' ')
		}
		lines = append(lines, Line{S(themes.Accent, string(text))})
	}
	return lines
}
