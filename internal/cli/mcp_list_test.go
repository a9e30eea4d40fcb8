package cli

import (
	"os"
	"testing"

	"patchbay/internal/test/kit"
)

// BenchmarkListOf20000Tools runs inside the test's process, so that it can be profiled.
func BenchmarkListOf20000Tools(b *testing.B) {
	world := kit.NewWorld(b)
	world.Servers(kit.UserFile, "a", kit.Stdio("-tools", "10000"), "b", kit.Stdio("-tools", "10000"))
	b.Chdir(world.Path(kit.Project))
	nowhere, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	kit.Must(b, err)
	b.Cleanup(func() { _ = nowhere.Close() })
	system := System{Environ: world.Env, In: nowhere, Out: nowhere, Err: nowhere}
	list := func() { kit.Equal(b, newApp(b.Context(), system).execute(b.Context(), []string{"mcp", "list"}), 0) }
	// The first run pins the tools.
	list()
	b.ReportAllocs()
	for b.Loop() {
		list()
	}
}
