package config_test

import (
	"math/rand/v2"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

func keeps(pattern, tool string) bool {
	matches, _ := config.Filter{Include: []string{pattern}}.Apply("fs", []string{tool})
	return matches[0].Kept
}

// The answers are those of Python's fnmatch, which dcode uses.
func TestPatternsMatchAsInDcode(t *testing.T) {
	for _, c := range []struct {
		pattern, tool string
		want          bool
	}{
		{pattern: "read", tool: "read", want: true},
		{pattern: "fs_read", tool: "read", want: true},
		{pattern: "Read", tool: "read", want: false},
		{pattern: "fs_*", tool: "x", want: true},
		{pattern: "a*", tool: "a/b", want: true},
		{pattern: "[!r]*", tool: "read", want: true},
		{pattern: "[!rf]*", tool: "read", want: false},
		{pattern: "[^r]*", tool: "read", want: true},
		{pattern: "a[", tool: "a[", want: true},
		{pattern: `a\*`, tool: "a*", want: false},
		{pattern: "a[*]", tool: "a*", want: true},
		{pattern: "{a,b}*", tool: "a", want: false},
		{pattern: "f*", tool: "read", want: true},
		{pattern: "?", tool: "工", want: true},
		{pattern: "[]]", tool: "]", want: true},
		{pattern: "[z-a]", tool: "m", want: false},
	} {
		if got := keeps(c.pattern, c.tool); got != c.want {
			t.Errorf("%q on %q: got %t", c.pattern, c.tool, got)
		}
	}
}

func TestMatchesNameThePatternResponsible(t *testing.T) {
	filter := config.Filter{Include: []string{"read*", "fs_w*", "typo"}, Exclude: []string{"*_all"}}
	matches, unmatched := filter.Apply("fs", []string{"read", "write", "read_all", "move"})
	Equal(t, matches, []config.Match{
		{Kept: true, Pattern: "read*"},
		{Kept: true, Pattern: "fs_w*", ViaPrefix: true},
		{Kept: false, Pattern: "*_all"},
		{Kept: false},
	})
	Equal(t, unmatched, []string{"typo"})
}

func TestWildcardsAgreeWithARegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab工*?]{1,8}`).Draw(t, "pattern")
		name := rapid.StringMatching(`[ab工]{1,8}`).Draw(t, "name")
		oracle := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$")
		want := oracle.MatchString(name) || oracle.MatchString("fs_"+name)
		if keeps(pattern, name) != want {
			t.Fatalf("want %t", want)
		}
	})
}

func FuzzQuotedNameMatchesItself(f *testing.F) {
	f.Add("a[*]?", "[!a-")
	f.Fuzz(func(t *testing.T, name, pattern string) {
		// No pattern may cause a panic.
		keeps(pattern, name)
		if name != "" && !keeps(config.QuoteGlob(name), name) {
			t.Errorf("%q does not match itself", name)
		}
	})
}

func TestAMatcherDecidesAsAFreshFilterWouldWhateverCameBefore(t *testing.T) {
	tools := []string{"read", "write", "read_all", "fs_move", "move"}
	entries := []string{"r*", "*e", "fs_*", "fs_m*", "read", "fs_move", "*_all", "typo*", "typo"}
	random := rand.New(rand.NewPCG(1, 2))
	some := func() []string {
		random.Shuffle(len(entries), reflect.Swapper(entries))
		return slices.Clone(entries[:random.IntN(4)])
	}
	matcher := config.NewMatcher("fs", tools)
	for range 500 {
		filter := config.Filter{Include: some(), Exclude: some()}
		matches, unmatched := matcher.Apply(filter)
		wantMatches, wantUnmatched := filter.Apply("fs", tools)
		Equal(t, matches, wantMatches)
		Equal(t, unmatched, wantUnmatched)
	}
}

func TestAGlobDecidesOnEachToolAsIfItWereAlone(t *testing.T) {
	tools := []string{"af", "b", "", "fs_a", "aab", "ba", "s_b"}
	for _, entry := range []string{"*", "a*", "*a", "*ff*", "*fs_*", "*s_b", "?", "*af*", "fs_?", "*bfs*"} {
		filter := config.Filter{Include: []string{entry}}
		together, _ := filter.Apply("fs", tools)
		for i, name := range tools {
			bare, _ := path.Match(entry, name)
			prefixed, _ := path.Match(entry, "fs_"+name)
			Equal(t, together[i].Kept, bare || prefixed)
			Equal(t, together[i].ViaPrefix, prefixed && !bare)
		}
	}
}
