//go:build unix

package cmdline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newProject has the folders a and b. Its protected files are "secret" and "a/key".
func newProject(t *testing.T) *Project {
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	isOrdinary := func(path string) bool {
		name := strings.TrimPrefix(path, dir+"/")
		return path == dir || !filepath.IsAbs(name) && name != "secret" && name != "a/key"
	}
	return &Project{Dir: dir, IsOrdinary: isOrdinary}
}

func TestAWildcardStandsOnlyForOrdinaryPaths(t *testing.T) {
	project := newProject(t)
	patterns := patternsOf(t, "git diff *", "cat *", "cd *", "cd /other", "cd ..", "cd -", "head /other/log *")
	for line, want := range map[string]bool{
		"git diff main..topic -- a b/c":     true,
		"git diff -U1 --stat=80 HEAD~1:b/c": true,
		"cat ./... key https://host/path":   true,
		"cat " + project.Dir + "/b/c":       true,
		"cd " + project.Dir + " && cat b/c": true,
		"cd b && cat key":                   true,
		"cat key; cd a":                     true,
		"head /other/log -n 5":              true,
		"head /other/log /other/key":        false,
		"git diff /other/file b/c":          false,
		"git diff a .":                      false,
		"git diff HEAD:secret":              false,
		"cat secret":                        false,
		"cat ./a//key b/c":                  false,
		"cat ../file":                       false,
		"cat link/../file":                  false,
		"cat --from=/other/file":            false,
		"cat -fsecret":                      false,
		"cat -xf/other/file":                false,
		"cat @secret":                       false,
		"cat b/c,secret":                    false,
		"cat file:///other/file":            false,
		"cd /elsewhere":                     false,
		"cd a && cat key":                   false,
		"cd b || cat secret":                false,
		"cd /other && cat file":             false,
		"cd .. && cat file":                 false,
		"cd - && cat file":                  false,
		"cd && cat file":                    false,
		"cd b && cd c && cat file":          false,
	} {
		if got := Parse(line, project).IsAllowedBy(patterns); got != want {
			t.Errorf("%q: allowed is %t", line, got)
		}
	}
}

func TestOnlyTheExactCommandIsSuggestedForAPathThatIsOffLimits(t *testing.T) {
	suggested := Parse("ls /other", newProject(t)).Suggest(nil)
	if len(suggested) != 1 || suggested[0].String() != "ls /other" {
		t.Errorf("got %v", suggested)
	}
}
