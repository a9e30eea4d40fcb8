package mcp_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func TestInputPastALimitIsRefusedWithTheLimit(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	deepSchema := strings.Repeat(`{"not":`, 200) + `{}` + strings.Repeat(`}`, 200)
	w.Write("deep.json", `[{"name":"fine"},{"name":"deep","inputSchema":`+deepSchema+`}]`)
	w.Servers(UserFile,
		"deep", Stdio("-tool-file", w.Path("deep.json")),
		"many", Stdio("-tools", "50001"),
		"paged", Stdio("-tools", "10001", "-page", "1"),
		"big", Stdio())
	// Ten thousand pages can outlast the usual limits on a busy machine.
	w.Write(Settings, "[patchbay]\nconnect_timeout = 300\n")
	work := w.Open(workspace.Options{})
	work.Start()
	Must(t, work.Hub.Settle(t.Context()))
	wantWarnings := map[string]string{
		"deep":  "deeper than 100 levels",
		"many":  "only the first 50000 tools",
		"paged": "only the first 10000 pages",
	}
	for name, want := range wantWarnings {
		server := UntilStatus(t, work, name, mcp.OK)
		Contains(t, strings.Join(server.Warnings, "\n"), want)
	}
	_, err := work.Hub.Call(Context(t), mcp.Caller{}, "big", "big", `{"bytes":68000000}`)
	Fails(t, err, "larger than the limit of 64 MiB")
}
