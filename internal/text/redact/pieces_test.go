package redact_test

import (
	"slices"
	"strings"
	"testing"

	"patchbay/internal/text/redact"
)

func TestPiecesAddUpToTheMaskedWholeWhereverTheyAreCut(t *testing.T) {
	var secrets redact.Redactor
	secrets.AddSecret("ONE", "sk-0123456789abcdef")
	secrets.AddSecret("TWO", "cdefghijklmnö-sk")
	cases := []struct{ name, text string }{
		{name: "no secret", text: "ask for cde and sk-012 only"},
		{name: "one in the middle", text: "it is sk-0123456789abcdef, I think"},
		{name: "one at the end", text: "it is sk-0123456789abcdef"},
		{name: "an end that starts another", text: "sk-0123456789abcdefgh and cdefghijklmnö-sk-0 too"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for size := 1; size <= len(c.text); size++ {
				var sent strings.Builder
				var masked, rest string
				for piece := range slices.Chunk([]rune(c.text), size) {
					masked, rest = secrets.Piece(rest + string(piece))
					sent.WriteString(masked)
				}
				sent.WriteString(secrets.String(rest))
				if want := secrets.String(c.text); sent.String() != want {
					t.Fatalf("pieces of %d gave %q, want %q", size, sent.String(), want)
				}
			}
		})
	}
}
