//go:build unix

package reach_test

import (
	"fmt"
	"strings"
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
	"patchbay/mcp/reach"
)

func TestAGrantThatUndoesConfinementIsNamed(t *testing.T) {
	p := newPerson(t, tree{
		"notes/a.md": "", "work/deep/repo/.git/HEAD": "", "tools/bin/x": "", ".config/gh/hosts.yml": "",
		"dotfiles/zshrc": "", ".zshrc": "-> dotfiles/zshrc", "innocent": "-> .ssh", ".cache/x": "",
		project + "/out/a": "", project + "/conf/servers": "", project + "/.mcp.json": "-> conf/servers",
	}, "PATH=~/tools/bin:.")
	for grant, want := range map[string]string{
		"read ~/notes":                "",
		"read ~/.cache":               "",
		"read ~/src/shop/.git":        "",
		"read /":                      "all of your home",
		"read ~/innocent":             "credentials are kept in ~/.ssh",
		"read ~/.ssh/id_ed25519":      "~/.ssh",
		"read ~/.config":              "~/.config/gh",
		"write ~/notes":               "",
		"write ~/src/shop/out":        "",
		"write ~/.ssh":                "credentials",
		"write ~/src/shop":            "~/src/shop/.git decides what runs",
		"write ~/src/shop/.git/hooks": ".git/hooks decides",
		"write ~/src/shop/conf":       "conf/servers decides",
		"write ~/src/shop/.vscode":    "mcp.json decides",
		"write ~/work":                "~/work/deep/repo/.git decides",
		"write ~/.bashrc":             "~/.bashrc decides",
		"write ~/dotfiles":            "~/dotfiles/zshrc decides",
		"write ~/.cursor":             "~/.cursor/mcp.json decides",
		"write ~/tools":               "~/tools/bin is on your PATH",
		"write ~/tools/bin/x":         "~/tools/bin is on your PATH",
		"host example.com":            "",
		"host localhost:2375":         "on this machine",
		"host 10.1.2.3":               "its network",
		"network all":                 "services on this machine",
	} {
		t.Run(grant, func(t *testing.T) {
			kind, value, _ := strings.Cut(p.spell(grant), " ")
			grants := map[string]confine.Grants{
				"read":    {Read: []string{value}},
				"write":   {Write: []string{value}},
				"host":    {Hosts: []string{value}},
				"network": {Network: true},
			}
			got := strings.Join(reach.Hazards(grants[kind], p.home, p.spell("~/"+project)), "\n")
			if want == "" {
				Equal(t, got, "")
			} else {
				Contains(t, got, "undoes confinement", want)
			}
		})
	}
}

func TestGrantsInWords(t *testing.T) {
	p := newPerson(t, nil)
	describe := func(grants confine.Grants, project string) string {
		return fmt.Sprint(reach.Describe(config.Confinement{Grants: grants, Project: project}, p.home))
	}
	Contains(t, describe(confine.Grants{}, ""), "Reads: the system and its own program Writes")
	Equal(t, describe(confine.Grants{}, "/shop"),
		"[Reads: the system, its own program and the project Writes: only its private folder Network: none]")
	grants := confine.Grants{
		Read:  []string{p.spell("~/docs")},
		Write: []string{p.spell("~/out")},
		Hosts: []string{"a.example", "b.example"},
	}
	Contains(t, describe(grants, "/shop"),
		"the project and ~/docs", "its private folder and ~/out", "only a.example and b.example")
	grants.Network = true
	Contains(t, describe(grants, "/shop"), "Network: all of it")
}
