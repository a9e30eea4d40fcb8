package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

func adHocIn(t *testing.T, sources config.Sources, target ...string) config.Entry {
	t.Helper()
	entry, err := config.NewAdHoc(target, nil, nil)
	Must(t, err)
	return sources.AdHocFile(entry).Entries[0]
}

func TestAdHocWordsAreLiteralBeforeAndAfterSaving(t *testing.T) {
	words := []string{
		"${HOME}", "${UNSET}", "${", "$${a:-b}}", "${env:HOME}", "{env:HOME}", "${input:x}", "${userHome}", "${/}",
		"${PATCHBAY_NOTHING:-}", "$", "", `a "b" \c`, "./data",
	}
	w := NewWorld(t)
	sources := w.Sources("")
	sources.WorkDir = filepath.Join(sources.Project, "${odd} folder")
	entry := adHocIn(t, sources, append([]string{"A=${B}", "run"}, words...)...)
	entries := []config.Entry{entry}
	for _, scope := range []config.Scope{config.User, config.Project} {
		draft := sources.Shared(scope, entry.AsDraft("saved", scope))
		saved, err := sources.Parse("file", scope, `{"mcpServers": {"saved": `+draft.Definition+`}}`)
		Must(t, err)
		entries = append(entries, saved...)
	}
	for _, entry := range entries {
		launch, err := entry.Expand(w.Home().ReadEnv())
		Must(t, err)
		Equal(t, launch.Args, words)
		Equal(t, launch.Env[0], config.Pair{Name: "A", Value: "${B}"})
		Equal(t, launch.Dir, sources.WorkDir)
	}
}

func TestAdHocWordsKeepATilde(t *testing.T) {
	w := NewWorld(t)
	launch, err := adHocIn(t, w.Sources(""), "run", "~/a", "--dir=~/b").Expand(w.Home().ReadEnv())
	Must(t, err)
	Equal(t, launch.Args, []string{"~/a", "--dir=~/b"})
}

func TestAdHocNamesHoldNoSecret(t *testing.T) {
	for line, want := range map[string]string{
		"python dev.py":                             "dev",
		"https://mcp.linear.app/mcp":                "linear",
		"http://127.0.0.1:8000/mcp":                 "local",
		"TOKEN=hunter2hunter2 node api.js":          "api",
		"docker run -e KEY=hunter2hunter2 image":    "image",
		"npx --token hunter2hunter2 weather-mcp":    "weather",
		"https://me:hunter2hunter2@example.com/x":   "example",
		"uvx ghp_" + strings.Repeat("a", 36) + " x": "x",
	} {
		entry, err := config.NewAdHoc(strings.Fields(line), nil, nil)
		Must(t, err)
		Equal(t, entry.Name, want)
		Lacks(t, entry.Advice("tools"), "hunter2", "ghp_aaa")
	}
}

func TestACommandInOneWordGivesNoSecretToTheName(t *testing.T) {
	entry, err := config.NewAdHoc([]string{"run --token hunter2hunter2"}, nil, nil)
	Must(t, err)
	Equal(t, entry.Name, "server")
}

func TestCommandLineNamesEachKindOfServer(t *testing.T) {
	adHoc := func(target string, env, headers []string) config.Entry {
		entry, err := config.NewAdHoc(strings.Fields(target), env, headers)
		Must(t, err)
		return entry
	}
	named := func(name string, scope config.Scope) config.Entry {
		return config.Entry{Spec: config.Spec{Name: name}, Scope: scope, Path: "/a.json"}
	}
	for _, c := range []struct {
		entry      config.Entry
		tool, want string
	}{
		{entry: named("fs", config.User), tool: "read", want: "fs read"},
		{entry: named("-fs", config.User), tool: "read", want: "-- -fs read"},
		{entry: named("fs", config.Explicit), tool: "-read", want: "--mcp-config /a.json fs -- -read"},
		{entry: adHoc("run ${A}", []string{"B"}, nil), tool: "read", want: "--env 'B=${B}' read -- run '${A}'"},
		{entry: adHoc("run", nil, nil), tool: "-read", want: "-- -read -- run"},
		{
			entry: adHoc("https://example.com/mcp", nil, []string{"Authorization: Bearer ${T}"}),
			tool:  "read",
			want:  "--header 'Authorization: Bearer ${T}' https://example.com/mcp read",
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			Equal(t, c.entry.CommandLine("call", c.tool), "patchbay mcp call "+c.want)
		})
	}
}
