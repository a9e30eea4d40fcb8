package cli

import (
	"testing"

	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
)

func TestHiddenInput(t *testing.T) {
	tests := map[string]struct {
		keys, want         string
		entered, cancelled bool
	}{
		"a line":                  {keys: "abc\r", want: "abc", entered: true},
		"corrections":             {keys: "x\x15aé\x7fbc\bd\r", want: "abd", entered: true},
		"backspace on nothing":    {keys: "\x7fa", want: "a"},
		"arrows and escape":       {keys: "a\x1b[Db\x1bOAc\x1b[3~\x1bd\r", want: "abcd", entered: true},
		"a paste waits for enter": {keys: "\x1b[200~a\rb\r\x1b[201~", want: "a\nb\n"},
		"a paste and enter":       {keys: "\x1b[200~a\r\x1b[201~\r", want: "a", entered: true},
		"an unmarked paste":       {keys: "a\rb", want: "a\nb"},
		"ctrl+d":                  {keys: "a\x04", want: "a", entered: true},
		"ctrl+c":                  {keys: "a\x03", want: "a", cancelled: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			var input hiddenInput
			for _, key := range []byte(test.keys) {
				input.press(key)
			}
			Equal(t, settings.TrimSecret(string(input.text)), test.want)
			Equal(t, input.entered, test.entered)
			Equal(t, input.cancelled, test.cancelled)
		})
	}
}
