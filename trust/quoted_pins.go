package trust

import (
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// quotedPins indexes the stored pins, and leaves each as the JSON string that it is stored as. Nearly all are only
// compared, and to unquote thousands of them would slow every start.
func quotedPins(stored gjson.Result, expected int) map[string]string {
	pins := make(map[string]string, expected)
	if indexCompactPins(stored.Raw, pins) {
		return pins
	}
	clear(pins)
	for name, pin := range jsontext.Members(stored) {
		pins[name] = pin.Raw
	}
	return pins
}

// indexCompactPins reads an object of strings with no spaces, as patchbay writes it. It fails on any other layout.
func indexCompactPins(object string, pins map[string]string) bool {
	rest := object
	for separator := "{"; rest != "}"; separator = "," {
		name, afterName, ok := cutString(rest, separator)
		if !ok {
			return false
		}
		pin, afterPin, ok := cutString(afterName, ":")
		if !ok {
			return false
		}
		pins[gjson.Parse(name).Str] = pin
		rest = afterPin
	}
	return true
}

// cutString takes a separator and a JSON string from the start of text.
func cutString(text, separator string) (quoted, rest string, ok bool) {
	text, ok = strings.CutPrefix(text, separator)
	if !ok || !strings.HasPrefix(text, `"`) {
		return "", "", false
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i+1], text[i+1:], true
		}
	}
	return "", "", false
}

// plainlySpells reports whether a JSON string is text, with only its quotes and backslashes escaped.
func plainlySpells(quoted, text string) bool {
	if !strings.HasPrefix(quoted, `"`) {
		return false
	}
	at := 1
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' {
			if at == len(quoted) || quoted[at] != '\\' {
				return false
			}
			at++
		}
		if at == len(quoted) || quoted[at] != text[i] {
			return false
		}
		at++
	}
	return quoted[at:] == `"`
}
