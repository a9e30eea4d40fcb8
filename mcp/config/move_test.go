package config_test

import (
	"fmt"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

func allMoves(draft config.Draft) []config.Move {
	var moves []config.Move
	for _, credential := range draft.Credentials() {
		if !credential.ByHand {
			variable := credential.VariableFor(draft.Name)
			moves = append(moves, config.Move{Credential: credential, Server: draft.Name, Variable: variable})
		}
	}
	return moves
}

func TestAMoveLeavesAReferenceThatExpandsAsBefore(t *testing.T) {
	const token = "ghp_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	local := func(members string) string { return `{"command":"run",` + members + `}` }
	remote := func(members string) string { return `{"url":"https://h.example",` + members + `}` }
	tests := []struct{ written, want string }{
		{written: local(`"env":{"DB_TOKEN":"sunshine"}`), want: `"DB_TOKEN":"${MCP_DB_TOKEN}"`},
		{written: local(`"env":{"PIN":123456}`), want: `"PIN":"${MCP_DB_PIN}"`},
		{written: local(`"env":{"PASSWORD":"a\"b\\c $d"}`), want: `"${MCP_DB_PASSWORD}"`},
		{written: local(`"env":{"PASSWORD":"postgres","USER":"postgres"}`), want: `PASSWORD}","USER":"postgres"`},
		{written: local(`"env":{"TOKEN":"sunshine","COPY":"a sunshine"}`), want: `"COPY":"a ${MCP_DB_TOKEN}"`},
		{
			written: local(`"env":{"HEADERS":"{\"Authorization\": \"Bearer ntn_sunshine\", \"V\": \"1\"}"}`),
			want:    `\"Bearer ${MCP_DB_TOKEN}\", \"V\": \"1\"}`,
		},
		{written: local(`"env":{"CONFIG":"{\"password\":\"a\\\"b\"}"}`), want: `"CONFIG":"${MCP_DB_CONFIG}"`},
		{written: local(`"args":["--access-token=sunshine"]`), want: `"--access-token=${MCP_DB_ACCESS_TOKEN}"`},
		{written: local(`"args":["--password","abc","--user","abc"]`), want: `"${MCP_DB_PASSWORD}","--user","abc"`},
		{written: local(`"args":["-e","API_KEY=sunshine"]`), want: `"API_KEY=${MCP_DB_API_KEY}"`},
		{written: local(`"args":["--header","Authorization: Bearer sunshine"]`), want: `: Bearer ${MCP_DB_TOKEN}"`},
		{written: local(`"args":["postgres://postgres:postgres@db"]`), want: `postgres://postgres:${MCP_DB_PASSWORD}@`},
		{written: `{"command":["run","` + token + `"]}`, want: `["run","${MCP_DB_TOKEN}"]`},
		{written: remote(`"headers":{"Authorization":"Bearer sunshine"}`), want: `"Bearer ${MCP_DB_TOKEN}"`},
		{written: remote(`"headers":{"Authorization":"Basic bWU6c3Vuc2hpbmU="}`), want: `"Basic ${MCP_DB_TOKEN}"`},
		{written: remote(`"headers":{"X-Api-Key":"sunshine"}`), want: `"${MCP_DB_API_KEY}"`},
		{written: remote(`"oauth":{"clientId":"me","clientSecret":"sunshine"}`), want: `"${MCP_DB_CLIENT_SECRET}"`},
		{written: `{"url":"https://h.example/?v=2&sig=a%2Bb"}`, want: `h.example/?v=2&sig=${MCP_DB_SIG}"`},
		{written: `{"serverUrl":"https://h.example/` + token + `/mcp"}`, want: `h.example/${MCP_DB_TOKEN}/mcp"`},
		{written: `{"url":"https://${HOST}/?token=open-sesame"}`, want: `${HOST}/?token=${MCP_DB_TOKEN}"`},
	}
	for _, test := range tests {
		t.Run(test.written, func(t *testing.T) {
			w := NewWorld(t)
			w.Env = append(w.Env, "HOST=h.example")
			draft := config.Draft{Name: "db", Definition: test.written}
			moves := allMoves(draft)
			for _, move := range moves {
				w.Env = append(w.Env, move.Variable+"="+move.Value)
			}
			expand := func(draft config.Draft) config.Spec {
				entry, err := draft.Entry()
				Must(t, err)
				launch, err := entry.Expand(w.Home().ReadEnv())
				Must(t, err)
				return launch.Spec
			}
			moved := draft.Moved(moves)
			Contains(t, moved.Definition, test.want)
			Equal(t, expand(moved), expand(draft))
			Equal(t, moved.Credentials(), nil)
		})
	}
}

func TestADefaultIsMovedOnlyByHand(t *testing.T) {
	draft := config.Draft{Name: "db", Definition: `{"command":"run","env":{"TOKEN":"${T:-sunshine}"}}`}
	want := config.Credential{Field: "env.TOKEN", Name: "TOKEN", Value: "sunshine", ByHand: true}
	Equal(t, draft.Credentials(), []config.Credential{want})
}

func TestAMoveChangesNothingElseInTheFile(t *testing.T) {
	const file = "{\r\n\t// mine\r\n\t\"a\": {\"command\": \"x\", \"env\": {\"TOKEN\": /* old */ \"sunshine\",}},\r\n" +
		"\t\"b\": {\"command\": \"y\", \"env\": {\"TOKEN\": \"sunshine\"}}\r\n}"
	draft := config.Draft{Name: "a", Definition: `{"command":"x","env":{"TOKEN":"sunshine"}}`}
	entry, err := draft.Entry()
	Must(t, err)
	moved, err := config.Text{Content: file}.Move(entry, allMoves(draft))
	Must(t, err)
	Equal(t, moved.Content, strings.Replace(file, "sunshine", "${MCP_A_TOKEN}", 1))
}

func TestTheNameOfAMovedCredential(t *testing.T) {
	for _, test := range []struct{ server, name, want string }{
		{server: "notionApi", name: "NOTION_TOKEN", want: "MCP_NOTION_API_TOKEN"},
		{server: "sentry-mcp", name: "access-token", want: "MCP_SENTRY_ACCESS_TOKEN"},
		{server: "openai", name: "OPENAI_API_KEY", want: "MCP_OPENAI_API_KEY"},
		{server: "1", name: "clé.token", want: "MCP_1_CL_TOKEN"},
	} {
		Equal(t, config.Credential{Name: test.name}.VariableFor(test.server), test.want)
	}
}

func TestCouldBeMoved(t *testing.T) {
	for moved, want := range map[string]bool{
		"Bearer ${MCP_A}": true,
		"${MCP_A}":        true,
		"Basic ${MCP_A}":  false,
		"Bearer ${OTHER}": false,
		"B.arer ${MCP_A}": false,
	} {
		Equal(t, config.CouldBeMoved("Bearer sunshine", moved), want)
	}
}

func TestMissingListsWhatHasNeitherValueNorDefault(t *testing.T) {
	w := NewWorld(t)
	w.Env = append(w.Env, "SET=1", "EMPTY=")
	spec := config.Spec{
		Transport: config.Stdio,
		Env:       []config.Pair{{Name: "OWN", Value: "${A}:${B}:${SET}:${EMPTY}:${C:-}"}},
		Args:      []string{"${OWN}", "${workspaceFolder}", "${A}", "${env:D}"},
	}
	env := w.Home().ReadEnv()
	Equal(t, spec.MissingVariables(env), []string{"A", "B", "D"})
	_, err := spec.Expand(env)
	Fails(t, err, "`patchbay secret set A`", "env.OWN", "also needs B, D")
}

func TestHostOf(t *testing.T) {
	w := NewWorld(t)
	w.Env = append(w.Env, "HOST=h.example")
	for address, want := range map[string]string{
		"https://me:${PW}@a.example:8443/?key=${KEY}": "a.example:8443",
		"https://${HOST}/mcp":                         "h.example",
		"https://a.example${REST}":                    "",
		"${URL}":                                      "",
	} {
		Equal(t, config.HostOf(address, w.Home().ReadEnv()), want)
	}
}

func BenchmarkMove(b *testing.B) {
	for _, count := range []int{1, 100} {
		var env []string
		for i := range count {
			env = append(env, fmt.Sprintf("K%d_TOKEN=sunshine-%d-x", i, i))
		}
		draft, err := config.NewDraft("db", []string{"run"}, env, nil)
		Must(b, err)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				draft.Moved(allMoves(draft))
			}
		})
	}
}
