package filter_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp/activity"
	"patchbay/mcp/config"
	"patchbay/model/filter"
	"patchbay/model/screen"
)

// filters records what the dialog applies or plans to save.
type filters struct {
	applied, planned config.Filter
	usage            activity.Usage
	usageErr         error
	isOff            bool
}

func (f *filters) ApplyFilter(_ *workspace.Server, filter config.Filter) { f.applied = filter }

func (f *filters) Filtering(_ *workspace.Server, filter config.Filter) workspace.Edit {
	f.planned = filter
	return workspace.Edit{}
}

func (f *filters) Usage(*workspace.Server) (activity.Usage, error) { return f.usage, f.usageErr }

func (f *filters) RecordsActivity() bool { return !f.isOff }

func show(t *testing.T) (*panel.Driver, *filters) {
	server := panel.Server("fs",
		panel.Tool(`{"name": "read", "annotations": {"readOnlyHint": true}}`),
		panel.Tool(`{"name": "write"}`),
		panel.Tool(`{"name": "odd name"}`))
	recorded := &filters{}
	return panel.Drive(t, panel.Snapshot(server), filter.New(recorded, server), nil), recorded
}

func TestKeysGiveTheFilterThatIsApplied(t *testing.T) {
	for name, test := range map[string]struct {
		typed string
		keys  []string
		want  config.Filter
	}{
		"patterns":        {typed: "r*, write", want: config.Filter{Include: []string{"r*", "write"}}},
		"the other list":  {typed: "write", keys: []string{"ctrl+t"}, want: config.Filter{Exclude: []string{"write"}}},
		"read-only tools": {keys: []string{"ctrl+r"}, want: config.Filter{Include: []string{"read"}}},
		"unticking the last tool allows none": {
			typed: "read",
			keys:  []string{"tab", "space"},
			want:  config.Filter{Exclude: []string{"*"}},
		},
		"a name with a space survives more typing": {
			keys: []string{"tab", "down", "down", "space", "tab", "space"},
			want: config.Filter{Exclude: []string{"odd name"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, recorded := show(t)
			d.Type(test.typed).Press(test.keys...).Press("enter")
			Contains(t, panel.Requested[screen.Say](d).Text, "tools for this run")
			Equal(t, recorded.applied, test.want)
		})
	}
}

func TestEachKeyIsPreviewed(t *testing.T) {
	d, _ := show(t)
	d.Sees("3 of 3 tools kept").Type("re* typo").Sees("1 of 3 tools kept", "by re*", "matches no tool: typo")
}

func TestItStaysOpenUntilTheEditIsSaved(t *testing.T) {
	d, recorded := show(t)
	d.Type("read").Press("ctrl+s")
	Equal(t, panel.Requested[screen.ConfirmEdit](d).Title, "Save this filter?")
	Equal(t, recorded.planned.Include, []string{"read"})
	Equal(t, panel.HasRequested[screen.Close](d), false)
	panel.Requested[screen.Close](d.Send(screen.EditSaved{}))
}

func TestTheTokensOfALargeToolAreShownWhole(t *testing.T) {
	server := panel.Server("fs", panel.Tool(`{"name": "big", "description": "`+strings.Repeat("word", 12_300)+`"}`))
	panel.Drive(t, panel.Snapshot(server), filter.New(&filters{}, server), nil).Sees("may write    ~12.3k")
}
