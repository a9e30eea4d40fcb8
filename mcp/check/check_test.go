package check_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/sjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/mcp/check"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
)

const (
	soundTool = `{"name":"get","description":"Gets.","annotations":{"readOnlyHint":true},` +
		`"inputSchema":{"type":"object","properties":{"id":{"type":"string","description":"Which."}}}}`
	unknownMethod = "patchbay/noSuchMethod"
	secret        = "s3cr3t-value-0123456789"
)

// script is a server that is sound but for what a test sets.
type script struct {
	capabilities, protocol string
	// results and failures are by method. A page's key has a space and its cursor after the method.
	results  map[string]string
	failures map[string]error
	lapses   []link.Lapse
	ended    error
	called   []string
}

var (
	errSilence = errors.New("never answer")
	errFatal   = errors.New("exit code 1")
)

func (s *script) Handshake() string {
	return `{"serverInfo":{"name":"s","version":"1"},"capabilities":` + cmp.Or(s.capabilities, `{"tools":{}}`) + `}`
}

func (s *script) Lapses() []link.Lapse { return s.lapses }
func (s *script) Err() error           { return s.ended }

func (s *script) Request(ctx context.Context, method mcpgo.MCPMethod, params map[string]string) (string, error) {
	key := strings.TrimSpace(string(method) + " " + params["cursor"])
	if err := s.failures[key]; err != nil {
		if errors.Is(err, errSilence) {
			<-ctx.Done()
			return "", context.Cause(ctx)
		}
		if errors.Is(err, errFatal) {
			s.ended = err
		}
		return "", err
	}
	usual := map[string]string{"ping": "{}", "tools/list": `{"tools":[` + soundTool + `]}`}
	if result := cmp.Or(s.results[key], usual[key]); result != "" {
		return result, nil
	}
	return "", &link.RPCError{Code: mcpgo.METHOD_NOT_FOUND}
}

func (s *script) CallTool(ctx context.Context, definition tool.Definition, _ string) (string, error) {
	s.called = append(s.called, definition.Name)
	return s.Request(ctx, mcpgo.MethodToolsCall, nil)
}

func (s *script) run(t testing.TB) check.Report {
	secrets := &redact.Redactor{}
	secrets.AddSecret("KEY", secret)
	protocol := cmp.Or(s.protocol, "2025-11-25")
	opts := check.Options{Server: "s", Protocol: protocol, Timeout: time.Minute, Secrets: secrets}
	if errors.Is(s.failures[unknownMethod], errSilence) {
		opts.Timeout = time.Millisecond
	}
	report, err := check.Run(t.Context(), s, opts)
	Must(t, err)
	return report
}

func listing(tools ...string) script {
	return answering("tools/list", `{"tools":[`+strings.Join(tools, ",")+`]}`)
}

func answering(pairs ...string) script {
	s := script{results: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		s.results[pairs[i]] = pairs[i+1]
	}
	return s
}

func failing(method string, err error) script { return script{failures: map[string]error{method: err}} }

func declaring(capabilities string, pairs ...string) script {
	s := answering(pairs...)
	s.capabilities = `{"tools":{},` + capabilities + `}`
	return s
}

func toolWith(path, value string) string {
	// The paths are the tests' own.
	changed, _ := sjson.SetRaw(soundTool, path, value)
	return changed
}

// expect checks that a report has one finding, whose line has the wanted parts, or that it has none.
func expect(t *testing.T, report check.Report, want string) {
	t.Helper()
	var lines []string
	for severity, list := range map[string][]check.Finding{"fault": report.Faults, "warning": report.Warnings} {
		for _, found := range list {
			lines = append(lines, fmt.Sprintf("%s %s: %s %v", severity, found.Rule, found.Cause, found.Places))
			Equal(t, found.Mend == "", false)
		}
	}
	if want == "" {
		Equal(t, strings.Join(lines, "\n"), "")
		return
	}
	if len(lines) != 1 {
		t.Fatalf("want one finding, got %q", lines)
	}
	Contains(t, lines[0], strings.Split(want, "|")...)
}

func TestEachRuleForATool(t *testing.T) {
	const id = "inputSchema.properties.id"
	long := func(n int) string { return `"` + strings.Repeat("a", n) + `"` }
	cases := [][3]string{
		{"name", `"get-it_2"`, ""},
		{"name", `"get it"`, "fault name: name is not valid|get it"},
		{"name", long(129), "fault name"},
		{"name", `7`, "fault name: name is missing|#1"},
		{"name", `"files.get"`, "warning portability|providers refuse"},
		{"name", long(46), ""},
		{"name", long(47), "warning portability|cut in VS Code"},
		{"inputSchema", `{"type":"array","items":{}}`, "fault schema: inputSchema does not describe an object"},
		{"inputSchema", `null`, "fault schema: inputSchema is missing"},
		{"inputSchema", `{"properties":{}}`, `fault schema: inputSchema.type is not "object"`},
		{"inputSchema", `{"type":"object"}`, `warning portability|no "properties"`},
		{"inputSchema.anyOf", `[{"required":["id"]}]`, "warning portability|root|anyOf"},
		{"inputSchema.if", `{"required":["id"]}`, "warning portability|VS Code drops|get if"},
		{"inputSchema.required", `true`, "fault schema: inputSchema.required is not valid"},
		{id + ".type", `"str"`, "fault schema: inputSchema is not valid JSON Schema|properties.id.type"},
		{id + ".$ref", `"#/$defs/gone"`, `fault schema|$ref "#/$defs/gone" leads nowhere`},
		{id + ".$ref", `"other.json"`, `fault schema|"other.json", which clients do not fetch`},
		{id + ".pattern", `"^(?!\\.)\\u00e9"`, ""},
		{id + ".pattern", `"(a"`, "fault schema"},
		{id + ".anyOf", `[{"type":"array"}]`, `warning portability|no "items"|get id`},
		{id + ".description", `" "`, "warning description: a parameter|get id"},
		{"inputSchema.properties.a[b]", `{"description":"B."}`, "warning portability|Anthropic|a[b]"},
		{"outputSchema", `{"type":"array"}`, "fault schema: outputSchema does not describe an object"},
		{"outputSchema", `{"type":"object","required":1}`, "fault schema: outputSchema is not valid"},
		{"outputSchema", `{"type":"object","properties":{"a":{"pattern":"\\_"}}}`, "warning portability|get pattern"},
		{"title", `null`, "fault definition: title is null"},
		{"title", `"\ud83d"`, "fault definition|surrogate"},
		{"description", `""`, "warning description: description is missing"},
		{"description", long(2049), "warning portability|2049 characters"},
		{id + ".description", long(4100), "warning tokens|about 10"},
		{"annotations", `{"title":"Get"}`, "warning annotations"},
		{"annotations.destructiveHint", `true`, "warning annotations|both"},
		{"annotations.readOnlyHint", `"yes"`, "fault definition: annotations.readOnlyHint is not valid"},
		{"description", `"a\u200bb\udb40\udc41"`, "warning invisible|description (U+200B U+E0041)"},
		{id + ".description", `"a\u202e"`, "warning invisible|" + id + ".description (U+202E)"},
		{"description", `"a\u200db"`, "warning invisible|U+200D"},
		{"description", `"\u26a0\ufe0f\ufe01"`, "warning invisible|(U+FE01)"},
		{"description", `"\u26a0\ufe0f 1\ufe0f\u20e3 \u2764\ufe0f\u200d\ud83d\udd25 \u06cc\u200c\u062e\u00a0\n"`, ""},
	}
	for _, c := range cases {
		t.Run(c[0], func(t *testing.T) {
			s := listing(toolWith(c[0], c[1]))
			expect(t, s.run(t), c[2])
		})
	}
}

func TestEachRuleForAServer(t *testing.T) {
	page := func(item, next string) string { return `{"tools":[` + item + `]` + next + `}` }
	const onward = `,"nextCursor":"b"`
	const second = `tools/list "b"`
	first := page(soundTool, onward)
	other := toolWith("name", `"put"`)
	modern := listing(toolWith("outputSchema", `{"type":"array"}`))
	modern.protocol = "2026-07-28"
	const noTemplates = `{"resourceTemplates":[]}`
	cases := []struct {
		want   string
		server script
	}{
		{server: answering("tools/list", first, second, page(other, ""))},
		{server: answering("tools/list", page(soundTool, `,"nextCursor":""`), `tools/list ""`, page(other, ""))},
		{want: "fault pagination|cannot be had", server: answering("tools/list", first)},
		{want: "fault pagination|repeats|page 2", server: answering("tools/list", first, second, first)},
		{want: "fault pagination|never ends", server: answering("tools/list", first, second, page(other, onward))},
		{want: "fault pagination|not a string", server: answering("tools/list", page("", `,"nextCursor":null`))},
		{want: "fault name|used twice", server: listing(soundTool, soundTool)},
		{want: "fault capability|no list of tools", server: answering("tools/list", `{"tools":null}`)},
		{want: "fault capability|does not declare", server: script{capabilities: "{}"}},
		{want: "fault handshake|capabilities.tools", server: script{capabilities: `{"tools":true}`}},
		{want: "fault capability|prompts/list", server: declaring(`"prompts":{}`)},
		{want: "fault capability|logging/setLevel", server: declaring(`"logging":{}`)},
		{want: "fault capability|completion/complete", server: declaring(`"completions":{}`)},
		{want: "fault capability|ping", server: failing("ping", &link.RPCError{Code: -32601})},
		{
			want:   "warning capability|templates",
			server: declaring(`"resources":{}`, "resources/list", `{"resources":[]}`),
		},
		{
			want: "fault capability|resources/subscribe",
			server: declaring(`"resources":{"subscribe":true}`,
				"resources/list", `{"resources":[]}`, "resources/templates/list", noTemplates),
		},
		{
			want: "fault name: uri is not a URI",
			server: declaring(`"resources":{}`,
				"resources/list", `{"resources":[{"name":"a","uri":"/a"}]}`, "resources/templates/list", noTemplates),
		},
		{want: "warning portability|earlier revisions", server: modern},
		{server: answering("tools/call", `{"content":[],"isError":true}`)},
		{server: failing("tools/call", &link.RPCError{Code: -32602})},
		{want: "fault unknown-tool|succeeds", server: answering("tools/call", `{"content":[]}`)},
		{want: "fault unknown-tool|HTTP 500", server: failing("tools/call", &link.HTTPError{Status: 500})},
		{want: "warning incomplete|HTTP 403", server: failing("tools/call", &link.HTTPError{Status: 403})},
		{want: "fault unknown-method|gets a result", server: answering(unknownMethod, "{}")},
		{want: "fault unknown-method|wrong error", server: failing(unknownMethod, &link.RPCError{Code: -32603})},
		{want: "fault unknown-method|no answer came", server: failing(unknownMethod, errSilence)},
		{want: "warning unknown-method|-32602", server: failing(unknownMethod, &link.RPCError{Code: -32602})},
		{want: "warning unknown-method|HTTP 400", server: failing(unknownMethod, &link.HTTPError{Status: 400})},
	}
	for _, c := range cases {
		t.Run(c.want, func(t *testing.T) { expect(t, c.server.run(t), c.want) })
	}
}

func TestAServerThatDiesIsAskedNoMore(t *testing.T) {
	s := failing("ping", errFatal)
	report := s.run(t)
	Equal(t, report.LostConnection, true)
	Equal(t, len(report.Faults), 2)
	Equal(t, len(s.called), 0)
}

func TestTheUnknownToolIsNeverAListedOne(t *testing.T) {
	s := script{}
	s.run(t)
	taken := listing(toolWith("name", `"`+s.called[0]+`"`))
	taken.run(t)
	Equal(t, len(taken.called), 1)
	Equal(t, taken.called[0] == s.called[0], false)
}

func TestASampleIsMaskedBeforeItIsCut(t *testing.T) {
	sample := secret + "\x1b[2J" + strings.Repeat(" word", 100)
	s := script{lapses: []link.Lapse{{Kind: link.StrayOutput, Count: 2, Sample: sample}}}
	report := s.run(t)
	expect(t, report, `fault stdout|2 times|\x1b[2J|…`)
	Lacks(t, fmt.Sprint(report), secret)
}

func manyTools(count int) script {
	tools := make([]string, count)
	for i := range tools {
		const format = `{"name":"t%d","inputSchema":{"type":"object","properties":{"p%[1]d":{"description":"P."}}}}`
		tools[i] = fmt.Sprintf(format, i)
	}
	return listing(tools...)
}

func TestRepeatedFindingsAreGrouped(t *testing.T) {
	s := manyTools(200)
	report := s.run(t)
	var places []int
	for _, found := range report.Warnings {
		places = append(places, len(found.Places))
	}
	// Those are the descriptions, the annotations, and the number of tools.
	Equal(t, places, []int{200, 200, 1})
	Equal(t, len(report.Largest), 5)
	Equal(t, report.Largest[0].Tool, "t10")
}

func BenchmarkCheck(b *testing.B) {
	for _, count := range []int{20, 10_000} {
		s := manyTools(count)
		b.Run(fmt.Sprint(count, " tools"), func(b *testing.B) {
			for b.Loop() {
				s.run(b)
			}
		})
	}
}
