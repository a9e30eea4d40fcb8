package finder_test

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/mcp/tool"
	"patchbay/model/finder"
	"patchbay/model/screen"
	"patchbay/ui"
)

func TestTheBestMatchComesFirst(t *testing.T) {
	tools := []tool.Definition{
		{Name: "read_file", Description: "Use read_text_file instead."},
		{Name: "bulk_read_text_file"},
		{Name: "read_text_files"},
		{Name: "Read_Text_File"},
		{Name: "read_text_file"},
	}
	snapshot := panel.Snapshot(panel.Server("fs2", tools...), panel.Server("fs", tools...))
	cases := []struct{ name, query, server, tool string }{
		{name: "the whole name", query: "read_text_file", server: "fs2", tool: "read_text_file"},
		{name: "in another case", query: "READ_TEXT_FILE", server: "fs2", tool: "Read_Text_File"},
		{name: "the start of a name", query: "read_text", server: "fs2", tool: "read_text_files"},
		{name: "words of a name", query: "file text", server: "fs2", tool: "bulk_read_text_file"},
		{name: "a server and a tool", query: "fs read_text_file", server: "fs", tool: "read_text_file"},
		{name: "a part of a server", query: "s2 read_text_file ", server: "fs2", tool: "read_text_file"},
		{name: "a server and a description", query: "s2 instead", server: "fs2", tool: "read_file"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			d := panel.Drive(t, snapshot, finder.New(snapshot), nil).Paste(c.query).Press("enter")
			Equal(t, panel.Requested[screen.ShowTool](d), screen.ShowTool{Server: c.server, Tool: c.tool})
		})
	}
}

// BenchmarkSearchKey times a backspace, after which all of 10,000 tools are searched again, and the frame after it.
func BenchmarkSearchKey(b *testing.B) {
	tools := make([]tool.Definition, 10_000)
	description := strings.Repeat("Reads the **whole** of a file from the disk. ", 5)
	for i := range tools {
		tools[i] = tool.Definition{Name: fmt.Sprintf("read_file_%d", i), Description: description}
	}
	for _, query := range []string{"read", "fs read_file", "nowhere", "from disk"} {
		b.Run(query, func(b *testing.B) {
			var dialog screen.Screen = finder.New(panel.Snapshot(panel.Server("fs", tools...)))
			dialog, _ = dialog.Update(screen.Resize{Size: ui.Size{Width: 200, Height: 55}})
			dialog, _ = dialog.Update(screen.Typed{Input: tea.PasteMsg{Content: query}})
			for b.Loop() {
				b.StopTimer()
				dialog, _ = dialog.Update(screen.Typed{Input: panel.Key("x")})
				b.StartTimer()
				dialog, _ = dialog.Update(screen.Typed{Input: panel.Key("backspace")})
				dialog.View()
			}
		})
	}
}
