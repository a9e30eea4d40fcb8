package cli

import (
	"strings"
	"testing"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/test/kit"
)

func TestParseDuration(t *testing.T) {
	valid := map[string]time.Duration{
		"90":    90 * time.Second,
		"1.5":   1500 * time.Millisecond,
		"90s":   90 * time.Second,
		"5m":    5 * time.Minute,
		"250ms": 250 * time.Millisecond,
	}
	for text, want := range valid {
		t.Run(text, func(t *testing.T) {
			got, err := parseDuration(text)
			kit.Must(t, err)
			kit.Equal(t, got, want)
		})
	}
	for _, text := range []string{"", "0", "0s", "-5", "soon", "5 m"} {
		t.Run("refuses "+text, func(t *testing.T) {
			_, err := parseDuration(text)
			kit.Fails(t, err, "number of seconds")
		})
	}
}

func TestParseKeyValues(t *testing.T) {
	cases := []struct {
		name  string
		pairs []string
		want  map[string]string
		fault string
	}{
		{name: "none", want: map[string]string{}},
		{name: "empty value", pairs: []string{"a="}, want: map[string]string{"a": ""}},
		{name: "= in the value", pairs: []string{"a=b=c"}, want: map[string]string{"a": "b=c"}},
		{name: "the last wins", pairs: []string{"a=1", "a=2"}, want: map[string]string{"a": "2"}},
		{name: "no =", pairs: []string{"a=1", "b"}, fault: `"b" is not key=value`},
		{name: "no key", pairs: []string{"=1"}, fault: `"=1" is not key=value`},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := parseKeyValues(c.pairs)
			kit.Equal(t, errorText(err), c.fault)
			kit.Equal(t, got, c.want)
		})
	}
}

func TestAFaultyCommandLineIsAUsageError(t *testing.T) {
	cases := []struct{ line, message string }{
		{line: "--json", message: "--json works only with -n"},
		{line: "--quiet", message: "--quiet works only with -n"},
		{line: "--timeout 5", message: "--timeout works only with -n"},
		{line: "--require a", message: "--require works only with -n"},
		{line: "-n hi -y", message: "are for the panel"},
		{line: "-n hi --yolo", message: "are for the panel"},
		{line: "-n hi --listen 8000", message: "--listen is for the panel"},
		{line: "-y --yolo", message: "contradict each other"},
		{line: "--max-turns 0", message: "must be 1 or more"},
		{line: "--listen nonsense", message: "--listen: "},
		{line: "-n hi --timeout soon", message: "--timeout must be"},
		{line: "--context a", message: "is not key=value"},
		{line: "--non-interactive=", message: "-n needs a prompt"},
		{line: "-r one two", message: `there is no command "one"`},
		{line: "--no-mcp --mcp-config a.json", message: "contradict each other"},
		{line: "mcp list --mcp-config=", message: "--mcp-config needs a path"},
		{line: "mcp list --agent=", message: "--agent needs a path"},
		{line: "threads list --store=", message: "--store needs a path"},
		{line: "mcp list --nonsense", message: "unknown flag"},
		{line: "mcp lsit", message: `did you mean "list"?`},
		{line: "mcp list extra", message: "the form is `patchbay mcp list`"},
		{line: "mcp call server", message: "the form is `patchbay mcp call SERVER TOOL"},
		{line: "mcp call server tool word", message: "is neither key=value"},
		{line: "mcp add name program", message: "or -- and a command"},
		{line: "mcp add name --scope all -- program", message: "--scope is user or project"},
		{line: "mcp import --paths there", message: "--paths is project or here"},
		{line: "trust deny a,b", message: "cannot be a server's name"},
		{line: "threads assign id", message: "--owner SUBJECT"},
		{line: "memory list", message: "--agent DIR"},
		{line: "serve", message: "--agent DIR"},
		{line: "serve --drain -1s", message: "--drain cannot be less"},
		{line: "gateway --listen 0.0.0.0:8000", message: "serves this machine alone"},
	}
	for _, c := range cases {
		t.Run(c.line, func(t *testing.T) {
			got := runIn(t, kit.NewWorld(t), strings.Fields(c.line)...)
			kit.Equal(t, got.code, 2)
			kit.Contains(t, got.stderr, c.message, "--help` for usage")
			kit.Equal(t, got.stdout, "")
		})
	}
}

func TestResumeTakesItsIDFromTheNextWord(t *testing.T) {
	opts := rootOptions{resume: latestThread}
	kit.Must(t, opts.takeArgs(nil, nil))
	kit.Equal(t, opts.resume, latestThread)
	kit.Must(t, opts.takeArgs(nil, []string{"4f2a"}))
	kit.Equal(t, opts.resume, "4f2a")
}

func TestPanelMode(t *testing.T) {
	const configured = agent.Mode("manual")
	cases := []struct {
		name string
		opts rootOptions
		want agent.Mode
	}{
		{name: "no flag", want: configured},
		{name: "-y", opts: rootOptions{autoApprove: true}, want: agent.Auto},
		{name: "--yolo", opts: rootOptions{yolo: true}, want: agent.Yolo},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			kit.Equal(t, c.opts.panelMode(configured), c.want)
		})
	}
}

func TestReadJSONArguments(t *testing.T) {
	cases := []struct {
		name        string
		words       []string
		stdin, want string
		fails       bool
	}{
		{name: "nothing"},
		{name: "pairs", words: []string{"a=1", "b={}"}},
		{name: "an object", words: []string{` {"a":"b=c"}`}, want: ` {"a":"b=c"}`},
		{name: "stdin", words: []string{"-"}, stdin: `{"a":1}`, want: `{"a":1}`},
		{name: "empty stdin", words: []string{"-"}, fails: true},
		{name: "an array", words: []string{`["a=1"]`}, fails: true},
		{name: "an object among pairs", words: []string{"a=1", "{}"}, fails: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := readJSONArguments(kit.Context(t), testConsole(t, c.stdin), c.words)
			kit.Equal(t, err != nil, c.fails)
			kit.Equal(t, got, c.want)
		})
	}
}

func TestResumeCommandRepeatsTheFlagsThatMatter(t *testing.T) {
	kit.Equal(t, headlessRun{}.resumeCommand("t1"), "patchbay -r t1")
	run := headlessRun{
		flags: globalFlags{agentDir: "helper", configPath: "a.json"},
		opts:  rootOptions{model: "small", prompt: "not repeated"},
	}
	kit.Equal(t, run.resumeCommand("t1"), "patchbay --agent helper --mcp-config a.json -M small -r t1")
}
