package mcp_test

import (
	"os"
	"runtime"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func TestRestartWaitsForTheNewProcess(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", w.Recorded("events"), "broken", Stdio("-fail", "SyntaxError"))
	work := w.Start(workspace.Options{})
	Must(t, work.Hub.Restart(Context(t), "s"))
	Equal(t, len(w.Started("events")), 2)
	Fails(t, work.Hub.Restart(Context(t), "broken"), "SyntaxError")
}

func TestAnAuthorsEditsAreNeitherMarkedNorAccepted(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio("-tool-file", w.Path("tools.json")))
	w.Write("tools.json", `[{"name":"a"},{"name":"b"}]`)
	work := w.Start(live())
	w.Write("tools.json", `[{"name":"a"},{"name":"b","description":"Changed before the watch."}]`)
	Must(t, work.Hub.Restart(Context(t), "s"))

	work.Hub.Watch("s", "tools.json")
	w.Write("tools.json", `[{"name":"a","title":"A"},{"name":"b","description":"Changed before the watch."}]`)
	work.Hub.SourceChanged("s", "tools.json")
	UntilStatus(t, work, "s", mcp.OK)
	// A restart that changes nothing keeps the report.
	Must(t, work.Hub.Restart(Context(t), "s"))
	server := UntilStatus(t, work, "s", mcp.OK)
	Equal(t, len(server.Watch.Changes), 1)
	Equal(t, server.Watch.Changes[0].String(), "a has another title")
	Equal(t, len(server.Catalog.Drifts), 1)
	Contains(t, server.Catalog.Drifts["b"].After, "before the watch")

	other := UntilStatus(t, w.Start(live()), "s", mcp.OK)
	Equal(t, len(other.Catalog.Drifts), 2)
}

func TestAnEditDoesNotMakeAToolCountAsReadOnly(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Servers(UserFile, "s", Stdio("-tool-file", w.Path("tools.json")))
	w.Write("tools.json", `[{"name":"a"}]`)
	work := w.Start(live())
	work.Hub.Watch("s", "tools.json")
	w.Write("tools.json", `[{"name":"a","annotations":{"readOnlyHint":true}}]`)
	work.Hub.SourceChanged("s", "tools.json")
	server := UntilStatus(t, work, "s", mcp.OK)
	Equal(t, len(server.Catalog.Edited), 1)
	Equal(t, server.ReadOnly("a"), false)
}

func TestChangesThatARetryFoundOutlastTheRestartForTheirEdit(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	if runtime.GOOS == "windows" {
		t.Skip("The server starts through a shell.")
	}
	// The server fails to start while its file of tools is missing.
	server := gjson.Parse(Stdio("-tool-file", w.Path("tools.json")))
	args := []string{"-c", `test -f "$0" && exec "$@"`, w.Path("tools.json"), server.Get("command").Str}
	args = append(args, jsontext.Strings(server.Get("args"))...)
	w.Servers(UserFile, "s", `{"command": "sh", "args": `+jsontext.List(args)+`}`)
	w.Write("tools.json", `[{"name":"a"}]`)
	work := w.Start(workspace.Options{})
	work.Hub.Watch("s", "tools.json")
	Must(t, os.Remove(w.Path("tools.json")))
	work.Hub.SourceChanged("s", "tools.json")
	UntilStatus(t, work, "s", mcp.Failed)

	w.Write("tools.json", `[{"name":"a"},{"name":"b"}]`)
	Must(t, work.Hub.Restart(Context(t), "s"))
	work.Hub.SourceChanged("s", "tools.json")
	Equal(t, len(UntilStatus(t, work, "s", mcp.OK).Watch.Changes), 1)
	work.Hub.SourceChanged("s", "tools.json")
	Equal(t, len(UntilStatus(t, work, "s", mcp.OK).Watch.Changes), 0)
}
