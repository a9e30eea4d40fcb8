package tomledit_test

import (
	"testing"

	"github.com/pelletier/go-toml/v2"

	"patchbay/internal/tomledit"
)

func FuzzAppendThenRemoveKeepsTheArray(f *testing.F) {
	f.Add("[t]\nk = [ 'a', # ]\n \"\"\"b\"\"\"\" ]\n")
	f.Add("t = { k = [], z = [{ y = '}' }] }")
	f.Fuzz(func(t *testing.T, text string) {
		length := func(text string) int {
			var document map[string]map[string][]any
			if toml.Unmarshal([]byte(text), &document) != nil {
				return -1
			}
			return len(document["t"]["k"])
		}
		var loose map[string]any
		before, key := length(text), tomledit.Key{Table: "t", Name: "k"}
		if before < 1 || toml.Unmarshal([]byte(text), &loose) != nil {
			t.Skip()
		}
		grown := key.AppendTable(text, "n = 1")
		if shrunk := key.Remove(grown, before); length(grown) != before+1 || length(shrunk) != before {
			t.Errorf("%q became %q and then %q", text, grown, shrunk)
		}
	})
}
