package config_test

import (
	"strings"
	"testing"

	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/config"
)

func TestArgumentsAtTheStart(t *testing.T) {
	for definition, want := range map[string]string{
		`"command": "x", "args": ["~", "~/a/", "--dir=~/b", "~c", "a=~/d"]`: "/me /me/a/ --dir=/me/b ~c a=~/d",
		`"command": "sh", "args": ["-c", "~/run", "~/a"]`:                   "-c ~/run /me/a",
		`"command": "ssh", "args": ["-i", "~/key", "host", "~/run"]`:        "-i /me/key host ~/run",
		`"command": "docker", "args": ["-v", "~/a:/a", "image", "~/b"]`:     "-v /me/a:/a image ~/b",
		`"command": "x", "args": ["${A}"], "env": {"A": "${B:-own}"}`:       "own",
		`"command": "x", "args": ["${HOME}/a"], "env": {"HOME": "/its"}`:    "/me/a",
		`"command": "x", "args": ["${workspaceFolderBasename}"]`:            "shop",

		`"command": "npx", "args": ["mcp-remote@1", "--header", "K:${A}", "${A}"], "env": {"A": "v"}`: "" +
			"mcp-remote@1 --header K:${A} v",
	} {
		t.Run(want, func(t *testing.T) {
			spec := entry(t, "{"+definition+"}").Spec
			spec.Place = config.Place{User: "/me", Project: "/shop"}
			launch, err := spec.Expand(settings.Env{})
			Must(t, err)
			Equal(t, strings.Join(launch.Args, " "), want)
			Equal(t, launch.Env[len(launch.Env)-1], config.Pair{Name: "CLAUDE_PROJECT_DIR", Value: "/shop"})
		})
	}
}

func TestAReviewNamesThePersonsVariableBehindAnEntrysOwn(t *testing.T) {
	got := entry(t, `{"command": "x", "args": ["${A}"], "env": {"A": "Bearer ${TOKEN}"}}`)
	Equal(t, got.References(), []config.Reference{{Variable: "TOKEN", Field: "env.A"}})
}

func TestAnotherClientsFieldIsUnderstoodOrWarnedOf(t *testing.T) {
	for definition, want := range map[string]string{
		`{"httpUrl": "https://h"}`:                           "",
		`{"type": "sse", "serverUrl": "https://h"}`:          "",
		`{"url": "https://h/a%20b%2F", "env": {}}`:           "",
		`{"command": "sh", "args": ["-c", "run $TOKEN"]}`:    "",
		`{"command": ["x"], "environment": {"A": "b"}}`:      `"environment" is ignored: write "env"`,
		`{"url": "https://h", "bearer_token_env_var": "T"}`:  `write "headers"`,
		`{"url": "https://h", "headersHelper": "get"}`:       `write "headers"`,
		`{"command": "x", "sandboxEnabled": true}`:           "confines nothing",
		`{"command": "x", "env": {"A": "{env:A}"}}`:          "env.A seems to name a variable",
		`{"url": "https://h", "headers": {"K": "Key $KEY"}}`: "headers.K seems to name a variable",
		`{"command": "x", "args": ["%APPDATA%\\a"]}`:         "args[0] seems to name a variable",
	} {
		t.Run(definition, func(t *testing.T) {
			got := entry(t, definition)
			Must(t, got.Err)
			Equal(t, got.Target() == "", false)
			Equal(t, got.Warnings == nil, want == "")
			Contains(t, strings.Join(got.Warnings, "\n"), want)
		})
	}
}

func TestSettingsAreNoServers(t *testing.T) {
	for _, text := range []string{
		`{"globalShortcut": "", "preferences": {"menuBar": true}}`,
		`{"statusLine": {"type": "command", "command": "show"}, "env": {"A": "b"}}`,
		`{"name": "app", "repository": {"type": "git", "url": "https://h"}}`,
		`{"mcp": {"servers": {}}}`,
	} {
		file := read(t, text)
		Must(t, file.Err)
		Equal(t, file.Entries, nil)
	}
}

func TestServersUnderAnotherClientsKey(t *testing.T) {
	for _, text := range []string{
		`{"mcp": {"inputs": [], "servers": {"s": {"command": "x"}}}}`,
		`{"$schema": "a", "mcp": {"s": {"type": "local", "command": ["x"]}}}`,
		`{"context_servers": {"s": {"command": {"path": "x"}}}}`,
		`{"mcp_servers": {"s": {"command": "x"}}}`,
	} {
		Fails(t, read(t, text).Err, `"mcpServers"`)
		drafts, err := config.ParseSnippet("", text)
		Must(t, err)
		Equal(t, drafts[0].Name, "s")
	}
}

func TestWhatIsSavedMeansTheSameToDcodeOrStopsIt(t *testing.T) {
	w := NewWorld(t)
	for name, c := range map[string]struct {
		scope             config.Scope
		given, want, note string
	}{
		"OpenCode": {
			given: `{"type":"local","command":["x",1],"environment":{"A":"{env:B}","N":2},"enabled":true}`,
			want:  `{"type":"stdio","command":"x","args":["1"],"env":{"A":"${B}","N":"2"}}`,
		},
		"Zed": {
			given: `{"command":{"path":"~/x","args":["${userHome}/a"],"env":{"A":"${env:B}"}}}`,
			want:  `{"command":"${HOME}/x","args":["${HOME}/a"],"env":{"A":"${B}"}}`,
		},
		"Continue": {
			given: `{"transport":{"type":"streamableHttp","url":"https://h","requestOptions":{"headers":{"K":"v"}}}}`,
			want:  `{"type":"http","url":"https://h","headers":{"K":"v"}}`,
		},
		"Cursor's login": {
			given: `{"url":"https://h","auth":{"CLIENT_ID":"c"}}`,
			want:  `{"url":"https://h","oauth":{"client_id":"c"}}`,
			note:  "will not start",
		},
		"a pattern that hides an allowed tool": {
			given: `{"command":"x","includeTools":["read","write"],"excludeTools":["w*"]}`,
			want:  `{"command":"x","allowedTools":["read"]}`,
		},
		"Codex's timeouts": {
			given: `{"command":"x","tool_timeout_sec":300}`,
			want:  `{"command":"x","tool_timeout_sec":300}`,
			note:  "time limits of its own",
		},
		"an envFile": {
			given: `{"command":"x","envFile":".env"}`,
			want:  `{"command":"x","envFile":".env","env":{"CLAUDE_PROJECT_DIR":"${workspaceFolder}"}}`,
			note:  "will not start s: it reads no envFile",
		},
		"a cwd in the home": {
			scope: config.User,
			given: `{"command":"x","cwd":"~/a"}`,
			want:  `{"command":"x","cwd":` + jsontext.Quote(w.Path("home/a")) + `}`,
		},
		"a cwd in the project": {
			scope: config.Project,
			given: `{"command":"x","cwd":"./a"}`,
			want:  `{"command":"x","cwd":"${workspaceFolder}/a"}`,
			note:  "will not start",
		},
	} {
		t.Run(name, func(t *testing.T) {
			draft := w.Sources("").Shared(c.scope, config.Draft{Name: "s", Definition: c.given})
			Equal(t, draft.Definition, c.want)
			Equal(t, w.Sources("").Shared(c.scope, draft), draft)
			saved, err := draft.Entry()
			Must(t, err)
			Equal(t, saved.DcodeNotes() == nil, c.note == "")
			Contains(t, strings.Join(saved.DcodeNotes(), "\n"), c.note)
		})
	}
}

func TestRespellingHidesNoFault(t *testing.T) {
	for _, definition := range []string{
		`{"command": "x", "includeTools": ["*"], "excludeTools": ["write"]}`,
		`{"command": "x", "includeTools": ["a"], "allowedTools": ["b"]}`,
		`{"command": "x", "excludeTools": "a"}`,
		`{"command": "x", "disabled": "yes"}`,
		`{"command": "x", "args": "a b"}`,
		`{"command": "x", "env": "A=b"}`,
		`{"command": "x", "url": "https://h"}`,
		`{"url": "https://h", "type": "http", "transport": "sse"}`,
	} {
		t.Run(definition, func(t *testing.T) {
			draft, _ := config.Draft{Name: "s", Definition: definition}.Respelled()
			_, err := draft.Entry()
			Fails(t, err, `server "s"`)
		})
	}
}

func TestARelativePathStopsDcodeUntilItIsMended(t *testing.T) {
	sources := NewWorld(t).Sources("")
	for _, env := range []string{"", `,"env":{"A":"b"}`} {
		given := config.Draft{Name: "s", Definition: `{"command":"x","args":["."]` + env + `}`}
		draft := sources.Shared(config.User, given)
		saved := entry(t, draft.Definition)
		Contains(t, saved.DcodeNotes()[0], "will not start", "relative path")

		inFolder := sources.Mends(saved)[1]
		mended, err := draft.Mended(inFolder)
		Must(t, err)
		Equal(t, mended.Definition, `{"command":"x","args":["."]`+env+`,"cwd":`+jsontext.Quote(sources.WorkDir)+`}`)
	}
}
