package manage_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
	"patchbay/model/manage"
	"patchbay/model/screen"
)

// adder records the servers that a dialog plans to add, each as its name and its JSON.
type adder struct {
	planned        []string
	offered, moved []config.Move
}

func (a *adder) Anchor(_ config.Scope, command []string) []string { return command }

func (a *adder) Moves(workspace.Edit) []config.Move { return a.offered }

func (a *adder) Moving(edit workspace.Edit, moves []config.Move) workspace.Edit {
	a.moved = moves
	return edit
}

func (a *adder) Adding(_ config.Scope, drafts ...config.Draft) workspace.Edit {
	for _, draft := range drafts {
		a.planned = append(a.planned, draft.Name+" "+jsontext.Compact(draft.Definition))
	}
	return workspace.Edit{}
}

func TestTheFormGivesAnEntry(t *testing.T) {
	for name, test := range map[string]struct{ target, headers, want string }{
		"a command":   {target: `run "a b"`, want: `mine {"command":"run","args":["a b"]}`},
		"pasted JSON": {target: `{"command": "run"}`, want: `mine {"command":"run"}`},
		"a header with no quotes": {
			target:  "https://example.com/mcp",
			headers: "Authorization: Bearer ${TOKEN}",
			want:    `"headers":{"Authorization":"Bearer ${TOKEN}"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := &adder{}
			d := panel.Drive(t, panel.Snapshot(), manage.NewAdd(recorded), nil)
			d.Paste(test.target).Press("tab").Type("mine").Press("tab", "tab").Type(test.headers).Press("enter")
			Equal(t, panel.Requested[screen.ConfirmEdit](d).Title, "Add mine?")
			Contains(t, recorded.planned[0], test.want)
		})
	}
}

func TestAFaultInTheFormKeepsWhatWasTyped(t *testing.T) {
	d := panel.Drive(t, panel.Snapshot(), manage.NewAdd(&adder{}), nil)
	d.Type(`run "unclosed`).Press("enter").Sees("✕ Server:", `run "unclosed`)
	Equal(t, panel.HasRequested[screen.ConfirmEdit](d), false)
}

func TestImportAddsTheTickedServersAsMended(t *testing.T) {
	mended := foreign.Mend{Label: "Use the project", Draft: config.Draft{Name: "fs", Definition: `"mended"`}}
	recorded := &adder{}
	d := panel.Drive(t, panel.Snapshot(), manage.NewImport(recorded, []foreign.Candidate{
		{Draft: config.Draft{Name: "fs", Definition: `"plain"`}, Scope: config.User, Mends: []foreign.Mend{mended}},
		{Draft: config.Draft{Name: "unwanted"}, Scope: config.User},
		{Draft: config.Draft{Name: "known"}, Skip: "you have it already"},
	}), nil)

	d.Sees("It will not start until").Press("m")
	picker := panel.Drive(t, panel.Snapshot(), panel.Requested[screen.Open](d).Dialog, nil).Press("enter")
	d.Send(panel.Requested[screen.Close](picker).Result).Sees("Use the project")

	d.Press("down", "space").Sees("[ ] unwanted").Press("down", "space")
	Contains(t, panel.Requested[screen.Say](d).Text, "you have it already")

	panel.Requested[screen.ConfirmEdit](d.Press("enter"))
	Equal(t, recorded.planned, []string{`fs "mended"`})
}
