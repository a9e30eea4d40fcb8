package call_test

import (
	"strings"
	"testing"

	"patchbay/internal/test/panel"
	"patchbay/mcp/journal"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// BenchmarkAKeyBesideAResult types in the form while a result and a full log are in view.
func BenchmarkAKeyBesideAResult(b *testing.B) {
	for name, lines := range map[string]int{"small": 1, "large": 200_000} {
		b.Run(name, func(b *testing.B) {
			run := newFixture(b)
			run.hub.reply = strings.Repeat("a line of the result\n", lines)
			var dialog screen.Screen
			dialog, _ = run.history.OpenTool(run.services, panel.Server("s").Entry, panel.Tool(echoTool))
			dialog, _ = dialog.Update(screen.Resize{Size: ui.Size{Width: 200, Height: 57}})
			dialog, _ = dialog.Update(screen.Typed{Input: panel.Key("a")})
			dialog, effects := dialog.Update(keys.Enter)
			for range lines {
				run.hub.journal.Print(journal.Stderr, "a line of the log")
			}
			dialog, _ = dialog.Update(effects[0].Command())
			dialog, _ = dialog.Update(keys.Edit)
			for b.Loop() {
				dialog, _ = dialog.Update(keys.NextField)
				dialog.View()
			}
		})
	}
}
