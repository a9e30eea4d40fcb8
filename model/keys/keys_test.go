package keys_test

import (
	"fmt"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/model/keys"
)

func TestManualListsEveryKey(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Keys\n\n<!-- Made from model/keys/table.go: UPDATE_GOLDEN=1 go test ./model/keys -->\n\n" +
		"The footer shows the keys that work now, and `?` shows them all, with those of your tab first.\n" +
		"While you type, a key that types a character goes to the input.\n")
	for _, group := range keys.Table() {
		fmt.Fprintf(&page, "\n## %s\n\n| Key | Does |\n|---|---|\n", group.Title)
		for _, binding := range group.Bindings {
			fmt.Fprintf(&page, "| `%s` | %s |\n", strings.Join(binding.Names(), "` `"), binding.Help)
		}
	}
	Golden(t, "../../docs/keys.md", page.String())
}
