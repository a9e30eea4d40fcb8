package filter_test

import (
	"errors"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp/activity"
	"patchbay/mcp/config"
	"patchbay/model/filter"
	"patchbay/model/screen"
)

func usageOf(t *testing.T, tools ...string) activity.Usage {
	store := activity.Store{Dir: t.TempDir()}
	recorder := activity.NewRecorder(store, "/shop", &redact.Redactor{})
	for _, name := range tools {
		recorder.Begin(activity.Call{Server: "fs", Origin: "file", Tool: name}).End(activity.OK, 0)
	}
	recorder.Close()
	usage, err := store.Usage("file", "fs")
	Must(t, err)
	return usage
}

// withoutErase is a server whose filter hides the tool "erase".
func withoutErase() *workspace.Server {
	server := panel.Server("fs",
		panel.Tool(`{"name": "read"}`), panel.Tool(`{"name": "write"}`), panel.Tool(`{"name": "erase"}`))
	catalog := server.Catalog
	catalog.Filter = config.Filter{Exclude: []string{"erase"}}
	catalog.Matches[2] = config.Match{Pattern: "erase"}
	catalog.Tokens = catalog.Tools[0].Tokens() + catalog.Tools[1].Tokens()
	return server
}

func showUsage(t *testing.T, recorded *filters) *panel.Driver {
	server := withoutErase()
	return panel.Drive(t, panel.Snapshot(server), filter.New(recorded, server), nil)
}

func TestOneKeyKeepsTheUsedToolsThatAreNotHidden(t *testing.T) {
	recorded := &filters{usage: usageOf(t, "read", "read", "erase")}
	d := showUsage(t, recorded).Sees("3 calls in the last minute", "2 calls", "unused", "1 call ").Lacks("saves")
	d.Press("ctrl+o").Sees("1 of 3 tools kept", "saves ~").Press("enter")
	panel.Requested[screen.Say](d)
	Equal(t, recorded.applied, config.Filter{Include: []string{"read"}})
}

func TestTheKeyWaitsForTheRecordToBeRead(t *testing.T) {
	showUsage(t, &filters{usage: usageOf(t, "write")}).Press("ctrl+o").Sees("1 of 3 tools kept", "by write")
}

func TestTheKeySaysWhyItCannotAct(t *testing.T) {
	for name, test := range map[string]struct {
		filters     filters
		shown, said string
	}{
		"no record":  {shown: "no calls recorded", said: "No call of fs is recorded yet"},
		"turned off": {filters: filters{isOff: true}, shown: "recording is off", said: "patchbay activity on"},
		"unreadable": {filters: filters{usageErr: errors.New("denied")}, shown: "cannot be read", said: "denied"},
		"only tools that are gone or hidden": {
			filters: filters{usage: usageOf(t, "gone", "erase")},
			shown:   "2 calls in",
			said:    "gone or filtered out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			early := showUsage(t, &test.filters).Press("ctrl+o")
			late := showUsage(t, &test.filters).Sees(test.shown).Press("ctrl+o")
			for _, d := range []*panel.Driver{early, late} {
				Contains(t, panel.Requested[screen.Say](d).Text, test.said)
				d.Sees("2 of 3 tools kept")
			}
		})
	}
}
