package cmdline

import (
	"slices"
	"strings"
	"testing"
)

func patternsOf(t *testing.T, texts ...string) []Pattern {
	t.Helper()
	var patterns []Pattern
	for _, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func TestAllows(t *testing.T) {
	patterns := patternsOf(t, "go test *", "git status", "git log *", "head -5", "grep *")
	allowed := map[string][]string{
		"a prefix":       {"go test", "go test ./...", "  go\ttest -run=A ./a", "git log HEAD~2 HEAD^"},
		"quotes":         {`go test -run 'A|B$'`, `"go" te'st' "a b"`, `grep "a\|b" ''`, `grep '$(id) é'`},
		"lists":          {"git status && go test", "go test || git status;", "git status\ngo test\n"},
		"pipes":          {"go test 2>&1 | head -5"},
		"dropped output": {"go test >/dev/null 2> /dev/null", "git status >&2"},
	}
	asked := map[string][]string{
		"no command":       {"", " ", ";", ">/dev/null", "go test '", "go test &&"},
		"other words":      {"go", "go testx", "go vet", "git status -s", "'go test'", "GO test", "git -c a=b log"},
		"another command":  {"go test; id", "id && go test", "go test | sh", "go test\nid"},
		"a path":           {"./go test", "/usr/bin/git status"},
		"a substitution":   {"go test $(id)", "go test `id`", `go test "$(id)"`, "go test <(id)", "go test $((1))"},
		"an expansion":     {"go test $A", `go test "${A}"`, "go test ~", "go test a=~/b", `grep $'\x41'`, `grep $"a"`},
		"a glob":           {"go test *", "go test a?", "go test [a]", "go test {a,b}", "go test @(a)"},
		"an escape":        {`go test \-exec`, "go te\\\nst", `grep "\""`, `grep "\\"`},
		"an assignment":    {"A=b go test", "A=b; go test", "export A=b; go test"},
		"a file":           {"go test >a", "go test >>a", "go test <a", "go test >&a", "go test &>/dev/null"},
		"a descriptor":     {"go test {a}>/dev/null", "go test 3>&1", "go test >&-", "go test >/dev/null$A"},
		"a here-document":  {"grep a <<E\nb\nE", "grep a <<<b"},
		"a job":            {"go test &", "go test & git status", "coproc go test", "go test |& head -5"},
		"a compound":       {"(go test)", "{ go test; }", "! go test", "time go test", "if go test; then go test; fi"},
		"a function":       {"go() { grep a; }; go test"},
		"a comment":        {"go test # a", "# a\ngo test", "go test a#b"},
		"a control":        {"go test\r", "go test \x00", "grep '\x1b'", "grep '\xff'", "grep '\u202e'"},
		"a risky option":   {"go test -exec sh", "go test '--toolexec=sh'"},
		"an output option": {"go test -test.trace=a", "git log --output=a"},
		"a long line":      {"go test" + strings.Repeat(" a", maxLineLength)},
	}
	check := func(cases map[string][]string, want bool) {
		for name, lines := range cases {
			for _, line := range lines {
				if Parse(line, nil).IsAllowedBy(patterns) != want {
					t.Errorf("%s: whether %q is allowed is not %t", name, line, want)
				}
			}
		}
	}
	check(allowed, true)
	check(asked, false)
}

func TestAPatternMayNameARiskyOption(t *testing.T) {
	if !Parse("go test -exec wine ./...", nil).IsAllowedBy(patternsOf(t, "go test -exec wine *")) {
		t.Error("the option is among the pattern's own words, and was refused")
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "*", "go*", "go * test", "go test*", "a; b", "a; *", "a | b *", "a >/dev/null", "./a *", "A=b a",
		"eval *", "printf *", "command *", "a $B", "a # *",
	} {
		if _, err := ParsePattern(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSuggest(t *testing.T) {
	granted := patternsOf(t, "go vet *")
	cases := map[string][]string{
		"git status":                        {"git status *"},
		"go test ./a && go test ./b | tail": {"go test *", "tail"},
		"go vet ./... && make lint":         {"make lint"},
		"go test -exec sh":                  {"go test -exec sh"},
		"cargo test -Zflag":                 {"cargo test -Zflag"},
		"git push":                          {"git push"},
		"git":                               {"git"},
		`sh -c "echo it's"`:                 {`sh -c 'echo it'"'"'s'`},
		"env ls":                            {"env ls"},
		"sudo ls":                           {"sudo ls"},
		"xargs rm":                          {"xargs rm"},
		"python a.py '*'":                   {"python a.py '*'"},
		"eval ls":                           nil,
		"ls; ls $(id)":                      nil,
	}
	for line, want := range cases {
		var got []string
		for _, pattern := range Parse(line, nil).Suggest(granted) {
			got = append(got, pattern.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("Suggest(%q) = %q, want %q", line, got, want)
		}
	}
}
