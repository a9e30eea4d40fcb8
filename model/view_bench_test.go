package model

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
)

// BenchmarkKeyAndFrame times a key and the frame after it with 10,000 tools, without the terminal's renderer.
func BenchmarkKeyAndFrame(b *testing.B) {
	var tools []tool.Definition
	for i := range 10_000 {
		const definition = `{"name": "get_issue_%d", "description": "Get **one** issue by its number, with comments."}`
		tools = append(tools, panel.Tool(fmt.Sprintf(definition, i)))
	}
	snapshot := panel.Snapshot(panel.Server("a", tools...), panel.Server("b"))
	for _, test := range []struct{ name, open, keys string }{
		{name: "overview", keys: "down up"},
		{name: "tools", open: "enter", keys: "down up"},
		{name: "finder", open: "/", keys: "z backspace"},
		{name: "filter", open: "f * _ i ? s * space * 9", keys: "z backspace"},
		{name: "help", open: "?", keys: "down up"},
	} {
		b.Run(test.name, func(b *testing.B) {
			r := root{Model: New(b.Context(), Options{Workspace: NewWorld(b).Open(workspace.Options{})})}
			r.Update(tea.WindowSizeMsg{Width: 200, Height: 60})
			r.Update(snapshotTaken{snapshot: snapshot})
			r.press(test.open)
			keys := strings.Fields(test.keys)
			for i := 0; b.Loop(); i++ {
				r.press(keys[i%len(keys)]).View()
			}
		})
	}
}
