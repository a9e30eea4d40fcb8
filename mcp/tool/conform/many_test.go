package conform

import (
	"fmt"
	"testing"

	"patchbay/mcp/tool"
)

func TestALongListIsMendedWholeAndInOrder(t *testing.T) {
	for _, count := range []int{0, 1, toolsPerWorker, 5*toolsPerWorker + 1} {
		tools := make([]tool.Definition, count)
		for i := range tools {
			tools[i] = tool.Definition{Name: fmt.Sprint("t", i), Raw: `{}`}
		}
		items := Strictest.mendTools(tools)
		for i, definition := range tools {
			if want := Strictest.Tool(definition.Raw, definition.Name).JSON; items[i].JSON != want {
				t.Fatalf("item %d of %d is %s, want %s", i, count, items[i].JSON, want)
			}
		}
	}
}
