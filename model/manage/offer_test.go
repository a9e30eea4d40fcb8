package manage_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/mcp/config"
	"patchbay/model/manage"
	"patchbay/model/screen"
)

func TestTheOfferMovesWhatIsTicked(t *testing.T) {
	evident := config.Move{Credential: config.Credential{Field: "env.A", Value: "sunshine"}, Variable: "MCP_A"}
	guessed := config.Move{Credential: config.Credential{Field: "env.B", Guessed: true}, Variable: "MCP_B"}
	required := config.Move{Credential: config.Credential{Field: "env.C"}, Variable: "MCP_C", Required: true}
	for name, test := range map[string]struct {
		keys []string
		want []config.Move
	}{
		"as offered": {want: []config.Move{evident, required}},
		"each one tried": {
			keys: []string{"space", "down", "space", "down", "space"},
			want: []config.Move{guessed, required},
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := &adder{offered: []config.Move{evident, guessed, required}}
			form := panel.Drive(t, panel.Snapshot(), manage.NewAdd(recorded), nil).Type("run").Press("enter")
			offer := panel.Drive(t, panel.Snapshot(), panel.Requested[screen.Open](form).Dialog, nil)
			offer.Sees("env.A → ${MCP_A}", "env.B stays in the file", "dcode").Lacks("sunshine")
			offer.Press(test.keys...).Press("enter")
			form.Send(panel.Requested[screen.Close](offer).Result)
			Equal(t, panel.Requested[screen.ConfirmEdit](form).Title, "Add run?")
			Equal(t, recorded.moved, test.want)
		})
	}
}
