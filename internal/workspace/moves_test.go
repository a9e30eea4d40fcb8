package workspace_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

func draftWithToken() config.Draft {
	return config.Draft{Name: "db", Definition: `{"command":"run","env":{"TOKEN":"sunshine"}}`}
}

func TestAMovedCredentialGetsANameOfItsOwn(t *testing.T) {
	stored := func(value string) func(*World) {
		return func(w *World) {
			_, err := w.Home().SetSecret(Context(w.T), "MCP_DB_TOKEN", value)
			Must(w.T, err)
		}
	}
	for name, test := range map[string]struct {
		prepare func(*World)
		want    string
	}{
		"free":         {prepare: func(*World) {}, want: "MCP_DB_TOKEN"},
		"stored alike": {prepare: stored("sunshine"), want: "MCP_DB_TOKEN"},
		"stored":       {prepare: stored("moonlight"), want: "MCP_DB_TOKEN_2"},
		"in the shell": {prepare: func(w *World) { w.Env = append(w.Env, "MCP_DB_TOKEN=") }, want: "MCP_DB_TOKEN_2"},
		"in .env":      {prepare: func(w *World) { w.Write(DotEnv, "MCP_DB_TOKEN=other\n") }, want: "MCP_DB_TOKEN_2"},
		"read by another server": {
			prepare: func(w *World) { w.Servers(ProjectFile, "other", Remote("https://h.invalid/${MCP_DB_TOKEN}")) },
			want:    "MCP_DB_TOKEN_2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			test.prepare(w)
			edits := w.Open(workspace.Options{}).Edits
			edit := edits.Adding(config.User, draftWithToken())
			edit = edits.Moving(edit, edits.Moves(edit))
			diff, err := edits.Preview(edit)
			Must(t, err)
			Contains(t, diff, "${"+test.want+"}")
			Lacks(t, diff, "sunshine", "masked")
			Must(t, edits.Commit(edit))
			Equal(t, w.Home().ReadEnv().Get(test.want), "sunshine")
		})
	}
}

func TestAMoveThatFailsLosesNothing(t *testing.T) {
	for name, test := range map[string]struct{ dotenv, want string }{
		"the store cannot be written": {dotenv: "OPEN='\n", want: "is unchanged"},
		"the name was taken":          {dotenv: "MCP_DB_TOKEN=other\n", want: "another value meanwhile"},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Servers(UserFile, "db", draftWithToken().Definition)
			before := w.Read(UserFile)
			work := w.Open(workspace.Options{})
			entry := work.Snapshot().OwnEntries()[0]
			edit := work.Edits.MovingFrom(entry, work.Edits.MovesOf(entry))
			w.Write(DotEnv, test.dotenv)
			Fails(t, work.Edits.Commit(edit), test.want)
			Equal(t, w.Read(UserFile), before)
			Equal(t, w.Read(DotEnv), test.dotenv)
		})
	}
}

func TestARefusedEditStoresNothing(t *testing.T) {
	w := NewWorld(t)
	w.Servers(UserFile, "db", Stdio())
	edits := w.Open(workspace.Options{}).Edits
	edit := edits.Adding(config.User, draftWithToken())
	Fails(t, edits.Commit(edits.Moving(edit, edits.Moves(edit))), "already has")
	Equal(t, w.Read(DotEnv), "")
}

func TestAMovedCredentialIsSealedWhereThereIsAKeyring(t *testing.T) {
	w := NewWorld(t)
	sources := w.Sources("")
	sources.Home = sources.Home.WithSecrets(&Keyring{}, nil)
	work := w.Open(workspace.Options{Sources: sources})
	edit := work.Edits.Adding(config.User, draftWithToken())
	moves := work.Edits.Moves(edit)
	Must(t, work.Edits.Commit(work.Edits.Moving(edit, moves)))
	Contains(t, work.Edits.ReportMoves(moves), "sealed")
	Lacks(t, w.Read(UserFile)+w.Read(DotEnv), "sunshine")
	launch, err := work.Launch("db")
	Must(t, err)
	Equal(t, launch.Env[0], config.Pair{Name: "TOKEN", Value: "sunshine"})
}
