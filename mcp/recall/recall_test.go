package recall_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
	"patchbay/mcp/recall"
	"patchbay/mcp/tool"
)

const uuid = "3f2b8c1e-9d4a-4f6b-8a7c-5e1d2c3b4a59"

type fixture struct {
	t       testing.TB
	home    settings.Home
	secrets *redact.Redactor
	store   recall.Store
	entry   config.Entry
	tool    tool.Definition
}

func newFixture(t testing.TB) fixture {
	f := fixture{t: t, home: settings.Home{Dir: t.TempDir()}, secrets: &redact.Redactor{}}
	f.secrets.AddSecret("TOKEN", "open-sesame")
	f.store = recall.NewStore(f.home, "/project", f.secrets)
	f.entry = config.Entry{Path: "/project/.mcp.json", Spec: config.Spec{Name: "s", Transport: config.Stdio}}
	f.tool = tool.Definition{Name: "t", Schema: `{"$defs": {"Hidden": {"writeOnly": true}}, "properties": {
		"word": {"anyOf": [{"format": "password"}]}, "again": {"$ref": "#/$defs/Hidden"}, "db": {"$ref": "#"}}}`}
	return f
}

func (f fixture) add(arguments string) { Must(f.t, f.store.Add(f.entry, f.tool, arguments)) }

func (f fixture) load() []recall.Call {
	calls, err := f.store.Load(f.entry, f.tool)
	Must(f.t, err)
	return calls
}

func (f fixture) file() string {
	raw, err := os.ReadFile(f.home.StatePath("calls.json"))
	Must(f.t, err)
	return string(raw)
}

func TestSecretsAreLeftOut(t *testing.T) {
	tests := map[string]struct{ arguments, want, omitted string }{
		"a known one":         {arguments: `{"a":"say open-sesame","b":1}`, want: `{"b":1}`, omitted: "a"},
		"by its name":         {arguments: `{"db":{"password":"hush"}}`, want: `{"db":{}}`, omitted: "db.password"},
		"a number":            {arguments: `{"pin":1234}`, want: `{}`, omitted: "pin"},
		"a whole object":      {arguments: `{"credentials":{"a":"hush"}}`, want: `{}`, omitted: "credentials"},
		"by its shape":        {arguments: `{"a":"ghp_hush5678901234567890123"}`, want: `{}`, omitted: "a"},
		"in an address":       {arguments: `{"url":"https://me:hush@a.test"}`, want: `{}`, omitted: "url"},
		"in a JSON string":    {arguments: `{"a":"{\"token\":\"hush\"}"}`, want: `{}`, omitted: "a"},
		"by the schema":       {arguments: `{"word":"hush"}`, want: `{}`, omitted: "word"},
		"behind a reference":  {arguments: `{"again":"hush"}`, want: `{}`, omitted: "again"},
		"in a map of secrets": {arguments: `{"secrets":{"db":"hush"}}`, want: `{}`, omitted: "secrets"},
		"among cookies":       {arguments: `{"cookies":[{"name":"a","value":"hush"}]}`, want: `{}`, omitted: "cookies"},
		"a mask":              {arguments: `{"a":"[masked OTHER]"}`, want: `{}`, omitted: "a"},
		"as a member's name":  {arguments: `{"open-sesame":1}`, want: `{}`, omitted: "…"},
		"after an option":     {arguments: `{"args":["--token","hush"]}`, want: `{}`, omitted: "args"},
		"a session's id":      {arguments: `{"sessionId":"` + uuid + `"}`, want: `{}`, omitted: "sessionId"},
		"beside its label": {
			arguments: `{"f":[{"name":"Password box","value":"hush"}]}`,
			want:      `{"f":[{"name":"Password box"}]}`,
			omitted:   "f[0].value",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.add(test.arguments)
			Equal(t, f.load(), []recall.Call{{Arguments: test.want, Omitted: []string{test.omitted}}})
			Lacks(t, f.file(), "hush", "sesame", "masked")
		})
	}
}

func TestOrdinaryArgumentsAreKeptExactly(t *testing.T) {
	for _, arguments := range []string{
		`{}`,
		`{"n":9007199254740993,"x":1.50,"on":true,"none":null,"tags":["a","b"],"text":"绿茶\n"}`,
		`{"page_id":"` + uuid + `","max_tokens":100,"path":"/tmp/a.txt","url":"https://a.test/b?c=d"}`,
	} {
		f := newFixture(t)
		f.add(arguments)
		Equal(t, f.load(), []recall.Call{{Arguments: arguments}})
	}
}

func TestASecretThatBecomesKnownIsNotRecalledAndLeavesTheFile(t *testing.T) {
	f := newFixture(t)
	f.add(`{"a":"plain words"}`)
	f.secrets.AddSecret("LATER", "plain words")
	Equal(t, f.load(), []recall.Call{{Arguments: `{}`, Omitted: []string{"a"}}})
	f.add(`{"b":1}`)
	Lacks(t, f.file(), "plain words")
}

func TestAnotherServerOfTheSameNameGetsNoCalls(t *testing.T) {
	f := newFixture(t)
	f.add(`{"a":1}`)
	f.entry.Command = "edited"
	Equal(t, len(f.load()), 1)
	f.entry.Path = "/other/.mcp.json"
	Equal(t, len(f.load()), 0)

	f.entry.Path = ""
	f.entry.Scope = config.AdHoc
	f.add(`{"a":2}`)
	Equal(t, len(f.load()), 1)
	elsewhere := f
	elsewhere.store = recall.NewStore(f.home, "/other", f.secrets)
	Equal(t, len(elsewhere.load()), 0)
	f.entry.Args = []string{"other.py"}
	Equal(t, len(f.load()), 0)
}

func TestTheStoreIsBoundedPrivateAndVersioned(t *testing.T) {
	f := newFixture(t)
	for i := range 22 {
		f.add(fmt.Sprintf(`{"n":%d}`, i))
	}
	f.add(`{"n":5}`)
	f.add(`{"a":"` + strings.Repeat("a ", 20_000) + `"}`)
	calls := f.load()
	Equal(t, len(calls), 20)
	Equal(t, calls[0].Arguments, `{"n":2}`)
	Equal(t, calls[19].Arguments, `{"n":5}`)

	f.fill()
	Equal(t, len(f.file()) < 512<<10, true)
	Equal(t, len(f.load()), 0)

	path := f.home.StatePath("calls.json")
	info, err := os.Stat(path)
	Must(t, err)
	if runtime.GOOS != "windows" {
		Equal(t, info.Mode().Perm(), 0o600)
	}
	Must(t, os.WriteFile(path, []byte(`{"version":2}`), 0o600))
	Fails(t, f.store.Add(f.entry, f.tool, `{}`), "newer patchbay")
	Equal(t, f.file(), `{"version":2}`)
}

// fill takes up the store with the calls of other tools.
func (f fixture) fill() {
	for i := range 20 {
		f.tool.Name = fmt.Sprint("other", i)
		f.add(`{"a":"` + strings.Repeat("some text ", 2600) + `"}`)
	}
	f.add(`{"a":"` + strings.Repeat("more text ", 2600) + `"}`)
}

func BenchmarkAddToAFullStore(b *testing.B) {
	f := newFixture(b)
	f.fill()
	for b.Loop() {
		f.add(`{"a":1}`)
	}
}
