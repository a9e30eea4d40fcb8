package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool"
)

func TestAnEmptyAnswerFailsUnlessCallsDidTheWork(t *testing.T) {
	user := llm.Message{Role: llm.User, Text: "Go."}
	write := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{Name: "write"}}}
	search := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{Name: tools.Search}}}
	done := llm.Message{Role: llm.ToolRole}
	failed := llm.Message{Role: llm.ToolRole, Failed: true}
	silence := llm.Message{Role: llm.Assistant}
	cases := map[string]struct {
		answer   string
		messages []llm.Message
		passes   bool
	}{
		"an answer":             {answer: "No.", messages: []llm.Message{user, write, failed}, passes: true},
		"white space":           {answer: " \n", messages: []llm.Message{user, silence}},
		"after a call":          {messages: []llm.Message{user, write, done, silence}, passes: true},
		"after a second try":    {messages: []llm.Message{user, write, failed, write, done, silence}, passes: true},
		"after a failure":       {messages: []llm.Message{user, write, done, write, failed, silence}},
		"after a search":        {messages: []llm.Message{user, search, done, silence}},
		"after an earlier turn": {messages: []llm.Message{user, write, done, silence, user, silence}},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			kit.Equal(t, checkAnswer(test.answer, test.messages) == nil, test.passes)
		})
	}
}

func TestASavedFileHasAPlainName(t *testing.T) {
	for uri, want := range map[string]string{
		"":                              "take_shot",
		"file:///tmp/logo.png":          "logo",
		"https://x.test/a b.exe?q=1#/z": "a-b",
		"file:///../../.bashrc":         "result",
		`x://h/..\..\up.png`:            "up",
		"x://h/--force":                 "force",
		"x://h/$(id);\x1b":              "id",
		strings.Repeat("n", 999):        strings.Repeat("n", maxStemBytes),
	} {
		kit.Equal(t, fileStem(nameOfContent(tool.Content{URI: uri}, "take_shot")), want)
	}
}

func TestOnlyInertWordsAreOffered(t *testing.T) {
	for _, word := range []string{"read_file", "get-sum", "a.b/c:d", "city=New York", "n=-1", "工具"} {
		kit.Equal(t, isInert(word), true)
	}
	for _, word := range []string{
		"", "$(id)", "`id`", "a;b", "a|b", "a>b", "a&", "a'", `a"`, `a\`, "a*", "~", "!x", "a\nb", "a\tb", "\x1b[2J",
		"--trust-project-mcp", "a --agent", "=ls", ":4", "_activeHelp_ hello", "a ", strings.Repeat("a", 999),
	} {
		if isInert(word) {
			t.Errorf("%q counts as inert", word)
		}
	}
}

func TestOffersAreUniqueMaskedAndBounded(t *testing.T) {
	secrets := &redact.Redactor{}
	secrets.AddSecret("KEY", "hunter2hunter2")
	found := []candidate{
		{word: "ab", help: "Runs `$(it)`\twell.\nMore."}, {word: "ab", help: "Again."}, {word: "aa"},
		{word: "a-hunter2hunter2"}, {word: "b"},
	}
	kit.Equal(t, offer(secrets, found, "a"), []string{"aa", "ab\tRuns (it) well."})

	many := []candidate{{word: "z"}}
	for i := range 2 * maxCandidates {
		many = append(many, candidate{word: fmt.Sprint("a", i)})
	}
	lines := offer(secrets, many, "")
	kit.Equal(t, len(lines), maxCandidates)
	kit.Equal(t, lines[maxCandidates-1], "z")
}

func TestAnExampleUsesPairsOnlyWhereTheyMeanTheSame(t *testing.T) {
	cases := map[string]struct{ name, properties, want string }{
		"plain": {
			name:       "t",
			properties: `"s":{"type":"string","default":"a b"},"n":{"type":"integer"},"l":{"items":{"enum":["x"]}}`,
			want:       `t|s=a b|n=0|l=["x"]`,
		},
		"no arguments":        {name: "t", want: "t"},
		"optional and strict": {name: "t", properties: `"s":{"type":"string","minLength":1}`, want: "t"},
		"a number as text":    {name: "t", properties: `"v":{"default":"1"}`, want: `t|{"v":"1"}`},
		"an option as key":    {name: "t", properties: `"--output":{"const":"/"}`, want: `t|{"--output":"/"}`},
		"a sign in the key":   {name: "t", properties: `"a=b":{"const":1}`, want: `t|{"a=b":1}`},
		"a line break":        {name: "t", properties: `"s":{"const":"a\nb"}`, want: `t|{"s":"a\nb"}`},
		"a backslash":         {name: "t", properties: `"s":{"const":"\\'"}`, want: `t|{"s":"\u005c\u0027"}`},
		"dashes as name":      {name: "--"},
		"an escape as name":   {name: "a\x1b[2J"},
		"a backslash in name": {name: `a\`},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			definition := tool.Definition{Name: test.name, Schema: `{"properties":{` + test.properties + `}}`}
			words, ok := exampleWords(&redact.Redactor{}, definition, exampleArguments(definition.Schema))
			kit.Equal(t, strings.Join(words, "|"), test.want)
			kit.Equal(t, ok, test.want != "")
		})
	}
}

func TestParametersAreDescribedAtEveryDepth(t *testing.T) {
	cases := map[string]struct{ schema, want string }{
		"an array of objects": {
			schema: `{"properties":{"rows":{"type":"array","minItems":1,"items":{"required":["kind"],` +
				`"properties":{"kind":{"type":"string","enum":["a","b"],"description":"Which."}}}}}}`,
			want: "rows  (object[], minItems 1)\n  kind  (string, required)\n      Which.\n      Values: \"a\", \"b\"",
		},
		"a schema within itself": {
			schema: `{"properties":{"next":{"$ref":"#"}}}`,
			want:   "next  (object, recursive)",
		},
		"a union of bare types": {
			schema: `{"properties":{"id":{"type":["string","integer","null"]}}}`,
			want:   "id  (string or integer or null)",
		},
		"a map": {
			schema: `{"properties":{"env":{"type":"object","additionalProperties":{"type":"string"}}}}`,
			want:   "env  (object)\n  *  (string)",
		},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			var text outline
			text.params(0, describeParams(test.schema))
			kit.Equal(t, strings.Join(text.lines, "\n"), test.want)
		})
	}
}

func TestAVastSchemaIsDescribedInPart(t *testing.T) {
	var definitions []string
	for i := range 40 {
		const format = `"d%d":{"properties":{"a":{"$ref":"#/$defs/d%[2]d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`
		definitions = append(definitions, fmt.Sprintf(format, i, i+1))
	}
	var text outline
	text.params(0, describeParams(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`}}`))
	kit.Equal(t, len(text.lines) < 2*maxNestedParams, true)
	kit.Contains(t, text.lines[len(text.lines)-1], "the rest is in the schema")
}

func TestCompletionAsksAServerWhoseToolsAreNotKnown(t *testing.T) {
	world := kit.NewWorld(t)
	_, remote := world.Listen(testserver.Options{})
	world.Servers(kit.UserFile, "s", kit.Remote(remote.URL+"/mcp"))
	t.Chdir(world.Path(kit.Project))
	system := testSystem(t, "")
	system.Environ = world.Env
	tools := newApp(t.Context(), system).toolsToOffer(t.Context(), "s", kit.WaitLimit)
	kit.Equal(t, slices.Contains(tool.Names(tools), "echo"), true)
}
