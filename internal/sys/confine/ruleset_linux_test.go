//go:build linux && (amd64 || arm64)

package confine_test

import (
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestHiddenFolderStaysHiddenBelowAGrant(t *testing.T) {
	s := newScene(t)
	s.write("dotfiles/env")
	s.write("dotfiles/other")
	s.link(".deepagents/.env", "dotfiles/env")
	s.link("shortcut", ".deepagents")
	s.link("alias", "dotfiles/real")
	s.write("dotfiles/real/file")
	s.policy.Hidden = append(s.policy.Hidden, s.path("alias"), s.path("later"))
	s.policy.Grants.Write = []string{s.home}
	commands := map[string]bool{
		"cat .ssh/key":             true,
		"touch project/new":        true,
		"cat dotfiles/other":       true,
		"touch ~/own":              true,
		"cat .deepagents/file":     false,
		"ls .deepagents":           false,
		"chmod 777 .deepagents":    false,
		"mv .deepagents project/x": false,
		"cat shortcut/file":        false,
		"cat dotfiles/env":         false,
		"cat dotfiles/real/file":   false,
		"rm alias":                 false,
		"mkdir later":              false,
	}
	for command, want := range commands {
		if s.can(command) != want {
			t.Errorf("%s: want success to be %v", command, want)
		}
	}
	Contains(t, strings.Join(s.notes, "\n"), s.home+" holds "+s.hidden)
}

func TestWhatIsReadableWithoutAGrant(t *testing.T) {
	tests := map[string]struct {
		readable string
		exempt   string
		file     string
		want     bool
	}{
		"a runtime":                      {readable: ".ssh", file: ".ssh/key", want: true},
		"the home as the project":        {readable: ".", file: ".deepagents/file"},
		"a path in the hidden folder":    {readable: ".deepagents/file", file: ".deepagents/file"},
		"a link in the project":          {readable: "project/venv", file: ".ssh/key"},
		"a link in the private folder":   {readable: ".deepagents/private/venv", file: ".ssh/key"},
		"its plugin":                     {exempt: ".deepagents/plugin", file: ".deepagents/plugin/main", want: true},
		"what is beside its plugin":      {exempt: ".deepagents/plugin", file: ".deepagents/file"},
		"a plugin that is hidden itself": {exempt: ".deepagents", file: ".deepagents/file"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.write(".deepagents/plugin/main")
			s.link("project/venv", ".ssh")
			s.link(".deepagents/private/venv", ".ssh")
			if test.readable != "" {
				s.policy.Readable = append(s.policy.Readable, s.path(test.readable))
			}
			if test.exempt != "" {
				s.policy.Exempt = []string{s.path(test.exempt)}
			}
			Equal(t, s.can("cat "+test.file), test.want)
		})
	}
}

func TestGrantThatCannotBeHonouredStartsNothing(t *testing.T) {
	tests := map[string]struct{ grant, want string }{
		"a planted link":        {grant: "project/data", want: "through the link"},
		"below a planted link":  {grant: "project/data/key", want: "through the link"},
		"a loop of links":       {grant: "project/loop", want: "through the link"},
		"inside what is hidden": {grant: ".deepagents/file", want: "is hidden"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.link("project/data", ".ssh")
			s.link("project/loop", "project/loop")
			s.policy.Grants.Write = []string{s.path(test.grant)}
			_, err := s.run("true")
			Fails(t, err, test.want)
		})
	}
}

func TestMissingGrantIsNotedAndNotMade(t *testing.T) {
	s := newScene(t)
	s.policy.Grants.Write = []string{s.path("gone")}
	Equal(t, s.can("mkdir gone"), false)
	Contains(t, strings.Join(s.notes, "\n"), "gone is granted but was not found")
	_, err := os.Stat(s.path("gone"))
	Fails(t, err)
}

func TestGrantOfAFileCoversOnlyThatFile(t *testing.T) {
	s := newScene(t)
	s.write("project/file2")
	s.policy.Grants.Write = []string{s.path("project/file")}
	Equal(t, s.can("echo new > project/file && chmod 640 project/file"), true)
	Equal(t, s.can("chmod 640 project/file2"), false)
}
